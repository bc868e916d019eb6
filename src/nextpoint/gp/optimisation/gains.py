"""What one more measurement is expected to gain over a leading point."""

from typing import NamedTuple

import numpy as np

from nextpoint.gp.acquisition.improvement import log_expected_improvement
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.arrays import Array
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.pool import Pool
from nextpoint.gp.inference.prior_slopes import prior_gradient


def believed_values(posterior: Posterior) -> Array:
    """Return the posterior mean at the measured points and then at the pending ones."""
    size = len(posterior.values)
    measured = posterior.values - posterior.factor.noise[:size] * posterior.weights
    return np.concatenate([measured, posterior.mean(posterior.factor.points[size:])])


class _Spread(NamedTuple):
    """The variance of a gain, with its derivatives for σ²(x) and for c(x, leader)."""

    variance: Array
    by_variance: Array
    by_covariance: Array


class Gain:
    """log E max(μ'(x) − μ'(leader), 0), where μ' is the mean once x has been measured.

    This is the knowledge gradient (Frazier et al. 2009) between two points. The difference has
    the deviation |σ²(x) − c(x, leader)| / √(σ²(x) + noise). Without noise that is σ(x), which
    gives expected improvement. With noise, measuring beside the leader tells them apart no
    better, so the search steps out to where a slope can be seen.

    Args:
        leader: A row of the posterior's factor.
        value: The posterior mean there.
        daring: Use this share of σ(x) as the deviation instead. A small one seeks the mean's own
            maximum.
    """

    def __init__(
        self, posterior: Posterior, leader: int, value: float, daring: float | None = None
    ) -> None:
        self.posterior, self._value, self._daring = posterior, value, daring
        # For a row i of the factor, c(x, x_i) = signal × noise_i × (L⁻¹e_i)ᵀ L⁻¹k(x).
        noise = posterior.factor.noise
        self._link = posterior.factor.solve(noise * (np.arange(len(noise)) == leader))

    def __call__(self, points: Array) -> Scored:
        projected = self.posterior.project(points)
        return self._scored(points, *self.posterior.moments_from(points, projected), projected)

    def of_pool(self, pool: Pool) -> Scored:
        return self._scored(pool.points, pool.mean, pool.variance, pool.projected)

    def gradient(self, points: Array) -> Array:
        projected = self.posterior.project(points)
        mean, variance = self.posterior.moments_from(points, projected)
        spread = self._spread(variance, projected)
        _, by_mean, by_spread = log_expected_improvement(mean, spread.variance, self._value)
        # For the projection p, dσ² = −2 signal pᵀdp and dc = signal linkᵀdp: one sum holds both.
        pull = projected * spread.by_variance - 0.5 * self._link[:, None] * spread.by_covariance
        by_prior = prior_gradient(
            self.posterior.model, points, by_mean, by_spread * spread.by_variance
        )
        return self.posterior.input_gradient(points, pull, by_mean, by_spread) + by_prior

    def _scored(self, points: Array, mean: Array, variance: Array, projected: Array) -> Scored:
        spread = self._spread(variance, projected)
        return Scored(points, log_expected_improvement(mean, spread.variance, self._value)[0])

    def _spread(self, variance: Array, projected: Array) -> _Spread:
        if self._daring is not None:
            share = np.full_like(variance, self._daring**2)
            return _Spread(share * variance, share, np.zeros_like(variance))
        apart = variance - self.posterior.model.signal * (self._link @ projected)
        ratio = apart / (variance + self.posterior.expected_noise + 1e-18)
        return _Spread(ratio * apart, ratio * (2.0 - ratio), -2.0 * ratio)
