"""A belief that is monotone or convex.

It is conditioned on its shape at checkpoints, which is what makes it more accurate (Riihimäki and
Vehtari 2010). What that leaves out of shape between them is repaired, which makes it exact.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.shape.checkpoints import Checkpoints
from nextpoint.gp.shape.clipping import latent_range
from nextpoint.gp.shape.held import Held
from nextpoint.gp.shape.lattice import Functions, Lattice
from nextpoint.gp.shape.pulls import pulled
from nextpoint.gp.shape.rules import Rule
from nextpoint.gp.shape.truncation import Truncation

# A check may miss by this many of its standard deviations, which keeps close ones independent.
_SLACK = 0.1
# A check that the data deny by more standard deviations is left to the repair. Forcing it would
# make the function swing wildly between the measurements.
_DENIED = 3.0
_ROUNDING = 1e-11
_CHUNK = 4096


class _Told:
    """The checks, each scaled to a variance of 1, and the normal that conditioning on them gives.

    Attributes:
        depths: How far short of its floor the free belief expects each.
    """

    def __init__(self, free: Belief, checkpoints: Checkpoints) -> None:
        self.points, matrix, floors = checkpoints
        covariance = matrix @ free.covariance(self.points, self.points) @ matrix.T
        rounding = _ROUNDING * free.model.signal * np.square(matrix).sum(axis=1)
        stds = np.sqrt(np.maximum(covariance.diagonal(), 0) + rounding / _SLACK**2)
        self.matrix = matrix / stds[:, None]
        self.depths = floors / stds - self.matrix @ free.mean(self.points)
        correlation = covariance / np.outer(stds, stds) + _SLACK**2 * np.eye(len(stds))
        self.cut = Truncation.of(correlation, np.minimum(self.depths, _DENIED))
        self.weights = self.matrix.T @ self.cut.weights
        self.whitening = self.cut.whitening @ self.matrix


class ShapedBelief(Held):
    """Args:
    sites: Points spread evenly over the space, for the checkpoints.
    """

    def __init__(self, free: Belief, rules: Sequence[Rule], sites: Array) -> None:
        super().__init__(free)
        lengths, ends = free.model.kernel.lengths, latent_range(free.model.warp)
        self._checkpoints = Checkpoints.through(sites, rules, lengths, ends)
        self._lattice = Lattice(rules, lengths, ends)

    def update(self, data: Data, pending: Array | None = None) -> None:
        super().update(data, pending)
        self.__dict__.pop("_told", None)

    def mean(self, points: Array) -> Array:
        return self._lattice.shaped(points, 1, self._rough_mean())[:, 0]

    def moments(self, points: Array) -> tuple[Array, Array]:
        """What the repair moves the mean by counts as error."""
        mean, (rough, variance) = self.mean(points), self._rough_moments(points)
        return mean, variance + (mean - rough) ** 2

    def covariance(self, a: Array, b: Array) -> Array:
        told = self._told
        left, right = (told.whitening @ self.free.covariance(told.points, x) for x in (a, b))
        return self.free.covariance(a, b) - left.T @ right

    def quantiles(self, points: Array, levels: Array) -> Array:
        def offsets(nodes: Array) -> Array:
            return np.outer(np.sqrt(self._rough_moments(nodes)[1]), ndtri(levels))

        found, inside = np.empty((len(levels), len(points))), self._lattice.holds(points)
        shaped = self._lattice.shaped(points[inside], len(levels), self._rough_mean(), offsets)
        found[:, inside], found[:, ~inside] = shaped.T, super().quantiles(points[~inside], levels)
        return found

    def sample(self, points: Array, count: int, rng: np.random.Generator) -> Array:
        """Each draw at the points and checkpoints is kriged to a whole function, then repaired."""
        told, checked = self._told, slice(len(self._told.points))
        anchors = np.vstack([told.points, points])
        covariance = self.free.covariance(anchors, anchors)
        sizes, directions = np.linalg.eigh(covariance)
        kept = sizes > max(1e-9 * sizes[-1], 10 * _ROUNDING * self.model.signal)
        weights = directions[:, kept] / np.sqrt(sizes[kept]) @ rng.normal(size=(kept.sum(), count))
        checks = told.matrix @ (covariance[checked] @ weights)
        checks += _SLACK * rng.standard_normal(checks.shape)
        weights[checked] += told.matrix.T @ told.cut.drawn_weights(checks, rng)
        return self._lattice.shaped(points, count, pulled(self.free, anchors, weights)).T

    @cached_property
    def _told(self) -> _Told:
        return _Told(self.free, self._checkpoints)

    def _rough_mean(self) -> Functions:
        return pulled(self.free, self._told.points, self._told.weights[:, None])

    def _rough_moments(self, points: Array) -> tuple[Array, Array]:
        told, (mean, variance) = self._told, self.free.moments(points)
        for start in range(0, len(points), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            cross = self.free.covariance(told.points, points[chunk])
            mean[chunk] += told.weights @ cross
            variance[chunk] -= np.square(told.whitening @ cross).sum(axis=0)
        return mean, np.maximum(variance, 0.0)
