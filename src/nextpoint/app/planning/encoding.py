"""A campaign's space, as the columns that the GP sees.

A number becomes its unit coordinate, and a category a 0/1 column for each level. A *place* is such
a row with zeros for the observed parameters, and a *context* is one with zeros for the others.
"""

from dataclasses import dataclass

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array, Mask, Point
from nextpoint.app.planning.structure.directions import sample_by_area
from nextpoint.gp.acquisition.domain import Cube, Domain
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.arrays import Indices

# As shares of an observed parameter's range, and of the time on a clock.
_DRIFT, _TICK = 0.05, 0.02


class Encoding:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        is_numeric = definition.axes.is_numeric
        widths = np.where(is_numeric, 1, definition.axes.sizes).astype(int)
        starts = np.cumsum(widths) - widths
        self.axes = np.repeat(np.arange(len(widths)), widths)
        self._is_numeric = is_numeric[self.axes]
        self._levels = np.arange(len(self.axes)) - starts[self.axes]
        self._is_control = definition.axes.is_controlled
        self.is_observed = ~self._is_control[self.axes]
        self.is_clock = np.array([each in definition.clocks for each in definition.parameters])
        self.is_clock = self.is_clock[self.axes]
        self._middle = definition.axes.middle
        self._starts, widths = starts[self._is_control], widths[self._is_control]
        self._categories = [
            (axis, slice(self._starts[axis], self._starts[axis] + widths[axis]))
            for axis in np.flatnonzero(~definition.controls.is_numeric)
        ]
        self.ordered = np.zeros(len(self.axes), dtype=bool)
        self.ordered[self._starts] = definition.space.axes.is_movable
        self.ordered &= definition.candidates is None

    @property
    def middle_context(self) -> Array:
        return self.encode(self._middle)[0] * self.is_observed

    def grown(self, columns: Array) -> "Encoding":
        """Return itself, or the one that is to take over now that these rows are measured."""
        return self

    def columns_of(self, name: str) -> Indices:
        return np.flatnonzero(self.axes == list(self.definition.axes.by_name).index(name))

    def has_moved(self, old: Array, new: Array) -> bool:
        """Say whether a context has changed enough for planning to follow it."""
        steps = np.where(self.is_clock, _TICK * np.abs(new), _DRIFT)
        return bool((np.abs(new - old) > steps).any())

    def domain(self, context: Array) -> Domain:
        """The legal points, with no conversions on the way where they fill a plain box."""
        definition = self.definition
        is_cut = definition.constraints or definition.regions or definition.model.spheres
        if self.ordered.all() and not definition.axes.is_finite.any() and not is_cut:
            return Cube(len(self.axes))
        return Legal(self, context, self.axes, self.ordered)

    def encode(self, numbers: Array) -> Array:
        """Return the columns of rows that hold all parameters."""
        units = self.definition.axes.to_unit(numbers)
        if self.definition.axes.is_numeric.all():
            return units
        is_level = np.where(np.isnan(numbers), np.nan, 1.0)[:, self.axes]
        is_level *= numbers[:, self.axes] == self._levels
        return np.where(self._is_numeric, units[:, self.axes], is_level)

    def place(self, numbers: Array) -> Array:
        """Return the places of rows that hold the controlled parameters."""
        if not self.definition.observed:
            return self.encode(numbers)
        whole = self._middle.repeat(len(numbers), axis=0)
        whole[:, self._is_control] = numbers
        return self.encode(whole) * ~self.is_observed

    def place_points(self, points: list[Point]) -> Array:
        if not points:
            return np.empty((0, len(self.axes)))
        places = self.place(self.definition.controls.numbers(points))
        return places[np.isfinite(places).all(axis=1)]

    def decode(self, columns: Array) -> Array:
        """Return the controlled parameters' numbers."""
        numbers = self.definition.controls.from_unit(np.clip(columns[:, self._starts], 0.0, 1.0))
        for axis, levels in self._categories:
            numbers[:, axis] = columns[:, levels].argmax(axis=1)
        return numbers

    def weighted(self, scored: Scored) -> Scored:
        """An error counts a region's weight times, and a gain is a drop in squared error."""
        if not self.definition.interest:
            return scored
        log_weights = self.definition.interest.log_weights(self.decode(scored.points))
        return Scored(scored.points, scored.log_gains + 2 * log_weights)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.place(sample_by_area(self.definition, count, rng))


@dataclass(frozen=True)
class Legal:
    """A `Domain`: the legal places, in one context."""

    encoding: Encoding
    context: Array
    axes: Indices
    ordered: Mask

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.encoding.sample(count, rng) + self.context

    def legalise(self, points: Array) -> Array:
        numbers = self.encoding.definition.space.legalise(self.encoding.decode(points))
        return self.encoding.place(numbers) + self.context
