"""Maps from an output's own units to the standardised scale that the GP models."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from nextpoint.gp.arrays import Array

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Warp(ABC):
    """An increasing map, defined for every finite value: new ones may lie anywhere."""

    name: str

    @abstractmethod
    def forward(self, values: Array) -> Array: ...

    @abstractmethod
    def inverse(self, latent: Array) -> Array: ...

    @abstractmethod
    def slope(self, values: Array) -> Array:
        """Return the derivative of `forward`."""

    @property
    def reach(self) -> tuple[float, float]:
        """The least and the most that a prior mean can sensibly be."""
        return -np.inf, np.inf

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Return the mean and standard deviation of a latent normal, in the output's units."""
        draws = self.inverse(mean[:, None] + np.sqrt(variance)[:, None] * _NODES)
        centre = draws @ _WEIGHTS
        return centre, np.hypot.reduce((draws - centre[:, None]) * np.sqrt(_WEIGHTS), axis=1)

    def measured_std(self, mean: Array, variance: Array, noise: Array | float) -> Array:
        """Return the standard deviation of a measurement, in the output's units."""
        return self.moments(mean, variance + noise)[1]


@dataclass(frozen=True)
class Linear(Warp):
    """(y − centre) / scale."""

    centre: float = 0.0
    scale: float = 1.0
    name = "none"

    @classmethod
    def standardising(cls, values: Array) -> "Linear":
        size = float(np.abs(values).max()) or 1.0  # Squares of huge values would overflow.
        spread = float(np.std(values / size))
        return cls(float(np.mean(values / size)) * size, size * (spread if spread > 1e-14 else 1))

    def forward(self, values: Array) -> Array:
        return (values - self.centre) / self.scale

    def inverse(self, latent: Array) -> Array:
        return self.centre + self.scale * latent

    def slope(self, values: Array) -> Array:
        return np.full(np.shape(values), 1.0 / self.scale)

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        return self.inverse(mean), self.scale * np.sqrt(variance)


@dataclass(frozen=True)
class Logarithmic(Warp):
    """log(1 + (y − base) / knee), standardised, from a background at `base` to a peak at `tip`.

    Beyond both it goes straight on, so that an extrapolation cannot grow exponentially. For a
    dip, `tip` is below `base`.

    Attributes:
        knee: As a share of the way from the base to the tip.
    """

    base: float
    tip: float
    knee: float
    outer: Linear = field(default_factory=Linear)
    name = "log"

    @classmethod
    def standardising(cls, values: Array, base: float, tip: float, knee: float) -> "Logarithmic":
        return cls(base, tip, knee, Linear.standardising(cls(base, tip, knee).forward(values)))

    def forward(self, values: Array) -> Array:
        heights, inside = self._heights(values)
        logs = np.log1p(inside / self.knee) + (heights - inside) / (self.knee + inside)
        return self.outer.forward(np.sign(self.tip - self.base) * logs)

    def inverse(self, latent: Array) -> Array:
        logs = np.sign(self.tip - self.base) * self.outer.inverse(latent)
        inside = np.clip(logs, 0.0, np.log1p(1 / self.knee))
        heights = self.knee * (np.exp(inside) * (1 + logs - inside) - 1)
        return self.base + (self.tip - self.base) * heights

    def slope(self, values: Array) -> Array:
        inside = self._heights(values)[1]
        return 1.0 / (self.outer.scale * abs(self.tip - self.base) * (self.knee + inside))

    def _heights(self, values: Array) -> tuple[Array, Array]:
        heights = (values - self.base) / (self.tip - self.base)
        return heights, np.clip(heights, 0.0, 1.0)
