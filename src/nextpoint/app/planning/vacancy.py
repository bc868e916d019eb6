"""Finding the best candidate that is not already taken."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from nextpoint.app.campaign.parameters import Array, Mask
from nextpoint.gp.acquisition.strategy import Scored

# Distances in the unit cube: between open suggestions, and below which two points are one.
SPACING = 0.01
SAME = 1e-7
_FEW_OTHERS, _BINS = 4096, 2**16


@dataclass(frozen=True)
class Taken:
    """Points to keep away from, and points merely not to repeat."""

    spaced: Array
    unrepeated: Array

    def free_in_order(self, scored: Scored) -> Iterator[Array]:
        """Yield the free candidates, the best first. Of equals, the earlier comes first."""
        if not len(scored.points):
            return
        gains = np.where(np.isnan(scored.log_gains), -np.inf, scored.log_gains)
        top = scored.points[np.argmax(gains), None]
        yield from top[self._are_free(top)]  # Nearly always the end, with no sorting.
        order = np.argsort(-gains, kind="stable")
        for rows in order[1:32], order[32:]:
            yield from scored.points[rows][self._are_free(scored.points[rows])]

    def _are_free(self, points: Array) -> Mask:
        return _are_clear(points, self.spaced, SPACING) & _are_clear(points, self.unrepeated, SAME)


def _are_clear(points: Array, others: Array, distance: float) -> Mask:
    others = _nearby(others, points, distance)
    if not len(others) or not len(points):
        return np.ones(len(points), dtype=bool)
    if len(points) < 32:
        return cdist(points, others, "sqeuclidean").min(axis=1) >= distance**2
    return np.isinf(KDTree(others).query(points, distance_upper_bound=distance)[0])


def _nearby(others: Array, points: Array, distance: float) -> Array:
    """Of very many others, drop those that are far from all points along one of the first axes."""
    bins = min(_BINS, int(1 / distance))
    for axis in range(min(others.shape[1], 3) if len(others) > _FEW_OTHERS else 0):
        ours, theirs = ((each[:, axis] * bins).astype(np.intp) for each in (points, others))
        is_near = np.zeros(bins + 1, dtype=bool)
        is_near.put([ours - 1, ours, ours + 1], True, mode="clip")
        others = others.compress(is_near.take(theirs, mode="clip"), axis=0)
    return others
