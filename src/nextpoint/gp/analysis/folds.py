"""Splitting measurements, to train on some and to score on the others."""

from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array, Mask


class Fold(NamedTuple):
    is_taught: Mask
    is_tested: Mask


def shuffled_folds(points: Array, count: int, rng: np.random.Generator) -> list[Fold]:
    """Test each measurement once. Replicates stay together, or they would give each other away."""
    places = np.unique(points, axis=0, return_inverse=True)[1]
    shares = (rng.permutation(places.max() + 1) % count)[places]
    return _usable([Fold(shares != fold, shares == fold) for fold in range(count)])


def forward_folds(times: Array, count: int) -> list[Fold]:
    """Cut the later half into stretches, and test each on a model of all that came before it."""
    starts = np.quantile(times, np.linspace(0.5, 1.0, count + 1)[:-1], method="higher")
    stretches = np.searchsorted(starts, times, side="right")
    return _usable([Fold(stretches <= fold, stretches == fold + 1) for fold in range(count)])


def _usable(folds: list[Fold]) -> list[Fold]:
    return [fold for fold in folds if fold.is_taught.any() and fold.is_tested.any()]
