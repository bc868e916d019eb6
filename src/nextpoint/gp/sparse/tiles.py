"""Finding where a compact kernel is not zero, without evaluating it."""

import numpy as np
from scipy.spatial import KDTree

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.kernels.compact import Support

TILE = 64


def tiled_order(coordinates: Array) -> Indices:
    """Order points so that each run of TILE fills a small box."""
    columns, order = np.ascontiguousarray(coordinates.T), np.arange(len(coordinates))
    spans = [order]
    while spans:
        if len(span := spans.pop()) > TILE:
            own, cut = columns.take(span, axis=1), TILE * -(-len(span) // (2 * TILE))
            span[:] = span[np.argpartition(own[np.ptp(own, axis=1).argmax()], cut)]
            spans += [span[:cut], span[cut:]]
    return order


def most_entries(support: Support, points: Array) -> int:
    """Count the matrix's non-zeros. A pair that is linked in two ways counts twice."""
    tree = KDTree(support.in_radii(points), balanced_tree=False)
    return int(tree.count_neighbors(tree, 1.0) + np.sum(support.covered(points).sum(axis=1) ** 2))


class Reach:
    """Points in tiled order, with a box round each tile. It holds points as columns, for speed."""

    def __init__(self, support: Support, points: Array) -> None:
        self._support, self._scaled = support, support.in_radii(points).T.copy()
        starts = np.arange(0, len(points), TILE)
        self._lows = np.minimum.reduceat(self._scaled, starts, axis=1)
        self._highs = np.maximum.reduceat(self._scaled, starts, axis=1)
        self._members = [np.flatnonzero(each) for each in support.covered(points)]

    def meeting(self, others: Array, stop: int) -> tuple[Indices, Array]:
        """Return the rows before `stop` whose supports can meet those of some other points.

        With them come their squared distances from the others' box, in radii.
        """
        scaled = self._support.in_radii(others).T.copy()
        low, high = scaled.min(axis=1, keepdims=True), scaled.max(axis=1, keepdims=True)

        def gaps(lows: Array, highs: Array) -> Array:
            apart = np.maximum(np.maximum(lows - high, low - highs), 0.0)
            return (apart * apart).sum(axis=0)

        count = -(-stop // TILE)
        (tiles,) = (gaps(self._lows[:, :count], self._highs[:, :count]) < 1.0).nonzero()
        rows = (TILE * tiles[:, None] + np.arange(TILE)).ravel()
        rows = rows[rows < stop]
        pairs = zip(self._members, self._support.groups, strict=True)
        linked = [own[own < stop] for own, group in pairs if group.covers(others).any()]
        if linked:
            rows = np.union1d(rows, np.concatenate(linked))
        places = self._scaled.take(rows, axis=1)
        is_met = (distances := gaps(places, places)) < 1.0
        for own in linked:
            is_met[rows.searchsorted(own)] = True
        return rows[is_met], distances[is_met]
