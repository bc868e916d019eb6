"""What a study looks at: a campaign's models at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array, Point
from nextpoint.app.campaign.studies import Inputs, holding
from nextpoint.app.campaign.studies.distributions import OfInput
from nextpoint.app.campaign.studies.inputs import numbers_of
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.snapshot import Snapshot
from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.inverse.surface import Surface


@dataclass(frozen=True)
class Subject:
    """The models of the outputs that are studied, and of those that limit the answer.

    Attributes:
        context: The latest readings of the observed parameters.
    """

    definition: Definition
    snapshots: dict[str, Snapshot]
    context: Array
    limited: dict[str, Snapshot]

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.definition)

    @cached_property
    def surfaces(self) -> dict[str, Surface]:
        return {name: Surface(s.belief, s.output.sign) for name, s in self.snapshots.items()}

    @property
    def domain(self) -> Domain:
        return self.encoding.domain(self.context)

    def holding(self, fixed: Mapping[str, Any]) -> "Subject":
        """Return the same, where all legal points have these values."""
        row = self.numbers(self.context[None])
        for axis, parameter in enumerate(self.definition.parameters):
            if parameter.name in fixed:
                row[:, axis] = numbers_of(parameter, [fixed[parameter.name]])
        context = self.encoding.encode(row)[0] * self.encoding.is_observed
        return replace(self, definition=holding(self.definition, "fixed", fixed), context=context)

    def numbers(self, points: Array) -> Array:
        """Invert `Encoding.encode`. Steps and frozen values come back to the digit."""
        axes = self.definition.axes
        numbers = np.empty((len(points), len(axes)))
        for axis, parameter in enumerate(axes.parameters):
            own, is_numeric = points[:, self.encoding.axes == axis], axes.is_numeric[axis]
            numbers[:, axis] = parameter.from_unit(own[:, 0]) if is_numeric else own.argmax(axis=1)
        controls = axes.is_controlled
        numbers[:, controls] = self.definition.space.nearest(numbers[:, controls])
        return numbers

    def setting(self, point: Array) -> Point:
        return self.definition.axes.point(self.numbers(point[None])[0])

    def inputs(self, given: Mapping[str, OfInput], *, paired: bool = False) -> Inputs:
        measured = next(iter(self.surfaces.values())).belief.data.points
        readings = self.numbers(np.where(self.encoding.is_clock, self.context, measured))
        return Inputs(self.definition, given, paired=paired, readings=readings)
