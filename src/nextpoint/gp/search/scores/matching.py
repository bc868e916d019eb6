"""A score for bringing several outputs to their targets at once (Tran 2020)."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation
from nextpoint.gp.search.draws import sobol_normals
from nextpoint.gp.search.fronts import Standings
from nextpoint.gp.search.scene import Field, Scene

_DRAWS = 128
# The corner of max(gain, 0) is rounded by this share of the best misfit, so that the score still
# has a slope where no draw improves.
_ROUNDING = 0.02


def together(scene: Scene) -> Field:
    """log E max(best − Σ w (f − t)², 0) by Monte Carlo, where 1 / w is a column's variance."""
    beliefs = [scene.beliefs[goal.column] for goal in scene.goals]
    weights = weights_of(np.column_stack([scene.read(goal.column) for goal in scene.goals]))
    standings = Standings.of(scene)
    best = float(np.min(standings.merits[standings.is_feasible] ** 2 @ weights))
    normals, rounding = sobol_normals(_DRAWS, len(beliefs), scene.rng), _ROUNDING * best + 1e-15

    def field(points: Array) -> Array:
        gains = np.full((_DRAWS, len(points)), best)
        for goal, belief, weight, normal in zip(
            scene.goals, beliefs, weights, normals.T, strict=True
        ):
            mean, variance = scene.pools.moments(belief, points)
            draws = belief.model.warp.inverse(mean + np.outer(normal, deviation(variance)))
            gains -= weight * goal.merit(draws) ** 2
        # (g + √(g² + r²)) / 2, in a form that keeps its digits far below 0.
        return np.log(rounding / 2 * np.exp(np.arcsinh(gains / rounding)).mean(axis=0))

    return field


def weights_of(readings: Array) -> Array:
    """Return the weight of each column's squared miss. `readings` has NaN where it lacks one."""
    variances = np.ma.masked_invalid(readings).var(axis=0).filled(0.0)
    return 1 / np.where(variances > 0, variances, 1.0)
