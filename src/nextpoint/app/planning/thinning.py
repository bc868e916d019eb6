"""Choosing the rows to work with, where they are too many for an exact model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nextpoint.app.campaign import limits
from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.acquisition.strategy import Chooser, Guide, Scored
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.methods import DENSE_ROWS
from nextpoint.gp.mapping import Mapping
from nextpoint.gp.optimisation import Maximising
from nextpoint.gp.search.strategy import Search

# Spreading a subset takes O(rows × subset), so it starts from this many random rows for each.
_SPREAD_FROM = 8
# With the rows that come before the next training, these stay few enough to be exact.
_GUIDING_ROWS = 5 * DENSE_ROWS // 6


def modelled_rows(guide: Guide, data: Data, seed: int, *, keeps_best: bool) -> Indices | None:
    """Return the rows to train on and predict from, or None for all."""
    if len(data) <= limits.MODELLED_ROWS or _takes_all_rows(guide):
        return None
    return _thinned(data, limits.MODELLED_ROWS, seed, keeps_best)


def guided(
    guide: Guide, make: Callable[[Data], Chooser], data: Data, seed: int, *, keeps_best: bool
) -> Chooser:
    """Make a chooser, and show it only some of the rows if it needs an exact model of them."""
    if rows_per_guide(guide, len(data)) == 1:
        return make(data)
    subset = _thinned(data, _GUIDING_ROWS, seed, keeps_best)
    return _OnSubset(make(data[subset]), subset, len(data))


def rows_per_guide(guide: Guide, rows: int) -> float:
    """How many of these modelled rows there are for each that the chooser sees."""
    return 1.0 if rows <= DENSE_ROWS or isinstance(guide, Mapping) else rows / _GUIDING_ROWS


def unwrapped(chooser: Chooser) -> Chooser:
    """Return the chooser itself, if `guided` has put it on a subset."""
    return chooser.inner if isinstance(chooser, _OnSubset) else chooser


def shown_rows(chooser: Chooser, count: int) -> Indices | slice:
    """Which of this many modelled rows a chooser sees."""
    if not isinstance(chooser, _OnSubset):
        return slice(None)
    return np.concatenate([chooser.subset, np.arange(chooser.seen, count)])


@dataclass(frozen=True)
class _OnSubset:
    """Shows a chooser a subset of the first `seen` rows, and all that came after them."""

    inner: Chooser
    subset: Indices
    seen: int

    @property
    def belief(self) -> Belief:
        return self.inner.belief

    def update(self, data: Data, pending: Array) -> None:
        self.inner.update(data[shown_rows(self, len(data))], pending)

    def anticipate(self, rng: np.random.Generator) -> None:
        self.inner.anticipate(rng)

    def candidates(self, rng: np.random.Generator) -> Scored:
        return self.inner.candidates(rng)

    def is_surprised(self) -> bool:
        return self.inner.is_surprised()


def _takes_all_rows(guide: Guide) -> bool:
    if isinstance(guide, Search):
        return all(_takes_all_rows(member.strategy) for member in guide.members)
    return isinstance(guide, Mapping | Maximising) and guide.knowledge.takes_all_rows


def _thinned(data: Data, size: int, seed: int, keeps_best: bool) -> Indices:
    """Spread the rows evenly. A search also keeps the best of its first output."""
    leading = data.values[:, 0] if data.is_table else data.values
    best = np.argsort(-leading)[: size // 10 * keeps_best]
    others = np.delete(np.arange(len(data)), best)
    others = np.random.default_rng(seed).permutation(others)[: _SPREAD_FROM * size]
    spread = spread_subset(data.points[others], size - len(best))
    return np.sort(np.concatenate([best, others[spread]]))
