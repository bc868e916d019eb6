"""A prior mean that follows a user's formula, with trained coefficients."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Dials, Label, Ranges
from nextpoint.gp.trends import COEFFICIENT_PRIOR, Trend
from nextpoint.gp.warps import Linear

# Takes points, shape (n, d), and sets of coefficients, shape (k, p). Returns shape (k, n).
Law = Callable[[Array, Array], Array]

# A mean further from the values than this many of their deviations is cut off.
_FARTHEST = 1e8
_NUDGE = 1e-4


@dataclass(frozen=True)
class Formula(Trend):
    """Where the law has no value, the mean is that of the measurements."""

    coefficients: Dials
    law: Law
    scale: Linear

    @classmethod
    def fitted(
        cls,
        law: Law,
        starts: Mapping[str, float],
        ranges: Ranges,
        data: Data,
    ) -> "Formula":
        """Start from least squares, and give each coefficient a step that suits it."""
        from scipy.optimize import least_squares

        scale = Linear.standardising(data.values)
        lows, highs = np.reshape([ranges.get(n, (-np.inf, np.inf)) for n in starts], (-1, 2)).T
        found, is_free = np.clip(list(starts.values()), lows, highs), lows < highs
        sizes = np.where(found != 0, np.abs(found), 1.0)

        def misses(coefficients: Array) -> Array:
            return (
                _tamed(law, data.points, coefficients[None], scale)[0] - data.values
            ) / scale.scale

        def misses_of_free(relative: Array) -> Array:
            coefficients = found.copy()
            coefficients[is_free] = relative * sizes[is_free]
            return misses(coefficients)

        if 0 < is_free.sum() < len(data):
            start, *bounds = ((each / sizes)[is_free] for each in (found, lows, highs))
            best = least_squares(misses_of_free, start, bounds=bounds, x_scale="jac", max_nfev=60)
            found[is_free] = best.x * sizes[is_free]
        labels = tuple(
            Label(name, _step(misses, found, move), origin=float(origin))
            for name, origin, move in zip(starts, found, np.diag(sizes), strict=True)
        )
        return cls(Dials(np.zeros(len(labels)), COEFFICIENT_PRIOR, labels), law, scale)

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        moves = _NUDGE * np.diag([label.unit for label in self.coefficients.labels])
        sets = self.coefficients.values + np.vstack([np.zeros(len(moves)), moves, -moves])
        means = _tamed(self.law, points, sets, self.scale)
        above, below = np.split(means[1:], 2)
        return means[0], (above - below).T / (2 * _NUDGE)


def _tamed(law: Law, points: Array, coefficients: Array, scale: Linear) -> Array:
    with np.errstate(all="ignore"):
        means = law(points, coefficients)
    lowest, highest = scale.inverse(np.array([-_FARTHEST, _FARTHEST]))
    return np.clip(np.where(np.isnan(means), scale.centre, means), lowest, highest)


def _step(misses: Callable[[Array], Array], at: Array, move: Array) -> float:
    """Return the change of one coefficient that moves the mean by about the values' spread."""
    here, size = misses(at), float(move.sum())

    def effect(factor: float) -> float:
        return float(
            max(np.sqrt(np.mean((misses(at + f * move) - here) ** 2)) for f in (factor, -factor))
        )

    slope = effect(1e-4) / 1e-4
    factor = 1.0 / slope if slope > 1e-9 else 1.0
    while factor > 1e-12 and not 0.1 < effect(factor) < 3.0 and (factor > 1 or effect(factor) > 1):
        factor /= 3.0  # The formula is far from straight over such a step.
    return factor * size
