"""Scores that are a value which the output may reach."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.scene import Field, Scene

# On the warped scale. Below this, a gain bends away from zero.
_SOFTNESS = 1e-4


def confidence(scene: Scene, kappa: float = 2.0) -> Field:
    """μ + κσ (Srinivas et al. 2010), as a gain over the best, so that it can be weighted."""

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        return log_positive(mean + kappa * np.sqrt(variance) - scene.best)

    return field


def mean(scene: Scene) -> Field:
    return confidence(scene, 0.0)


def log_positive(gains: Array) -> Array:
    """Return the log of a gain. Losses keep their order, and a small weight still tells on them."""
    return np.arcsinh(gains / (2 * _SOFTNESS)) + np.log(_SOFTNESS)
