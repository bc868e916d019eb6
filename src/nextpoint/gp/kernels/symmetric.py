"""Kernels whose functions have a symmetry (Noack and Sethian 2022)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.kernels.base import BLOCK_ENTRIES, Backward, Gradients, Kernel, Piece

# With more terms in a row, a term is computed again for its gradient instead of being kept.
_MOST_KEPT = 8000


@dataclass(frozen=True)
class Group:
    """The maps x ↦ x M + s, the identity first. Shapes (g, d, d) and (g, d)."""

    matrices: Array
    shifts: Array

    def __len__(self) -> int:
        return len(self.shifts)

    def __getitem__(self, elements: slice) -> "Group":
        return Group(self.matrices[elements], self.shifts[elements])

    def images(self, points: Array) -> Array:
        """Return all points under each map in turn, shape (g n, d)."""
        return (points @ self.matrices + self.shifts[:, None]).reshape(-1, points.shape[1])

    def pulled_back(self, by_images: Array) -> Array:
        by_each = by_images.reshape(len(self), -1, by_images.shape[1])
        return (by_each @ self.matrices.swapaxes(1, 2)).sum(axis=0)

    def preserves(self, kernel: Kernel, points: Array) -> bool:
        """Say whether k(ga, gb) = k(a, b), whatever the kernel's parameters."""
        nudge = 0.3 * np.random.default_rng(0).normal(size=len(kernel.parameters))
        trial = kernel.with_parameters(kernel.parameters + nudge)
        first, *others = (trial(x, x) for x in np.split(self.images(points), len(self)))
        return all(np.allclose(first, other, rtol=1e-7, atol=1e-12) for other in others)


@dataclass(frozen=True)
class Symmetric(Piece):
    """The mean of k(ga, hb) over all g and h of a group.

    Attributes:
        is_preserved: Whether k(ga, gb) = k(a, b). The mean over h alone is then the same.
    """

    inner: Kernel
    group: Group
    is_preserved: bool

    @property
    def title(self) -> str:
        return f"symmetric({self.inner.title})"

    @cached_property
    def _left(self) -> Group:
        return self.group[:1] if self.is_preserved else self.group

    @property
    def terms(self) -> int:
        return len(self._left) * len(self.group)

    def forward(self, a: Array, b: Array) -> tuple[Array, Backward]:
        left, rows = self._left, self._left.images(a)
        step = max(1, 2 * BLOCK_ENTRIES // max(len(rows) * len(b), 1))
        batches = [self.group[start : start + step] for start in range(0, len(self.group), step)]
        values, kept = np.zeros((len(a), len(b))), []
        for right in batches:
            block, back = self.inner.forward(rows, right.images(b))
            values += block.reshape(len(left), len(a), len(right), len(b)).sum(axis=(0, 2))
            kept.append(back if self.terms * len(b) <= _MOST_KEPT else None)
        values /= self.terms

        def backward(weights: Array) -> Gradients:
            own, by_rows, by_b = np.zeros(len(self.parameters)), 0.0 * rows, np.zeros(b.shape)
            weights = weights / self.terms
            for right, back in zip(batches, kept, strict=True):
                back = back or self.inner.forward(rows, right.images(b))[1]
                inner = back(np.tile(weights, (len(left), len(right))))
                own += inner.parameters
                by_rows += inner.a
                by_b += right.pulled_back(inner.b)
            return Gradients(own, left.pulled_back(by_rows), by_b)

        return values, backward

    def coordinates(self, points: Array) -> Array:
        """Twins get the same: those of the one that is nearest to a point on no axis."""
        anchor = np.sqrt(np.arange(points.shape[1]) + np.pi)[None] % 1.0
        images = self.inner.coordinates(self.group.images(points))
        images = images.reshape(len(self.group), len(points), images.shape[1])
        gaps = np.square(images - self.inner.coordinates(anchor)).sum(axis=2)
        return images[gaps.argmin(axis=0), np.arange(len(points))]
