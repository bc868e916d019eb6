"""Scores for learning an output everywhere."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import LEAST_VARIANCE, deviation
from nextpoint.gp.search.scene import Field, Scene

_REFERENCE_POINTS = 512
# In length scales.
_NUDGE = 1e-4


def variance(scene: Scene) -> Field:
    """log σ². It favours the edges."""
    return lambda points: 2 * np.log(deviation(scene.moments(points)[1]))


def integrated_variance(scene: Scene) -> Field:
    """log mean_u c(u, x)² / (σ²(x) + noise): the drop in the mean variance (Cohn 1996)."""
    belief, reference = scene.belief, scene.far[:_REFERENCE_POINTS]
    weights = np.exp(scene.log_feasible(reference)) + 1e-6

    def field(points: Array) -> Array:
        shared = weights @ belief.covariance(reference, points) ** 2 / weights.sum()
        total = scene.moments(points)[1] + belief.noise_at(points) + 1e-10 * belief.model.signal
        return np.log(shared + LEAST_VARIANCE**2) - np.log(total)

    return field


def gradient(scene: Scene) -> Field:
    """log ‖∇μ‖σ, with each parameter's range as its unit. It passes over what looks flat."""
    belief, ordered = scene.belief, scene.domain.ordered
    moves = np.diag(_NUDGE * scene.lengths)[ordered if ordered.any() else slice(None)]

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        slopes = [(belief.mean(points + move) - mean) / move.sum() for move in moves]
        return np.log(deviation(np.square(slopes).sum(axis=0)) * deviation(variance))

    return field
