"""Outputs that are the derivative of another (Solak et al. 2003).

A derivative is modelled as a central difference over a tiny step. Its covariances are then exact,
and follow from any kernel, with their gradients.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.coupling.tasks import tasks_of
from nextpoint.gp.kernels.base import Backward, Gradients, Kernel, Piece

# As a share of the range. The error of a difference grows with its square, and rounding with
# the inverse of that.
_STEP = 1e-3


@dataclass(frozen=True)
class Slope:
    """One task is gain × exp(−log_span × u) × the derivative of another by the column u.

    Attributes:
        log_span: log(max / min) of a log axis, or 0.
    """

    task: int
    of: int
    column: int
    gain: float
    log_span: float = 0.0

    def stencil(self, points: Array) -> tuple[Array, Array, Array]:
        """Return points ahead and behind, and the factor on the difference between them."""
        step = _STEP * (np.arange(points.shape[1]) == self.column)
        factors = self.gain / (2 * _STEP) * np.exp(-self.log_span * points[:, self.column])
        return points + step, points - step, factors


@dataclass(frozen=True)
class Differenced(Piece):
    """Extends a kernel over stacked rows to the tasks that are slopes."""

    inner: Kernel
    slopes: tuple[Slope, ...]

    def forward(self, a: Array, b: Array) -> tuple[Array, Backward]:
        (left, to_a, from_a), (right, to_b, from_b) = self._expanded(a), self._expanded(b)
        expanded, inner_backward = self.inner.forward(left, right)
        values = (to_b @ (to_a @ expanded).T).T

        def backward(weights: Array) -> Gradients:
            found = inner_backward((to_b.T @ (to_a.T @ weights).T).T)
            shares = weights * values
            by_a = self._gathered(a, from_a, found.a, shares.sum(axis=1))
            by_b = self._gathered(b, from_b, found.b, shares.sum(axis=0))
            return Gradients(found.parameters, by_a, by_b)

        return values, backward

    def _expanded(self, rows: Array) -> tuple[Array, csr_array, Indices]:
        """Return rows of plain tasks, the matrix that combines them, and the origin of each."""
        tasks = tasks_of(rows)
        plain = np.flatnonzero(~np.isin(tasks, [slope.task for slope in self.slopes]))
        parts = [(rows[plain], np.ones(len(plain)), plain)]
        for slope in self.slopes:
            own = np.flatnonzero(tasks == slope.task)
            ahead, behind, factors = slope.stencil(rows[own])
            ahead[:, -1] = behind[:, -1] = slope.of
            parts += [(ahead, factors, own), (behind, -factors, own)]
        points, factors, origins = map(np.concatenate, zip(*parts, strict=True))
        shape = len(rows), len(points)
        return points, csr_array((factors, (origins, np.arange(len(points)))), shape), origins

    def _gathered(self, rows: Array, origins: Indices, found: Array, shares: Array) -> Array:
        """On a log axis a row's factor moves with it. `shares` is dL/d log(factor)."""
        gradient = np.zeros(rows.shape)
        np.add.at(gradient, origins, found)
        for slope in self.slopes:
            gradient[:, slope.column] -= slope.log_span * shares * (tasks_of(rows) == slope.task)
        return gradient
