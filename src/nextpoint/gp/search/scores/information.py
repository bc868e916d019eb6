"""Scores for the points of which the measurements say least. Each is a divergence, negated."""

from dataclasses import replace

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.methods import condition
from nextpoint.gp.noise.scatter import Scatter
from nextpoint.gp.search.scene import Field, Scene

# As a share of the signal.
_JITTER = 1e-9


def relative_entropy(scene: Scene) -> Field:
    """KL(prior ‖ posterior) at a point. Pending points are in the posterior, so they repel."""
    model = scene.belief.model

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        prior = model.signal * (model.kernel.diagonal(points) + _JITTER)
        variance = variance + model.signal * _JITTER
        spread = (prior + (mean - model.prior_mean(points)) ** 2) / variance
        return _falling(0.5 * (spread - 1 + np.log(variance / prior)))

    return field


def total_correlation(scene: Scene) -> Field:
    """What a point adds to that of the measured and pending ones: ½ log(prior ÷ noiseless σ²)."""
    model, points = scene.belief.model, scene.belief.data.points
    zeros = np.zeros(len(points))
    exact = Data(points, model.warp.inverse(zeros), np.full(len(points), np.nan))
    noiseless = replace(model, scatter=Scatter(), noise=_JITTER * model.signal)
    belief = condition(noiseless, exact)
    belief.update(exact, scene.blind)

    def field(points: Array) -> Array:
        prior = model.kernel.diagonal(points) + _JITTER
        return _falling(0.5 * np.log(prior / (belief.moments(points)[1] / model.signal + _JITTER)))

    return field


def _falling(divergence: Array) -> Array:
    """A divergence can be in the millions, which as a log gain would outweigh any limit or cost."""
    return -np.log1p(np.maximum(divergence, 0.0))
