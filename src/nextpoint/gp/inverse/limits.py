"""What a setting's outputs must keep to, besides what a study seeks."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.inverse.surface import Surface


@dataclass(frozen=True)
class Limit:
    """An output must lie from `low` to `high`, of which one may be infinite.

    Attributes:
        margin: How far inside a search aims. It is at most half of the width.
    """

    surface: Surface
    low: float
    high: float
    margin: float

    def misses(self, points: Array) -> Array:
        """In margins: 0 well inside, and ±1 at the ends. Shape (..., d) gives (...)."""
        values = self.surface.centre(points)
        aims = np.clip(values, self.low + self.margin, self.high - self.margin)
        return (values - aims) / self.margin

    def excess(self, points: Array) -> Array:
        """How many margins the output lies outside."""
        return np.maximum(np.abs(self.misses(points)) - 1, 0.0)

    def chance(self, points: Array) -> Array:
        return self.surface.chance_between(self.low, self.high, points)
