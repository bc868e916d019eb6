"""When sampled curves first reach a threshold."""

import numpy as np

from nextpoint.gp.arrays import Array


def first_crossings(ticks: Array, curves: Array, threshold: float) -> Array:
    """Return where each curve, shape (count, m), first rises to it. Infinite if it never does."""
    is_past = curves >= threshold
    after, rows = is_past.argmax(axis=1), np.arange(len(curves))
    before = np.maximum(after - 1, 0)
    low, high = curves[rows, before], curves[rows, after]
    share = np.divide(threshold - low, high - low, out=np.zeros(len(curves)), where=after > 0)
    places = ticks[before] + share * (ticks[after] - ticks[before])
    return np.where(is_past.any(axis=1), places, np.inf)
