"""Data-consistent inversion (Butler, Jakeman and Wildey 2018)."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, stats
from scipy.interpolate import make_interp_spline

from nextpoint.gp.arrays import Array, Mask
from nextpoint.gp.inverse.work import Unanswerable

# Cells along each side of the grid that holds the densities, by the number of outputs.
_CELLS = {1: 1024, 2: 256, 3: 80}
# The grid reaches this many of the observations' standard deviations from their middle.
_REACH = 5.0
_KNOTS = 33


class Update(NamedTuple):
    """How to weigh the initial sample, so that its outputs follow the observations.

    Attributes:
        weights: p_observed(Q) / p_predicted(Q). Their mean is the share of the observed
            distribution that the model reaches, and should be close to 1.
        is_accepted: A sample of the result, by rejection.
    """

    weights: Array
    is_accepted: Mask

    @property
    def effective_size(self) -> float:
        return float(self.weights.sum() ** 2 / np.sum(self.weights**2))

    @property
    def information(self) -> float:
        """The result's KL divergence from the initial distribution, in nats."""
        return float(stats.entropy(self.weights, np.ones(len(self.weights))))


def update(predicted: Array, observed: Array, rng: np.random.Generator) -> Update:
    """Compare two samples of the outputs, of shapes (m, k) and (n, k).

    The ratio of two densities is the same in any coordinates. They are estimated where the
    observations are standard normal, so one bandwidth suits narrow, skewed and sharp-edged ones.
    """
    predicted, observed = _normalised(predicted, observed)
    dimensions = observed.shape[1]
    is_near = (np.abs(predicted) < _REACH).all(axis=1)
    size = min(len(np.unique(observed, axis=0)), max(int(is_near.sum()), 2))
    bandwidth = 0.7 * size ** (-1 / (dimensions + 4))
    cell = 2 * _REACH / _CELLS[dimensions]

    def density(sample: Array) -> Array:
        counts = np.histogramdd(sample, _CELLS[dimensions], [(-_REACH, _REACH)] * dimensions)[0]
        smooth = ndimage.gaussian_filter(counts / len(sample), bandwidth / cell, mode="constant")
        places = (predicted[is_near].T + _REACH) / cell - 0.5
        return ndimage.map_coordinates(smooth, places, order=1, mode="nearest")

    weights = np.zeros(len(predicted))
    # Shrinking the observations makes up for the variance that smoothing adds.
    weights[is_near] = density(observed * np.sqrt(1 - bandwidth**2)) / density(predicted)
    if not weights.any():
        raise Unanswerable("no input of the initial distribution gives outputs like those observed")
    return Update(weights, rng.uniform(size=len(weights)) * weights.max() < weights)


def _normalised(predicted: Array, observed: Array) -> tuple[Array, Array]:
    both = np.concatenate([predicted, observed])
    edge = stats.norm.isf(1 / (len(observed) + 1))
    scores = np.linspace(-1, 1, int(np.clip(len(observed) ** 0.5 / 2, 2, _KNOTS))) * min(edge, 3.0)
    for column, values in enumerate(observed.T):
        knots, groups = np.unique(np.quantile(values, stats.norm.cdf(scores)), return_inverse=True)
        if len(knots) < 2:
            raise Unanswerable("the observations are nearly all equal, so they have no density")
        heights = np.bincount(groups, scores) / np.bincount(groups)
        both[:, column] = make_interp_spline(knots, heights, k=1)(both[:, column])
    own = both[len(predicted) :]
    scales, directions = np.linalg.eigh(np.atleast_2d(np.cov(own.T, bias=True)))
    white = (both - own.mean(axis=0)) @ directions / np.sqrt(np.maximum(scales, 1e-4))
    return white[: len(predicted)], white[len(predicted) :]
