"""Noise with heavy tails: Student's t, in the variational form of Kuss (2006)."""

from dataclasses import dataclass, replace

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.noise.scatter import warped
from nextpoint.gp.noise.sites import Sites
from nextpoint.gp.prediction import Prediction
from nextpoint.gp.warps import Warp

_ROUNDS, _TUNINGS = 12, 2
_LEAST_SCALE = 1e-8


@dataclass(frozen=True)
class StudentT(Sites):
    """A row keeps its value, and gets the variance (νλ² + (y − μ)² + σ²) / (ν + 1).

    Attributes:
        freedom: ν, above 2.
        scale: λ² on the warped scale, or None before training. A stated std takes λ's place.
    """

    freedom: float = 4.0
    scale: float | None = None

    @property
    def name(self) -> str:
        return "student-t"

    def guesses(self, data: Data) -> Data:
        return data

    def sites(self, warp: Warp, data: Data, mean: Array, variance: Array) -> tuple[Array, Array]:
        assert self.scale is not None
        values, stated = warped(warp, data)
        scales = np.where(np.isnan(stated), self.scale, stated + _LEAST_SCALE)
        return values, 1 / self._variances((values - mean) ** 2, variance, scales)

    def tuned(self, warp: Warp, data: Data, mean: Array, variance: Array) -> "StudentT":
        """Match the squared residuals to the degrees of freedom that the function leaves them."""
        values, stated = warped(warp, data)
        if not (is_learned := np.isnan(stated)).any():
            return replace(self, scale=float(np.median(stated)) + _LEAST_SCALE)
        squares, variance = (values - mean)[is_learned] ** 2, variance[is_learned]
        scale = self.scale or float(np.median(squares)) + _LEAST_SCALE
        for _ in range(_TUNINGS):
            own = self._variances(squares, variance, scale)
            left = own / (own + variance)
            scale = max(scale * float(np.sum(squares * left**2 / own) / left.sum()), _LEAST_SCALE)
        return replace(self, scale=scale)

    def variance(self, belief: Belief, points: Array) -> Array:
        assert self.scale is not None
        return np.full(len(points), self.scale * self.freedom / (self.freedom - 2))

    def as_measured(self, belief: Belief, mean: Array, variance: Array, noise: Array) -> Prediction:
        """A row's own variance would give its residual away."""
        typical = self.variance(belief, belief.data.points)
        return self.in_user_units(belief.model, mean, variance, typical)

    def _variances(self, squares: Array, variance: Array, scales: Array | float) -> Array:
        """Start from a row that has no pull, or an outlier could vouch for itself."""
        left = np.ones(len(squares))
        for _ in range(_ROUNDS):
            own = (self.freedom * scales + left * (left * squares + variance)) / (self.freedom + 1)
            left = own / (own + variance)
        return own
