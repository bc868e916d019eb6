"""An output's range, as a warp whose way back stops at the ends."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from nextpoint.gp.arrays import Array
from nextpoint.gp.warps import Warp

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(32)
_TAIL = 6.0


@dataclass(frozen=True)
class Clipped(Warp):
    """Readings may lie anywhere, as noise takes them. The function lies from `low` to `high`.

    Unlike a logit it lets the function rest on an end, as a yield of exactly zero does.
    """

    inner: Warp
    low: float = -np.inf
    high: float = np.inf

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.inner.name

    @property
    def reach(self) -> tuple[float, float]:
        return self.inner.reach

    @property
    def latent_ends(self) -> Array:
        ends = np.array([self.low, self.high])
        ends[np.isfinite(ends)] = self.inner.forward(ends[np.isfinite(ends)])
        return ends

    def forward(self, values: Array) -> Array:
        return self.inner.forward(values)

    def inverse(self, latent: Array) -> Array:
        return np.clip(self.inner.inverse(latent), self.low, self.high)

    def slope(self, values: Array) -> Array:
        return self.inner.slope(values)

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Those of a censored normal: a mass on each end, and quadrature between them."""
        std = np.sqrt(variance)[:, None] + 1e-150
        with np.errstate(over="ignore"):
            ends = np.clip((self.latent_ends - mean[:, None]) / std, -_TAIL, _TAIL)
        half = np.diff(ends) / 2
        inside = ends[:, :1] + half * (1 + _NODES)
        density = half * _WEIGHTS * np.exp(-0.5 * inside**2) / np.sqrt(2 * np.pi)
        weights = np.hstack([ndtr(ends * [1, -1]), density])
        weights /= weights.sum(axis=1, keepdims=True)
        draws = self.inverse(mean[:, None] + std * np.hstack([ends, inside]))
        centre = np.clip((draws * weights).sum(axis=1), self.low, self.high)
        return centre, np.hypot.reduce((draws - centre[:, None]) * np.sqrt(weights), axis=1)

    def measured_std(self, mean: Array, variance: Array, noise: Array | float) -> Array:
        """The range binds the function, not the noise on it."""
        unbound, bound = self.inner.moments(mean, variance)[1], self.moments(mean, variance)[1]
        measured = self.inner.measured_std(mean, variance, noise) + 1e-300
        return measured * np.sqrt(
            np.clip(1 - (unbound / measured) ** 2 + (bound / measured) ** 2, 0, None)
        )


def latent_range(warp: Warp) -> Array:
    """Return the lowest and the highest value that the function can take, on the warped scale."""
    return warp.latent_ends if isinstance(warp, Clipped) else np.array([-np.inf, np.inf])
