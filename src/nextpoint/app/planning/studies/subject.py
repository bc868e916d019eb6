"""What a study looks at: a campaign's models at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.campaign.studies import Inputs, holding
from nextpoint.app.campaign.studies.distributions import OfInput
from nextpoint.app.campaign.studies.inputs import numbers_of
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.snapshot import Snapshot
from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.inverse.surface import Surface


@dataclass(frozen=True)
class Subject:
    """`context` holds the latest readings of the observed parameters."""

    definition: Definition
    snapshots: dict[str, Snapshot]
    context: Array

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.definition)

    @cached_property
    def surfaces(self) -> dict[str, Surface]:
        return {name: Surface(s.belief, s.output.sign) for name, s in self.snapshots.items()}

    def numbers(self, points: Array) -> Array:
        """Invert `Encoding.encode`. Legal values come back to the digit."""
        numbers = np.empty((len(points), len(self.definition.parameters)))
        for axis, parameter in enumerate(self.definition.parameters):
            own = points[:, self.encoding.axes == axis]
            is_numeric = self.definition.axes.is_numeric[axis]
            found = parameter.from_unit(own[:, 0]) if is_numeric else own.argmax(axis=1)
            numbers[:, axis] = parameter.snap(found) if parameter.controlled else found
        return numbers

    def inputs(self, given: Mapping[str, OfInput], *, paired: bool = False) -> Inputs:
        measured = next(iter(self.surfaces.values())).belief.data.points
        readings = self.numbers(np.where(self.encoding.is_clock, self.context, measured))
        return Inputs(self.definition, given, paired=paired, readings=readings)

    def domain(self, fixed: Mapping[str, Any]) -> Domain:
        """The legal points that have these values."""
        row = self.numbers(self.context[None])
        for axis, parameter in enumerate(self.definition.parameters):
            if parameter.name in fixed:
                row[:, axis] = numbers_of(parameter, [fixed[parameter.name]])
        context = self.encoding.encode(row)[0] * self.encoding.is_observed
        return Encoding(holding(self.definition, "fixed", fixed)).domain(context)
