"""Candidates whose variances follow a posterior in O(nm) a row."""

from typing import Any

import numpy as np

from nextpoint.gp.arrays import Array, Indices, room_for, shared_prefix
from nextpoint.gp.inference.exact import Posterior


class Pool:
    """Keeps L⁻¹K(rows, candidates), one row for each of the factor's."""

    def __init__(self, posterior: Posterior, points: Array) -> None:
        self.posterior = posterior
        self.points = points.copy()
        self._stamps = posterior.factor.stamps[:0]
        self._buffer = np.empty((0, len(points)))
        self._unexplained = posterior.model.kernel.diagonal(points)
        self.follow()

    @property
    def projected(self) -> Array:
        return self._buffer[: len(self._stamps)]

    @property
    def variance(self) -> Array:
        return self.posterior.model.signal * np.maximum(self._unexplained, 0.0)

    @property
    def mean(self) -> Array:
        whitened, prior = self.posterior.whitened, self.posterior.model.prior_mean(self.points)
        return prior + whitened @ self._buffer[: len(whitened)]

    def follow(self) -> None:
        """Catch up with the posterior after its update."""
        factor = self.posterior.factor
        kept, size = shared_prefix(self._stamps, factor.stamps), len(factor)
        if kept < len(self._stamps):
            self._account(self.projected[kept:], 1.0)
        self._reserve(size, kept)
        if kept < size:
            covariances = factor.kernel(self.points, factor.points[kept:]).T
            self._buffer[kept:size] = factor.continue_solve(self._buffer[:kept], covariances)
            self._account(self._buffer[kept:size], -1.0)
        self._stamps = factor.stamps

    def replace(self, slots: Indices, points: Array) -> None:
        """Put new candidates in the place of others, in O(n²) each."""
        projected = self.posterior.project(points)
        self.points[slots] = points
        self.projected[:, slots] = projected
        prior = self.posterior.model.kernel.diagonal(points)
        self._unexplained[slots] = prior - _column_squares(projected)

    def _account(self, rows: Array, sign: float) -> None:
        """Give back (+1) or take away (−1) the variance that these rows explain."""
        self._unexplained += sign * _column_squares(rows)

    def _reserve(self, size: int, kept: int) -> None:
        if size > len(self._buffer):
            grown = np.empty((room_for(size), len(self.points)))
            grown[:kept] = self._buffer[:kept]
            self._buffer = grown

    def __getstate__(self) -> dict[str, Any]:
        """Leave the spare rows out of a pickle."""
        return self.__dict__ | {"_buffer": self.projected}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._reserve(len(self._stamps) + 1, len(self._stamps))


def _column_squares(matrix: Array) -> Array:
    return np.einsum("ij,ij->j", matrix, matrix)
