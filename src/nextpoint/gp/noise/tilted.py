"""Sites for a likelihood whose logarithm is concave in the link f, as for counts and labels."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.noise.links import Linked
from nextpoint.gp.noise.sites import Sites
from nextpoint.gp.warps import Warp

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(32)
_LOG_WEIGHTS = np.log(_WEIGHTS) + 0.5 * _NODES**2
_NEWTON_STEPS, _LONGEST_STEP = 60, 3.0
# A site keeps its pull, but lies no farther than this beyond where it pulls to.
_REACH = 30.0
LEAST_PRECISION = 1e-6


@dataclass(frozen=True)
class Tilted(Sites):
    """Its model's warp is `Linked`, and the model sees the output times `sign`."""

    sign: float = 1.0

    @property
    def is_linked(self) -> bool:
        return True

    @abstractmethod
    def log_likelihood(self, data: Data, links: Array) -> Array:
        """Return log p(y | f) up to a constant. The rows are on the last axis."""

    @abstractmethod
    def slopes(self, data: Data, links: Array) -> tuple[Array, Array]:
        """Return g = ∂ log p / ∂f, and W = −∂g / ∂f."""

    @abstractmethod
    def information(self, mean: Array, variance: Array) -> Array:
        """Return the precision to expect of a new site, where the link has these moments."""

    def first_link(self, data: Data, mean: Array, variance: Array) -> Array:
        """Return where to start the search for the mode."""
        return mean

    def laplace(self, data: Data, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Return the mode of each row's likelihood times a normal, and the variance there."""
        mode = self.first_link(data, mean, variance)
        for _ in range(_NEWTON_STEPS):
            slope, bend = self.slopes(data, mode)
            spread = 1 / (bend + 1 / variance)
            step = spread * (slope - (mode - mean) / variance)
            mode = mode + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
            if (step**2 < 1e-8 * spread).all():
                break
        return mode, spread

    def tilted(self, data: Data, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Return the mean and the variance of that product, by quadrature around its mode."""
        mode, spread = self.laplace(data, mean, variance)
        offsets = _NODES[:, None] * np.sqrt(spread)
        logs = self.log_likelihood(data, mode + offsets) + _LOG_WEIGHTS[:, None]
        logs -= 0.5 * (mode + offsets - mean) ** 2 / variance
        weights = np.exp(logs - logs.max(axis=0))
        weights /= weights.sum(axis=0)
        shift = (weights * offsets).sum(axis=0)
        return mode + shift, (weights * (offsets - shift) ** 2).sum(axis=0)

    def sites(self, warp: Warp, data: Data, mean: Array, variance: Array) -> tuple[Array, Array]:
        scale, (centre, spread) = _scale(warp), self.on_link(warp, mean, variance)
        after, narrowed = self.tilted(data, centre, spread)
        least = np.abs(after - centre) / (_REACH * spread) + LEAST_PRECISION
        precisions = np.maximum(1 / narrowed - 1 / spread, least)
        offsets = (after - centre) * (1 + 1 / (precisions * spread))
        return mean + self.sign * offsets / scale, precisions * scale**2

    def variance(self, belief: Belief, points: Array) -> Array:
        assert self.settled is not None
        warp = self.settled.model.warp
        moments = self.on_link(warp, *self.settled.belief.moments(points))
        return 1 / ((self.information(*moments) + LEAST_PRECISION) * _scale(warp) ** 2)

    def on_link(self, warp: Warp, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Carry moments from the warped scale to the link of the output itself."""
        assert isinstance(warp, Linked)
        return self.sign * warp.outer.inverse(mean), variance * warp.outer.scale**2


def _scale(warp: Warp) -> float:
    assert isinstance(warp, Linked)
    return warp.outer.scale
