"""Choosing the rows to model, where they are too many for all to be."""

import numpy as np

from nextpoint.app.campaign import limits
from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.arrays import Indices
from nextpoint.gp.data import Data

# Spreading a subset takes O(rows × subset), so it starts from this many random rows at most.
_MOST_ROWS_TO_SPREAD = 8 * limits.MODELLED_ROWS


def thinned(data: Data, seed: int, *, keeps_best: bool) -> Indices | None:
    """Too many rows are thinned evenly. A search also keeps the best of its first output."""
    if len(data) <= limits.MODELLED_ROWS:
        return None
    leading = data.values[:, 0] if data.is_table else data.values
    best = np.argsort(-leading)[: limits.MODELLED_ROWS // 10 * keeps_best]
    others = np.setdiff1d(np.arange(len(data)), best)
    others = np.random.default_rng(seed).permutation(others)[:_MOST_ROWS_TO_SPREAD]
    spread = spread_subset(data.points[others], limits.MODELLED_ROWS - len(best))
    return np.sort(np.concatenate([best, others[spread]]))
