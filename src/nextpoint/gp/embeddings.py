"""A few directions through very many dimensions. Both spaces run from −1 to 1 on every axis."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from nextpoint.gp.arrays import Array, Indices

_FIRST_GROUPS, _MOST_GROUPS = 4, 64
_ROWS_FOR_A_GROUP = 10
_GAUSSIAN_DIMENSIONS = 10
# A position that is read back this close to a bound may have been clipped.
_UNCLIPPED = 0.95


class Embedding(Protocol):
    @property
    def dimensions(self) -> int: ...

    def lift(self, narrow: Array) -> Array:
        """Turn shape (m, d) into shape (m, D)."""

    def project(self, wide: Array) -> Array:
        """Invert `lift`. For any other point, return one whose lift is close to it."""

    def grown(self, rows: int) -> "Embedding":
        """Return itself or, given so many measurements within it, a larger one that holds it."""


@dataclass(frozen=True)
class Hashed:
    """Each axis follows one of a few groups, or runs against it (Nayebi et al. 2019).

    Two axes that matter may fall into one group, so the groups are halved as measurements come,
    which keeps all earlier ones within (Papenmeier et al. 2022).
    """

    hashes: Indices
    signs: Array
    dimensions: int = _FIRST_GROUPS

    @classmethod
    def drawn(cls, axes: Indices, seed: int) -> "Hashed":
        """What an axis draws depends on its number alone, so that others can come and go."""
        blocks = axes.max() // _MOST_GROUPS + 1
        shares = np.random.default_rng(seed).random((blocks, 2, _MOST_GROUPS))
        hashes, signs = shares[:, 0].argsort(), np.where(shares[:, 1] < 0.5, -1.0, 1.0)
        return cls(hashes.ravel()[axes], signs.ravel()[axes])

    def lift(self, narrow: Array) -> Array:
        return narrow[:, self._groups] * self.signs

    def project(self, wide: Array) -> Array:
        return (self._averaging @ wide.T).T

    def grown(self, rows: int) -> "Hashed":
        if rows < _ROWS_FOR_A_GROUP * self.dimensions or self.dimensions == _MOST_GROUPS:
            return self
        finer = replace(self, dimensions=2 * self.dimensions)
        return finer if finer._sizes.min() > 1 else self

    @cached_property
    def _groups(self) -> Indices:
        return self.hashes % self.dimensions

    @cached_property
    def _sizes(self) -> Indices:
        return np.bincount(self._groups, minlength=self.dimensions)

    @cached_property
    def _averaging(self) -> csr_array:
        places = self._groups, np.arange(len(self.hashes))
        shape = self.dimensions, len(self.hashes)
        return csr_array((self.signs / self._sizes[self._groups], places), shape)


@dataclass(frozen=True)
class Gaussian:
    """x = clip(Az), with A standard normal and z within ±√d (Wang et al. 2016).

    Attributes:
        matrix: √d A, shape (D, d).
    """

    matrix: Array

    @classmethod
    def drawn(cls, axes: Indices, seed: int) -> "Gaussian":
        normals = np.random.default_rng(seed).normal(size=(axes.max() + 1, _GAUSSIAN_DIMENSIONS))
        return cls(np.sqrt(_GAUSSIAN_DIMENSIONS) * normals[axes])

    @property
    def dimensions(self) -> int:
        return self.matrix.shape[1]

    def lift(self, narrow: Array) -> Array:
        return np.clip(narrow @ self.matrix.T, -1.0, 1.0)

    def project(self, wide: Array) -> Array:
        """By least squares, in which the axes that may have been clipped count for little."""
        narrow = np.full((len(wide), self.dimensions), np.nan)
        for row in np.flatnonzero(np.isfinite(wide).all(axis=1)):
            weighted = self.matrix.T * np.where(np.abs(wide[row]) < _UNCLIPPED, 1.0, 1e-10)
            narrow[row] = np.linalg.solve(weighted @ self.matrix, weighted @ wide[row])
        return narrow

    def grown(self, rows: int) -> "Gaussian":
        return self
