"""More of a prediction than its mean and its spread, in the output's units."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.polynomial import hermite_e
from scipy.special import factorial, ndtri

from nextpoint.gp.arrays import Array
from nextpoint.gp.inference.belief import Belief

_DEGREES = np.arange(1, 13)
_NODES, _WEIGHTS = hermite_e.hermegauss(41)
# Turns a function's values at the nodes into its orthonormal Hermite coefficients, but the mean.
_HERMITE = hermite_e.hermevander(_NODES, _DEGREES[-1])[:, 1:] / np.sqrt(factorial(_DEGREES))
_HERMITE *= (_WEIGHTS / _WEIGHTS.sum())[:, None]


class Marginals(Protocol):
    def moments(self, points: Array) -> tuple[Array, Array]:
        """Return the mean and the variance at each point, on the warped scale."""


@dataclass(frozen=True)
class Distribution:
    """That of the function: each point's from `marginals`, and their ties from `belief`.

    The two differ where a map is blended with local models, which know nothing of ties.
    """

    belief: Belief
    marginals: Marginals

    def quantiles(self, points: Array, levels: Array) -> Array:
        """Shape (levels, m)."""
        if self.marginals is self.belief:  # It may keep them to a shape.
            return self.belief.model.warp.inverse(self.belief.quantiles(points, levels))
        return self._at_deviations(points, ndtri(levels)).T

    def samples(self, points: Array, count: int, rng: np.random.Generator) -> Array:
        """Joint draws, shape (count, m)."""
        draws = self.belief.sample(points, count, rng)
        if self.marginals is not self.belief:
            own_mean, own_variance = self.belief.moments(points)
            mean, variance = self.marginals.moments(points)
            draws = mean + (draws - own_mean) * np.sqrt(variance / (own_variance + 1e-300))
        return self.belief.model.warp.inverse(draws)

    def correlations(self, points: Array) -> Array:
        """Shape (m, m). A warp bends them by Mehler's formula: Σ_k a_k(x) a_k(x') ρ^k."""
        latent = _normalised(self.belief.covariance(points, points))
        values = self._at_deviations(points, _NODES)
        values -= values[:, len(_NODES) // 2, None]
        terms = values / (np.abs(values).max(axis=1, keepdims=True) + 1e-300) @ _HERMITE
        bent = np.zeros_like(latent)
        for term in terms.T[::-1]:
            bent = (bent + np.outer(term, term)) * latent
        return _normalised(bent)

    def _at_deviations(self, points: Array, deviations: Array) -> Array:
        mean, variance = self.marginals.moments(points)
        latent = mean[:, None] + np.sqrt(variance)[:, None] * deviations
        return self.belief.model.warp.inverse(latent)


def _normalised(covariance: Array) -> Array:
    spreads = np.sqrt(np.maximum(np.diagonal(covariance), 1e-300))
    correlations = np.clip(covariance / spreads / spreads[:, None], -1.0, 1.0)
    np.fill_diagonal(correlations, 1.0)
    return correlations
