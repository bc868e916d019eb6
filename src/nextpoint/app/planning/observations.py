"""A campaign's measurements, as arrays."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array, Mask
from nextpoint.app.campaign.records import Measurement
from nextpoint.app.campaign.space import CLOSE
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.recipe import Recipe
from nextpoint.gp.arrays import Indices, room_for
from nextpoint.gp.data import Data

_PACED_BY = 8
# Instruments send the largest float for an overload. Models see this, which has a square.
_LARGEST = 1e153


class Observations:
    """Row i holds the measurement with the id i + 1."""

    def __init__(self, definition: Definition, encoding: Encoding) -> None:
        self._definition, self._encoding = definition, encoding
        self._size = 0
        parameters, outputs = len(definition.controls), len(definition.outputs)
        columns = encoding.axes
        self._arrays: dict[str, NDArray[Any]] = {
            "numbers": np.empty((0, parameters)),  # Where it was measured.
            "meant": np.empty((0, parameters)),  # The legal point that it stands for.
            "columns": np.empty((0, len(columns))),
            "places": np.empty((0, len(columns))),
            "values": np.empty((0, outputs)),
            "stds": np.empty((0, outputs)),
            "seconds": np.empty(0),
            "is_modelled": np.empty(0, dtype=bool),
            "is_visit": np.empty(0, dtype=bool),
            "is_miss": np.empty(0, dtype=bool),
            "is_failure": np.empty(0, dtype=bool),  # One that there is something to learn from.
        }

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name][: self._size]

    def apply(self, rows: list[Measurement]) -> None:
        """Add new measurements, and replace changed ones."""
        slots = np.array([row.id - 1 for row in rows])
        self._size = max(self._size, int(slots.max()) + 1)
        for name, values in self._as_arrays(rows).items():
            if self._size > len(array := self._arrays[name]):
                self._arrays[name] = np.resize(array, (room_for(self._size), *array.shape[1:]))
            self._arrays[name][slots] = values

    def rows(self, recipe: Recipe) -> Indices:
        """The rows of a recipe's data."""
        is_taken = ~self._are_blank(self._outputs(recipe))
        if recipe.learns_failures:
            is_taken |= self["is_failure"]
        return np.flatnonzero(self["is_modelled"] & is_taken)

    def data(self, recipe: Recipe) -> Data:
        rows, outputs = self.rows(recipe), self._outputs(recipe)
        values, stds = (self[name].take(rows, axis=0)[:, outputs] for name in ("values", "stds"))
        if recipe.learns_failures:
            values = np.column_stack([values, ~self["is_failure"][rows]])
            stds = np.column_stack([stds, np.full(len(rows), np.nan)])
        table = Data(self["columns"].take(rows, axis=0), values, stds, self["seconds"][rows])
        return (
            table if values.shape[1] > 1 else replace(table, values=values[:, 0], stds=stds[:, 0])
        )

    def visited(self) -> Array:
        """The legal points that have been tried."""
        return self["places"].compress(self["is_visit"], axis=0)

    def context(self) -> Array:
        """The observed parameters as last found, and a clock as the next measurement will be."""
        latest = self["columns"][np.flatnonzero(self["is_modelled"])[-_PACED_BY:]]
        if not len(latest):
            return self._encoding.middle_context
        pace = np.median(np.diff(latest, axis=0), axis=0) if len(latest) > 1 else 0.0
        return (latest[-1] + pace * self._encoding.is_clock) * self._encoding.is_observed

    def has_failures(self) -> bool:
        return bool(self["is_failure"].any())

    def fruitless(self, recipe: Recipe, *, with_failures: bool = True) -> Array:
        """The points that were tried and taught nothing about a recipe's outputs there."""
        is_blank = self._are_blank(self._outputs(recipe)) | self["is_miss"]
        if not with_failures:
            is_blank &= ~self["is_failure"]
        return self["places"].compress(self["is_visit"] & is_blank, axis=0)

    def are_legal(self, rows: Indices) -> Mask:
        """Say which rows lie within today's bounds and constraints, motors' errors aside."""
        space = self._definition.space
        is_near = self["is_visit"][rows] & ~self["is_miss"][rows]
        return space.admits(self["numbers"][rows]) | (is_near & space.admits(self["meant"][rows]))

    def _outputs(self, recipe: Recipe) -> list[int]:
        return list(map(self._definition.output_names.index, recipe.names))

    def _are_blank(self, outputs: list[int]) -> Mask:
        return np.isnan(self["values"][:, outputs]).all(axis=1)

    def _as_arrays(self, rows: list[Measurement]) -> dict[str, NDArray[Any]]:
        definition, names = self._definition, self._definition.output_names
        numbers = definition.axes.numbers(row.parameters for row in rows)
        intended = definition.controls.numbers(row.meant for row in rows)
        meant = definition.space.nearest(intended)
        columns, places = self._encoding.encode(numbers), self._encoding.place(meant)
        counts = np.array([not row.excluded for row in rows])
        in_reach = np.array([row.was_in_reach for row in rows])
        if not in_reach.all():
            in_reach |= definition.axes.reaches(numbers)
        is_modelled = counts & in_reach & (np.abs(columns) < 1e9).all(axis=1)
        with np.errstate(invalid="ignore"):
            is_close = np.abs(columns - places) <= 2 * CLOSE
        is_near = (is_close | self._encoding.is_observed).all(axis=1)
        values = [list(map(({} if row.failed else row.outputs).get, names)) for row in rows]
        stds = [[row.std.get(name, math.nan) for name in names] for row in rows]
        return {
            "numbers": numbers[:, definition.axes.is_controlled],
            "meant": meant,
            "columns": columns,
            "places": places,
            "values": np.array(values, dtype=float).clip(-_LARGEST, _LARGEST),
            "stds": np.minimum(stds, _LARGEST),
            "seconds": np.array([row.seconds for row in rows], dtype=float),
            "is_modelled": is_modelled,
            # What lies beyond narrowed bounds does not stand for a point on them.
            "is_visit": counts & definition.space.axes.within(intended, slack=2 * CLOSE),
            "is_miss": ~(is_modelled & is_near),
            "is_failure": is_modelled & np.array([row.failed for row in rows]),
        }
