"""A belief that is monotone or convex.

It is conditioned on its shape at checkpoints, which is what makes it more accurate (Riihimäki and
Vehtari 2010). What that leaves out of shape between them is repaired, which makes it exact.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.prediction import Prediction
from nextpoint.gp.shape.blend import Blend
from nextpoint.gp.shape.checkpoints import Checkpoints
from nextpoint.gp.shape.clipping import latent_range
from nextpoint.gp.shape.held import Held
from nextpoint.gp.shape.lattice import Functions, Lattice
from nextpoint.gp.shape.rules import Rule
from nextpoint.gp.shape.truncation import Truncation

# A cut at zero would leave only slopes above it, and so tilt every plateau. Each check is cut this
# many of its standard deviations lower, and the repair flattens what is left.
_ALLOWANCE = 1.0
# Each check's own noise, in those deviations, which keeps close ones independent.
_SLACK = 0.1
# A check that the data deny by more standard deviations is left to the repair. Forcing it would
# make the function swing wildly between the measurements.
_DENIED = 3.0
_ROUNDING = 1e-11
_CHUNK = 4096


@dataclass(frozen=True)
class Shape:
    """What is declared of an output's slopes and bends.

    Attributes:
        sites: Points spread evenly over the space, for the checkpoints.
        may_blend: Whether the output, without its shape, would be blended with local models.
    """

    rules: tuple[Rule, ...]
    sites: Array
    may_blend: bool = False


class _Told:
    """The checks, each scaled to a variance of 1, and the normal that conditioning on them gives.

    Attributes:
        depths: How far short of its floor the free belief expects each.
    """

    def __init__(self, free: Belief, blend: Blend, checkpoints: Checkpoints) -> None:
        self.points, matrix, floors = checkpoints
        covariance = matrix @ free.covariance(self.points, self.points) @ matrix.T
        rounding = _ROUNDING * free.model.signal * np.square(matrix).sum(axis=1)
        stds = np.sqrt(np.maximum(covariance.diagonal(), 0) + rounding / _SLACK**2)
        self.matrix = matrix / stds[:, None]
        self.depths = floors / stds - self.matrix @ (
            free.mean(self.points) + blend.changes(self.points)[0]
        )
        correlation = covariance / np.outer(stds, stds) + _SLACK**2 * np.eye(len(stds))
        self.cut = Truncation.of(correlation, np.minimum(self.depths, _DENIED) - _ALLOWANCE)
        self.weights = self.matrix.T @ self.cut.weights
        self.whitening = self.cut.whitening @ self.matrix


class ShapedBelief(Held):
    def __init__(self, free: Belief, shape: Shape) -> None:
        super().__init__(free)
        lengths, ends = free.model.kernel.lengths, latent_range(free.model.warp)
        self._checkpoints = Checkpoints.through(shape.sites, shape.rules, lengths, ends)
        self._lattice = Lattice(shape.rules, lengths, ends)
        self._blend = Blend(free, shape.may_blend and self._lattice.is_cheap)
        self._is_choosing = False

    def update(self, data: Data, pending: Array | None = None) -> None:
        """Only choosing updates a belief, and it has no time for local models or the repair."""
        super().update(data, pending)
        self._blend, self._is_choosing = Blend(self.free, is_wanted=False), True
        self.__dict__.pop("_told", None)

    def cross_validate(self) -> Prediction:
        return self._blend.source.cross_validate()

    def mean(self, points: Array) -> Array:
        if self._is_choosing:
            return self._rough_mean()(points)[:, 0]
        return self._lattice.shaped(points, 1, self._rough_mean())[:, 0]

    def moments(self, points: Array) -> tuple[Array, Array]:
        """What the repair moves the mean by counts as error."""
        rough, variance = self._rough_moments(points)
        mean = rough if self._is_choosing else self.mean(points)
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
        return self._lattice.shaped(points, count, self._blend.pulled(anchors, weights)).T

    @cached_property
    def _told(self) -> _Told:
        return _Told(self.free, self._blend, self._checkpoints)

    def _rough_mean(self) -> Functions:
        return self._blend.pulled(self._told.points, self._told.weights[:, None])

    def _rough_moments(self, points: Array) -> tuple[Array, Array]:
        told, (mean, variance) = self._told, self.free.moments(points)
        for start in range(0, len(points), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            cross = self.free.covariance(told.points, points[chunk])
            mean[chunk] += told.weights @ cross
            variance[chunk] -= np.square(told.whitening @ cross).sum(axis=0)
        shift, stretch = self._blend.changes(points)
        return mean + shift, np.maximum(variance, 0.0) * stretch
