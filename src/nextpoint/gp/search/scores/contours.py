"""Scores for finding where an output takes one value."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation, log_chance_between, warped
from nextpoint.gp.search.scene import Field, Scene
from nextpoint.gp.search.scores.bounds import log_positive

# Of the range of the readings.
_BAND_SHARE = 0.02


def level_set(scene: Scene) -> Field:
    """The straddle, 1.96σ − |μ − value| (Bryan et al. 2005)."""

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        return log_positive(1.96 * np.sqrt(variance) + scene.merit(mean))

    return field


def target_probability(scene: Scene, tolerance: float | None = None) -> Field:
    """The chance of lying within a tolerance of the value. For a contour, that times σ."""
    belief, value = scene.belief, scene.goal.value
    assert value is not None
    scatter, data = belief.model.scatter, belief.data
    readings = scatter.readings(data).values[scatter.trusted(data)]
    reach = tolerance or _BAND_SHARE * float(np.ptp(readings))
    low, high = warped(belief, value - reach), warped(belief, value + reach)

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        chance = log_chance_between(mean, variance, low, high)
        return chance if scene.goal.is_sought else chance + np.log(deviation(variance))

    return field
