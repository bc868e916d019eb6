"""What every kernel provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from nextpoint.gp.arrays import Array

# Entries in a block of a kernel matrix. Its few temporaries then stay in the core's cache.
BLOCK_ENTRIES = 24_000


class Gradients(NamedTuple):
    """The gradient of a scalar for a kernel's parameters and for both of its inputs."""

    parameters: Array
    a: Array
    b: Array


Backward = Callable[[Array], Gradients]


class Kernel(ABC):
    """An immutable covariance function. The defaults suit one without parameters."""

    @abstractmethod
    def forward(self, a: Array, b: Array) -> tuple[Array, Backward]:
        """Evaluate one block.

        Args:
            a: Points, shape (n, d).
            b: Points, shape (m, d).

        Returns:
            K, shape (n, m), which the caller must not change, and the backward step, which
            takes dL/dK of the same shape.
        """

    @abstractmethod
    def diagonal(self, points: Array) -> Array:
        """Return k(x, x) for each point."""

    @property
    def parameters(self) -> Array:
        """The trainable parameters, flat and unconstrained."""
        return np.empty(0)

    def with_parameters(self, parameters: Array) -> Self:
        return self

    def log_prior(self) -> tuple[float, Array]:
        """Return the log prior of the parameters, and its gradient."""
        return 0.0, np.empty(0)

    @property
    def profile(self) -> str | None:
        """The name of the profile that `with_profile` replaces, if the data may choose one."""
        return None

    def with_profile(self, profile: str) -> Self:
        return self

    @property
    def lengths(self) -> Array:
        """How far one moves along each column before the function changes, shape (d,)."""
        raise NotImplementedError(f"{type(self).__name__} needs length scales around it")

    def coordinates(self, points: Array) -> Array:
        """Return the points in a space where near means alike, and 1 is a length scale."""
        return points / self.lengths

    def __call__(self, a: Array, b: Array) -> Array:
        """Return the covariances of two sets of points of any size, shape (n, m)."""
        rows = max(8, BLOCK_ENTRIES // max(len(b), 1))
        matrix = np.empty((len(a), len(b)))
        for start in range(0, len(a) if len(b) else 0, rows):
            matrix[start : start + rows] = self.forward(a[start : start + rows], b)[0]
        return matrix
