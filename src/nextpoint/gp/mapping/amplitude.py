"""How much larger or smaller a stationary model's errors are from place to place."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.mapping.neighbours import Neighbours

NEIGHBOURS = 10
# Of the clues: misses nearby, misses at the same level, and contrast.
_SHARES = np.array([0.6, 0.25, 0.15])
# Values this far apart, in standard deviations, are at about the same level.
_LEVELS, _LEVEL_WIDTH = 32, 0.15


def local_amplitude(neighbours: Neighbours, values: Array, misses: Array) -> Array:
    """Estimate the squared z-score to expect at each point, with a mean of one.

    A few misses say little, so two steadier clues join them: how the model fares wherever the
    output has this level, and how much the neighbours differ.

    Args:
        neighbours: The measurements around each point.
        values: Their standardised values, shape (n,).
        misses: Their squared leave-one-out z-scores, shape (n,).
    """
    clues = amplitude_clues(neighbours, values, misses, misses_by_level(values, misses))
    return shares_for(clues) @ clues


def shares_for(clues: Array) -> Array:
    """Return the weights under which these clues add up to a mean of one."""
    return _SHARES / clues.mean(axis=1)


def amplitude_clues(neighbours: Neighbours, values: Array, misses: Array, curve: Array) -> Array:
    """Return the clues, shape (3, m). `curve` is from `misses_by_level`."""
    weights = neighbours.nearness()

    def average(around: Array) -> Array:
        return np.einsum("ij,ij->i", weights, around)

    around = values[neighbours.rows]
    levels = average(around)
    contrast = average((around - levels[:, None]) ** 2) / (average(neighbours.distances) + 1e-9)
    nearby = average(misses[neighbours.rows])
    return np.array([nearby, np.interp(levels, *curve), contrast]) + 1e-20


def misses_by_level(values: Array, misses: Array) -> Array:
    """Smooth the misses over the values. A level that was never seen gets their mean."""
    grid = np.linspace(values.min(), values.max(), _LEVELS)
    likeness = np.exp(-0.5 * np.minimum(((grid[:, None] - values) / _LEVEL_WIDTH) ** 2, 100))
    return np.array([grid, (likeness @ misses + misses.mean()) / (likeness.sum(axis=1) + 1)])
