"""Joint samples at a few anchors, which can be continued to any further point.

The normal vectors are fixed, so a score built on them is the same function at every call.
"""

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from nextpoint.gp.arrays import Array
from nextpoint.gp.inference.belief import Belief

# As a share of the signal. Less variance than this is rounding.
_NEGLIGIBLE = 1e-9


def sobol_normals(count: int, dimensions: int, rng: np.random.Generator) -> Array:
    """`count` is a power of two."""
    return ndtri(np.clip(qmc.Sobol(dimensions, rng=rng).random(count), 1e-9, 1 - 1e-9))


def roots(covariance: Array, signal: float) -> tuple[Array, Array]:
    """Return R and W, with RRᵀ = covariance and W = R⁺. Duplicates give zero columns of R."""
    sizes, directions = np.linalg.eigh(covariance)
    is_real = sizes > _NEGLIGIBLE * signal
    spreads = np.sqrt(np.where(is_real, sizes, 1.0))
    return directions * (is_real * spreads), (directions * (is_real / spreads)).T


class Draws:
    """Samples of the function at k anchors or, if `is_noisy`, of measurements there.

    Args:
        normals: Shape (s, k + 1). The last column is for the further point.

    Attributes:
        deviations: Of each sample from the mean at the anchors, shape (s, k).
    """

    def __init__(
        self, belief: Belief, anchors: Array, normals: Array, *, is_noisy: bool = False
    ) -> None:
        self._belief, self._anchors = belief, anchors
        self.normals, self.spare = normals[:, :-1], normals[:, -1:]
        covariance = belief.covariance(anchors, anchors) if len(anchors) else np.empty((0, 0))
        if is_noisy and len(anchors):
            covariance = covariance + np.diag(belief.noise_at(anchors))
        root, self._whitening = roots(covariance, belief.model.signal)
        self.deviations = self.normals @ root.T

    def links(self, points: Array) -> Array:
        """Return how far each normal moves the mean at each point, shape (k, m)."""
        if not len(self._anchors):
            return np.empty((0, len(points)))
        return self._whitening @ self._belief.covariance(self._anchors, points)

    def continued(self, points: Array, variance: Array) -> Array:
        """Return each sample's deviation at each point on its own, shape (s, m)."""
        links = self.links(points)
        rest = np.sqrt(np.maximum(variance - np.square(links).sum(axis=0), 0.0))
        return self.normals @ links + self.spare * rest
