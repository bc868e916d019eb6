"""A probit classifier for use on its own, such as to learn where measurements fail."""

from functools import partial

import numpy as np
from scipy.special import log_ndtr

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.data import Data
from nextpoint.gp.noise.labels import Labels
from nextpoint.gp.noise.sites import learn_sites
from nextpoint.gp.priors import Normal
from nextpoint.gp.training.fitting import Fit, refit
from nextpoint.gp.training.selection import Family, select

_LENGTH = 0.3
# Labels say little of either, and regions of failure mostly have sharp borders.
_LENGTH_SPREAD, _SIGNAL = 0.7, Normal(2.0, 1.0)
_FEW_ROWS, _FOLLOWING_EVALUATIONS = 128, 5


def train_classifier(axes: Indices, data: Data, previous: Fit | None, quick: bool = False) -> Fit:
    """Fit values of 0 and 1. A belief of the result can be updated with further labels."""
    return learn_sites(Labels(), partial(_train, axes), data, previous, quick)


def log_chance(mean: Array, variance: Array) -> Array:
    """Return the log probability of a 1, given the moments of a classifier's belief."""
    return log_ndtr(mean / np.sqrt(1 + variance))


def _train(axes: Indices, data: Data, previous: Fit | None, quick: bool) -> Fit:
    if previous is not None and len(data) <= _FEW_ROWS:
        return refit(previous, data, tolerance=0.05, evaluations=_FOLLOWING_EVALUATIONS)
    length = _LENGTH * np.sqrt(axes.max() + 1)
    family = Family(axes, ("matern52",), length, Normal(np.log(length), _LENGTH_SPREAD), _SIGNAL)
    return select(family, data, [Labels().warp(data.values)], previous, quick=True)
