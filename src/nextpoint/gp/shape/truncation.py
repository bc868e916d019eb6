"""A normal distribution cut off from below, by expectation propagation (Minka 2001)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import erfcx

from nextpoint.gp.arrays import Array

_SWEEPS, _SETTLED = 60, 0.003


@dataclass(frozen=True)
class Truncation:
    """The normal that matches z ~ N(0, S), given z ≥ floors.

    Whatever has the covariances c with z moves by cᵀ weights, and loses the variance ‖R c‖².

    Attributes:
        whitening: R = L⁻¹ √τ, for the precisions τ of the measurements that stand in for the cuts.
        lower: L, with LLᵀ = I + √τ S √τ.
    """

    weights: Array
    whitening: Array
    lower: Array

    @classmethod
    def of(cls, covariance: Array, floors: Array) -> "Truncation":
        """All sites move at once, by a share of the way that shrinks if they swing."""
        precisions, pulls, mean = np.zeros((3, len(floors)))
        variance = covariance.diagonal()
        share, last_move = 0.7, np.inf
        for _ in range(_SWEEPS):
            cavity = 1 / np.maximum(1 / variance - precisions, 1 / covariance.diagonal())
            centre = cavity * (mean / variance - pulls)
            cut_mean, cut_variance = _cut_moments(centre, cavity, floors)
            precisions += share * (np.maximum(1 / cut_variance - 1 / cavity, 0) - precisions)
            pulls += share * (cut_mean / cut_variance - centre / cavity - pulls)
            roots = np.sqrt(precisions)
            lower = cholesky(np.eye(len(roots)) + covariance * np.outer(roots, roots), lower=True)
            explained = solve_triangular(lower, roots[:, None] * covariance, lower=True)
            weights = pulls - roots * solve_triangular(
                lower, explained @ pulls, lower=True, trans=1
            )
            variance = covariance.diagonal() - np.einsum("ij,ij->j", explained, explained)
            variance = np.maximum(variance, 1e-9 * covariance.diagonal())
            move = np.max(np.abs(covariance @ weights - mean) / np.sqrt(variance))
            mean = covariance @ weights
            if move < _SETTLED * share:
                break
            share, last_move = max(share * (0.7 if move > last_move else 1), 0.1), move
        return cls(weights, solve_triangular(lower, np.diag(roots), lower=True), lower)

    def drawn_weights(self, draws: Array, rng: np.random.Generator) -> Array:
        """Return the weights that turn draws of z, shape (size, count), into truncated ones."""
        noise = solve_triangular(self.lower, rng.standard_normal(draws.shape), lower=True)
        return self.weights[:, None] + self.whitening.T @ (noise - self.whitening @ draws)


def _cut_moments(mean: Array, variance: Array, floors: Array) -> tuple[Array, Array]:
    std = np.sqrt(variance)
    depth = np.maximum((floors - mean) / std, -30.0)
    hazard = np.sqrt(2 / np.pi) / erfcx(depth / np.sqrt(2))
    return mean + std * hazard, variance * np.clip(1 - hazard * (hazard - depth), 1e-4, 1.0)
