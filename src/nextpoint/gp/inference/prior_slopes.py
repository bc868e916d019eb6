"""The part of a score's gradient that a trend and a varying k(x, x) bring."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.model import Model
from nextpoint.gp.trends import slopes_of


def prior_gradient(model: Model, points: Array, by_mean: Array, by_variance: Array) -> Array:
    """Return what `Posterior.input_gradient` leaves out, shape (m, d)."""
    gradient = np.zeros(points.shape)
    if model.trend is not None:
        gradient += (by_mean * slopes_of(model.prior_mean, points)).T
    if (model.kernel.diagonal(points) != 1.0).any():
        found = model.kernel.forward(points, points)[1](np.diag(model.signal * by_variance))
        gradient += found.a + found.b
    return gradient
