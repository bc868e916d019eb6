"""A field with detail at every scale, so that each tenfold of measurements shows more of it."""

import numpy as np
from scipy.ndimage import map_coordinates

from benchmarks.problems import Array, Field

NOISE = 0.02
_CELLS, _LENGTH = 2048, 0.1


def rough_field() -> Field:
    """A draw of unit variance from a Matérn 1/2 process on the unit square, on a fine grid."""
    rows, columns = np.fft.fftfreq(_CELLS, 1 / _CELLS), np.fft.rfftfreq(_CELLS, 1 / _CELLS)
    amplitudes = (1 + (2 * np.pi * _LENGTH) ** 2 * (rows[:, None] ** 2 + columns**2)) ** -0.75
    white = np.random.default_rng(0).normal(size=(_CELLS, _CELLS))
    grid = np.fft.irfft2(np.fft.rfft2(white) * amplitudes)
    grid /= grid.std()

    def field(points: Array) -> Array:
        return map_coordinates(grid, points.T * (_CELLS - 1), order=1, mode="nearest")

    return field
