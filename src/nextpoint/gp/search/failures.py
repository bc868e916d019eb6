"""Learning where measurements fail, from a table whose last column is 0 there and 1 elsewhere."""

import numpy as np

from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.noise.classifier import log_chance, train_classifier
from nextpoint.gp.search.pools import Pools
from nextpoint.gp.training.fitting import Fit

# The classifier is trained on about this many failures at most, and as many successes.
_MOST_OF_A_KIND = 192
_USUAL_ROWS = 32
_GOLDEN = (np.sqrt(5.0) - 1.0) / 2.0


def are_failures(table: Data) -> Mask:
    return table.values[:, -1] == 0


def train(axes: Indices, table: Data, previous: Fit | None, quick: bool) -> Fit:
    return train_classifier(axes, _labels(table)[_are_kept(table)], previous, quick)


class Odds:
    """The chance that a measurement succeeds.

    Attributes:
        belief: On the probit scale. Pending points shrink its variance, and are given no label.
    """

    def __init__(self, fit: Fit, table: Data) -> None:
        self._is_kept, self._pools = _are_kept(table), Pools()
        self.belief = Posterior(fit.model, _labels(table)[self._is_kept])

    def update(self, table: Data, pending: Array) -> None:
        is_kept = np.ones(len(table), dtype=bool)
        is_kept[: len(self._is_kept)] = self._is_kept[: len(table)]
        self.belief.update(_labels(table)[is_kept], pending)

    def log_chance(self, points: Array) -> Array:
        return log_chance(*self._pools.moments(self.belief, points))

    def log_usual(self) -> float:
        """Return the median of `log_chance` where measurements have succeeded."""
        points = self.belief.data.points[self.belief.data.values == 1]
        some = points[:: len(points) // _USUAL_ROWS + 1]
        return float(np.median(self.log_chance(some))) if len(some) else 0.0


def _labels(table: Data) -> Data:
    return Data.of(table.points, table.values[:, -1])


def _are_kept(table: Data) -> Mask:
    """Thin each kind evenly, in a way that changes little as rows are added."""
    is_failure = are_failures(table)
    counts = np.where(is_failure, is_failure.sum(), (~is_failure).sum())
    return np.arange(len(table)) * _GOLDEN % 1.0 < _MOST_OF_A_KIND / counts
