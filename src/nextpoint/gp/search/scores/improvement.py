"""Scores for beating the best feasible point."""

import numpy as np
from scipy.special import log_ndtr

from nextpoint.gp.acquisition.improvement import log_h
from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation
from nextpoint.gp.search.scene import Field, Scene

# Without a margin, the likeliest improvement is always the smallest. On the warped scale.
_MARGIN = 0.01


def expected(scene: Scene) -> Field:
    """log E max(merit − best, 0) (Mockus 1975; Ament et al. 2023)."""

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        return _improvement(scene, mean, deviation(variance))

    return field


def probable(scene: Scene) -> Field:
    """log Φ((μ − best − margin) / σ) (Kushner 1964)."""

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        return log_ndtr((mean - scene.best - _MARGIN) / deviation(variance))

    return field


def lead(scene: Scene) -> Field:
    """The expected lead over the best point once this one is measured; see `Gain`."""
    belief, leader = scene.belief, scene.ranking.points[:1]
    if scene.value is not None or belief.expected_noise < 1e-6:
        return expected(scene)

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        apart = variance - belief.covariance(leader, points)[0]
        return _improvement(scene, mean, deviation(apart**2 / (variance + belief.noise_at(points))))

    return field


def _improvement(scene: Scene, mean: Array, std: Array) -> Array:
    if scene.value is None:
        return log_h((mean - scene.best) / std) + np.log(std)
    return log_approach(scene.merit(mean) / std, max(-scene.best, 1e-9) / std) + np.log(std)


def log_approach(miss: Array, width: Array) -> Array:
    """Return log E max(width − |Z − miss|, 0) for miss ≤ 0, a second difference of h."""
    top, middle, bottom = (log_h(miss + side * width) for side in (1, 0, -1))
    rest = np.exp(np.minimum(bottom - top, 0)) - 2 * np.exp(np.minimum(middle - top, 0))
    wide = top + np.log(np.maximum(1 + rest, 1e-300))
    narrow = 2 * np.log(width) - 0.5 * (miss**2 + np.log(2 * np.pi))
    return np.where(width * (1 - miss) < 0.02, narrow, wide)
