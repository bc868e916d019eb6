"""The sparse covariance matrix, put together from blocks that can be worked out anywhere."""

from functools import partial
from typing import NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray
from scipy.sparse import csr_array

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.inference.approximate import factor_of
from nextpoint.gp.inference.dense import solve
from nextpoint.gp.kernels.compact import Compact
from nextpoint.gp.sparse.tiles import TILE, Reach
from nextpoint.gp.spreading import spread

_BLOCK_ROWS = 64 * TILE
# The preconditioner conditions each tile on this many earlier rows.
_GIVEN = 64
# The diagonal is halved, so that a lower triangle plus its transpose is the whole.
_LOWER_SHARE = np.tri(TILE) - 0.5 * np.eye(TILE)
# A row takes the preconditioner's weights and the solver's vectors. Half of the entries are
# stored, in 12 bytes each, and twice over while the blocks are joined.
_ROW_BYTES, _ENTRY_BYTES = 2000, 12


def require_memory(rows: int, entries: int) -> None:
    needed, free = rows * _ROW_BYTES + entries * _ENTRY_BYTES, psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"gp2scale needs {needed / 1e9:.1f} GB for {rows:,} measurements with "
            f"{entries / rows:.0f} non-zeros a row, and {free / 1e9:.1f} GB are free"
        )


class _Block(NamedTuple):
    """Some rows of the matrix, from `first` on, after all earlier ones that they can meet."""

    rows: NDArray[np.int32]
    first: int
    points: Array
    noise: Array


class _Part(NamedTuple):
    """A block's non-zeros, row by row, and its tiles of the preconditioner."""

    values: Array
    columns: NDArray[np.int32]
    counts: Indices
    weights: Array
    sources: NDArray[np.int32]


class Covariance:
    """C = K + diag(noise), with a sparse triangular G for which G C Gᵀ is close to I.

    G is Vecchia's approximation of the inverse Cholesky factor. It only speeds the solver up, and
    changes no result.

    Args:
        points: In tiled order.
    """

    def __init__(self, kernel: Compact, points: Array, noise: Array) -> None:
        self.size, tiles = len(points), -(-len(points) // TILE)
        self._weights = np.empty((tiles, TILE, _GIVEN + TILE))
        self._sources = np.empty((tiles, _GIVEN + TILE), dtype=np.int32)
        entries, done = [], 0
        for part in spread(partial(_worked_out, kernel), _blocks(kernel, points, noise)):
            own, done = slice(done, done + len(part.weights)), done + len(part.weights)
            self._weights[own], self._sources[own] = part.weights, part.sources
            entries.append((part.values, part.columns, part.counts))
        values, columns, counts = map(np.concatenate, zip(*entries, strict=True))
        starts = np.append(0, np.cumsum(counts)).astype(np.int32 if len(values) < 2**31 else int)
        self.half = csr_array((values, columns, starts), (self.size, self.size))
        count = self._sources.size
        picks = np.ones(count), self._sources.ravel(), np.arange(count + 1, dtype=np.int32)
        self._scatter = csr_array(picks, (count, self.size)).T

    @property
    def entries(self) -> int:
        return int(2 * self.half.nnz - self.size)

    @property
    def log_scale(self) -> float:
        """log|C| − log|G C Gᵀ|."""
        diagonal = self._weights.diagonal(_GIVEN, axis1=1, axis2=2).ravel()[: self.size]
        return -2.0 * float(np.log(diagonal).sum())

    def whitened(self, columns: Array) -> Array:
        """G columns."""
        found = self._weights @ columns.take(self._sources, axis=0)
        return found.reshape(-1, columns.shape[1])[: self.size]

    def weighted(self, columns: Array) -> Array:
        """Gᵀ columns."""
        tiles, width = len(self._weights), columns.shape[1]
        padded = np.concatenate([columns, np.zeros((tiles * TILE - self.size, width))])
        found = self._weights.mT @ padded.reshape(tiles, TILE, width)
        return self._scatter @ found.reshape(-1, width)

    def preconditioned(self, columns: Array) -> Array:
        """G C Gᵀ columns."""
        columns = self.weighted(columns)
        product = self.half @ columns
        product += self.half.T @ columns
        return self.whitened(product)


def _blocks(kernel: Compact, points: Array, noise: Array) -> list[_Block]:
    reach, blocks = Reach(kernel.support, points), []
    for start in range(0, len(points), _BLOCK_ROWS):
        own = np.arange(start, min(start + _BLOCK_ROWS, len(points)))
        earlier = reach.meeting(points[own], start)[0]
        rows = np.concatenate([earlier, own], dtype=np.int32, casting="same_kind")
        blocks.append(_Block(rows, len(earlier), points[rows], noise[rows]))
    return blocks


def _worked_out(kernel: Compact, block: _Block) -> _Part:
    rows, first, points, noise = block
    reach, starts = Reach(kernel.support, points), range(first, len(rows), TILE)
    weights = np.zeros((len(starts), TILE, _GIVEN + TILE))
    sources = np.zeros((len(starts), _GIVEN + TILE), dtype=np.int32)
    entries = []
    for tile, start in enumerate(starts):
        size = len(own := points[start : start + TILE])
        near, gaps = reach.meeting(own, start)
        columns = np.concatenate([near[gaps.argsort()[::-1]], np.arange(start, start + size)])
        places, names = points.take(columns, axis=0), rows.take(columns)
        values = kernel(own, places)

        given = min(len(near), _GIVEN)
        last, used = slice(-given - size, None), slice(_GIVEN - given, _GIVEN + size)
        known = places[last][:given]
        inverse = _last_rows(kernel(known, known), values[:, last], noise.take(columns[last]))
        weights[tile, :size, used], sources[tile, used] = inverse, names[last]

        square = values[:, -size:]
        square += np.diag(noise[start : start + size])
        square *= _LOWER_SHARE[:size, :size]
        (kept,) = (is_kept := values != 0).ravel().nonzero()
        entries.append((values.take(kept), np.tile(names, size).take(kept), is_kept.sum(axis=1)))
    found, named, counts = map(np.concatenate, zip(*entries, strict=True))
    return _Part(found, named, counts, weights, sources)


def _last_rows(given: Array, own: Array, noise: Array) -> Array:
    """Return the last rows of L⁻¹, from a matrix's upper left corner and its last rows."""
    joint = np.zeros((len(noise), len(noise)))
    joint[: len(given), : len(given)], joint[len(given) :] = given, own
    picks = np.eye(len(own), len(noise), len(given)).T
    return solve(factor_of(joint, noise), picks, transposed=True).T
