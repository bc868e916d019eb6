"""Learning where measurements fail, from a table whose last column is 0 there and 1 elsewhere."""

import numpy as np

from nextpoint.gp.arrays import GOLDEN, Array, Indices, Mask
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.noise.classifier import log_chance, train_classifier
from nextpoint.gp.search.pools import Pools
from nextpoint.gp.training.fitting import Fit

# The classifier is trained on about this many failures at most, and as many successes.
_MOST_OF_A_KIND = 192
_USUAL_ROWS = 32
_CATEGORY_SCALE = 0.25


def are_failures(table: Data) -> Mask:
    return table.values[:, -1] == 0


def train(axes: Indices, table: Data, previous: Fit | None, quick: bool) -> Fit:
    return train_classifier(axes, _labels(axes, table)[_are_kept(table)], previous, quick)


class Odds:
    """The chance that a measurement succeeds. Pending points shrink its variance, with no label."""

    def __init__(self, axes: Indices, fit: Fit, table: Data) -> None:
        self._axes, self._is_kept, self._pools = axes, _are_kept(table), Pools()
        self._belief = Posterior(fit.model, _labels(axes, table)[self._is_kept])

    def update(self, table: Data, pending: Array) -> None:
        is_kept = np.ones(len(table), dtype=bool)
        is_kept[: len(self._is_kept)] = self._is_kept[: len(table)]
        self._belief.update(_labels(self._axes, table)[is_kept], _drawn_in(self._axes, pending))

    def moments(self, points: Array) -> tuple[Array, Array]:
        """On the probit scale."""
        return self._pools.moments(self._belief, _drawn_in(self._axes, points))

    def log_chance(self, points: Array) -> Array:
        return log_chance(*self.moments(points))

    def log_usual(self) -> float:
        """Return the median of `log_chance` where measurements have succeeded."""
        points = self._belief.data.points[self._belief.data.values == 1]
        some = points[:: len(points) // _USUAL_ROWS + 1]
        return float(np.median(log_chance(*self._belief.moments(some)))) if len(some) else 0.0


def _labels(axes: Indices, table: Data) -> Data:
    return Data.of(_drawn_in(axes, table.points), table.values[:, -1])


def _drawn_in(axes: Indices, points: Array) -> Array:
    """Labels say too little to stretch a length scale from one category to the next.

    With all levels far apart, a reagent that failed twice would be tried again with each partner.
    """
    return points * np.where(np.bincount(axes)[axes] > 1, _CATEGORY_SCALE, 1.0)


def _are_kept(table: Data) -> Mask:
    """Thin each kind evenly, in a way that changes little as rows are added."""
    is_failure = are_failures(table)
    counts = np.where(is_failure, is_failure.sum(), (~is_failure).sum())
    return np.arange(len(table)) * GOLDEN % 1.0 < _MOST_OF_A_KIND / counts
