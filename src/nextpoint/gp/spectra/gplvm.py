"""The Gaussian process latent variable model (Lawrence 2005)."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, orthogonal_procrustes
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.arrays import Array
from nextpoint.gp.kernels import Kernel, Stationary
from nextpoint.gp.spectra.basis import Basis
from nextpoint.gp.spectra.pca import Principal
from nextpoint.gp.spectra.samples import magnitude

_KERNEL = Stationary("rbf")
# A step costs the cube of the rows. The others are placed among these, as new ones are.
_MOST_ROWS = 150
# Channels are first turned into this many more principal components than coordinates.
_SPARE_COMPONENTS = 12
_ITERATIONS, _PLACING_STEPS = 200, 8
_LEAST_NOISE = 1e-4
# In length scales, the longest step that placing a row takes.
_LONGEST_STEP = 0.25


class Embedding(NamedTuple):
    """Coordinates, shape (n, q), and the weights that turn kernel(z, coordinates) into a row."""

    coordinates: Array
    weights: Array


def log_posterior(kernel: Kernel, columns: Array, flat: Array) -> tuple[float, Array, Embedding]:
    """Return Σ_j log N(Y_j | 0, s²(K(Z) + vI)) − ½‖Z‖² at the best s², with its gradient.

    Args:
        columns: Y, centred, shape (n, p).
        flat: log v, and then Z row by row.
    """
    (size, count), noise = columns.shape, np.exp(flat[0])
    coordinates = flat[1:].reshape(size, -1)
    covariance, backward = kernel.forward(coordinates, coordinates)
    factor = cho_factor(covariance + noise * np.eye(size), lower=True)
    inverse = cho_solve(factor, np.eye(size))
    weights = inverse @ columns
    signal = np.vdot(weights, columns) / columns.size
    value = -0.5 * columns.size * np.log(2 * np.pi * np.e * signal)
    value -= count * np.log(np.diagonal(factor[0])).sum() + 0.5 * np.vdot(coordinates, coordinates)
    by_covariance = 0.5 * (weights @ weights.T / signal - count * inverse)
    by_noise, pulls = noise * np.trace(by_covariance), backward(by_covariance)
    gradient = np.append(by_noise, pulls.a + pulls.b - coordinates)
    return float(value), gradient, Embedding(coordinates, weights)


def embed(kernel: Kernel, columns: Array, start: Array) -> Embedding:
    """Climb `log_posterior` from these coordinates."""

    def cost(flat: Array) -> tuple[float, Array]:
        value, gradient, _ = log_posterior(kernel, columns, flat)
        return -value, -gradient

    bounds = [(np.log(_LEAST_NOISE), 5.0)] + [(-np.inf, np.inf)] * start.size
    first, options = np.append(np.log(0.05), start), {"maxiter": _ITERATIONS}
    found = minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return log_posterior(kernel, columns, found.x)[2]


@dataclass(frozen=True, eq=False)
class Latent(Basis):
    """row ≈ centre + size · kernel(z, coordinates) · weights · patterns, and scores = z · turn.

    The model fixes no rotation, so `turn` keeps the scores close to those of the basis before.
    """

    centre: Array
    size: Array
    coordinates: Array
    weights: Array
    turn: Array

    @classmethod
    def fit(cls, rows: Array, components: int, previous: Self | None, seed: int) -> Self:
        linear = Principal.fit(rows, components + _SPARE_COMPONENTS, None, seed)
        columns = linear.scores(rows)
        size = magnitude(columns)
        chosen = spread_subset(columns / size, min(len(rows), _MOST_ROWS))
        columns = columns[chosen] / size
        start = columns[:, :components] / (columns[:, 0].std() or 1.0)
        found = embed(_KERNEL, columns, start) if columns.any() else Embedding(start, columns)
        fresh = cls(linear.patterns, linear.centre, np.array(size), *found, np.eye(components))
        earlier = start if previous is None else previous._reduce(rows[chosen])
        return replace(fresh, turn=orthogonal_procrustes(found.coordinates, earlier)[0])

    def _reduce(self, rows: Array) -> Array:
        """Find where the model's mean is nearest to each row, by Gauss–Newton steps."""
        targets = (rows - self.centre) @ self.patterns.T / self.size
        fitted = _KERNEL(self.coordinates, self.coordinates) @ self.weights
        places = self.coordinates[cdist(targets, fitted, "sqeuclidean").argmin(axis=1)]
        for _ in range(_PLACING_STEPS):
            covariances = _KERNEL(places, self.coordinates)
            offsets = self.coordinates.T - places[:, :, None]
            slopes = (covariances[:, None] * offsets) @ self.weights
            misses = targets - covariances @ self.weights
            # The damping keeps a coordinate that the data does not use where it is.
            curvature = slopes @ slopes.swapaxes(1, 2) + _LEAST_NOISE * np.eye(len(self.turn))
            steps = np.linalg.solve(curvature, slopes @ misses[:, :, None])[:, :, 0]
            places = places + np.clip(steps, -_LONGEST_STEP, _LONGEST_STEP)
        return places @ self.turn
