"""Measurements as a table of numbers, which is how they travel to the models."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array, Point


class Readings(NamedTuple):
    """What a model needs of some `Measurement`s, with an entry for each in every field."""

    id: Sequence[int]
    seconds: Sequence[float | None]
    failed: Sequence[bool]
    excluded: Sequence[bool]
    was_in_reach: Sequence[bool]
    parameters: Sequence[Point]
    planned: Sequence[Point | None]
    posted: Sequence[dict[str, float | None]]
    derived: Sequence[dict[str, float | None]]
    std: Sequence[dict[str, float]]

    def table(self, definition: Definition) -> Array:
        """Return the columns of `Table` side by side. One array is the quickest to send."""
        names, numbers = definition.output_names, definition.axes.numbers(self.parameters)
        intended = numbers[:, definition.axes.is_controlled]
        if moved := [row for row, planned in enumerate(self.planned) if planned]:
            points = (self.parameters[row] | (self.planned[row] or {}) for row in moved)
            intended[moved] = definition.controls.numbers(points)
        outputs = [a | b if b else a for a, b in zip(self.posted, self.derived, strict=True)]
        values = [[row.get(name) for row in each] for each in (outputs, self.std) for name in names]
        singles = np.array([*self[:_SINGLES], *values], dtype=float).T
        return np.concatenate([singles, numbers, intended], axis=1)


_SINGLES = Readings._fields.index("parameters")


class Table(NamedTuple):
    """NaN stands for no value, and 1 for true.

    Attributes:
        numbers: Where each was measured, in all parameters.
        intended: Where it was meant to be, in the controlled ones.
    """

    id: Array
    seconds: Array
    failed: Array
    excluded: Array
    was_in_reach: Array
    values: Array
    stds: Array
    numbers: Array
    intended: Array

    @classmethod
    def of(cls, table: Array, definition: Definition) -> "Table":
        stds = _SINGLES + len(definition.outputs)
        numbers = stds + len(definition.outputs)
        ends = _SINGLES, stds, numbers, numbers + len(definition.axes), None
        blocks = (table[:, start:end] for start, end in pairwise(ends))
        return cls._make([*table.T[:_SINGLES], *blocks])
