"""Warps for outputs that are positive, or lie between 0 and 1."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from nextpoint.gp.arrays import Array
from nextpoint.gp.warps import Linear, Warp

# Exact zeros and ones count as this far inside.
_MARGIN = 1e-3
# Beyond this, Φ has too few digits left to be inverted, so it goes straight on.
_PROBIT_EDGE = 6.0
_LEAST_CHANCE = float(ndtr(-_PROBIT_EDGE))
_LARGEST_LOG = 700.0
# The least prior mean, as a share of a typical value.
_FAINTEST = 1e-9


def _density(normal: Array) -> Array:
    return np.exp(-0.5 * normal**2) / np.sqrt(2 * np.pi)


def _probit_inside(chances: Array) -> Array:
    return ndtri(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE))


def _probit(chances: Array) -> Array:
    inside = _probit_inside(chances)
    return inside + (chances - ndtr(inside)) / _density(inside)


def _chance(normal: Array) -> Array:
    inside = np.clip(normal, -_PROBIT_EDGE, _PROBIT_EDGE)
    return ndtr(inside) + (normal - inside) * _density(inside)


class _Link(NamedTuple):
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    slope: Callable[[Array], Array]


_LINKS = {
    "log": _Link(np.log, lambda logs: np.exp(np.minimum(logs, _LARGEST_LOG)), np.reciprocal),
    "logit": _Link(logit, expit, lambda shares: 1 / (shares * (1 - shares))),
    "probit": _Link(_probit, _chance, lambda chances: 1 / _density(_probit_inside(chances))),
}


@dataclass(frozen=True)
class Linked(Warp):
    """The log, logit or probit of an output, of which the model sees the values times `sign`.

    Attributes:
        least, most: An output beyond these counts as on them.
    """

    name: str
    sign: float = 1.0
    least: float = -np.inf
    most: float = np.inf
    outer: Linear = field(default_factory=Linear)

    @classmethod
    def standardising(cls, name: str, sign: float, values: Array) -> "Linked":
        """Make the log or the logit. What lies outside its domain counts as just inside."""
        own = sign * values
        if name == "log":
            least = own[own > 0].min() / 2 if (own > 0).any() else _MARGIN
            raw = cls(name, sign, least if (own <= 0).any() else _MARGIN * least)
        else:
            room = np.minimum(own, 1 - own)
            margin = max(room[room > 0].min(initial=1.0) / 2, 1e-15)
            raw = cls(name, sign, min(margin, _MARGIN), 1 - min(margin, _MARGIN))
        return replace(raw, outer=Linear.standardising(raw.forward(values)))

    @property
    def reach(self) -> tuple[float, float]:
        if self.name == "probit":
            low, high = _MARGIN, 1 - _MARGIN
        else:
            typical = self.sign * self.inverse(np.zeros(1)).item()
            low, high = max(self.least, _FAINTEST * typical), self.most
        return (low, high) if self.sign > 0 else (-high, -low)

    def forward(self, values: Array) -> Array:
        return self.outer.forward(self.sign * _LINKS[self.name].forward(self._inside(values)))

    def inverse(self, latent: Array) -> Array:
        return self.sign * _LINKS[self.name].inverse(self.sign * self.outer.inverse(latent))

    def slope(self, values: Array) -> Array:
        return _LINKS[self.name].slope(self._inside(values)) / self.outer.scale

    def _inside(self, values: Array) -> Array:
        return np.clip(self.sign * values, self.least, self.most)
