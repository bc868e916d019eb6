"""A GP for each combination of discrete values, blended with its neighbours' (Tran et al. 2019).

All have the hyperparameters of the campaign's model, since most have too few rows to train on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from nextpoint.gp.acquisition.improvement import log_h
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.search.aims import LEAST_VARIANCE, deviation
from nextpoint.gp.search.scene import Field, Scene


class Choice(NamedTuple):
    """A discrete parameter: its columns, and a row of them for each value, in order."""

    columns: Indices
    values: Array

    def ranks(self, points: Array) -> Indices:
        return cdist(points[:, self.columns], self.values).argmin(axis=1)


def blended(means: Array, variances: Array, is_near: Array) -> tuple[Array, Array]:
    """Return the moments of a mixture of the components along axis 0. The first is the own."""
    stds = np.sqrt(variances)
    apart = variances + (means - means[0]) ** 2 + (stds - stds[0]) ** 2
    weights = is_near / (apart + LEAST_VARIANCE)
    weights /= weights.sum(axis=0)
    mean = (weights * means).sum(axis=0)
    return mean, (weights * (variances + (means - mean) ** 2)).sum(axis=0)


class Mixture:
    """Neighbours differ by one step of one parameter. Any two categories are one step apart."""

    def __init__(self, belief: Belief, choices: Sequence[Choice], pending: Array) -> None:
        self._model, self._choices = belief.model, choices
        measured, waiting = self._ranks(belief.data.points), self._ranks(pending)
        self._combinations = np.unique(np.concatenate([measured, waiting]), axis=0)
        self._parts = [
            Posterior(
                belief.model,
                belief.data[(measured == each).all(axis=1)],
                pending[(waiting == each).all(axis=1)],
            )
            for each in self._combinations
        ]

    def moments(self, points: Array) -> tuple[Array, Array]:
        model, ranks = self._model, self._ranks(points)
        longest = [1 if len(choice.columns) > 1 else 2 for choice in self._choices]
        means, variances, is_near = np.zeros((3, 1 + len(self._parts), len(points)))
        means[0], is_near[0] = model.prior_mean(points), 1.0
        variances[0] = model.signal * model.kernel.diagonal(points)
        for slot, (own, part) in enumerate(zip(self._combinations, self._parts, strict=True), 1):
            steps = np.minimum(np.abs(ranks - own), longest).sum(axis=1)
            rows = np.flatnonzero(steps <= 1)
            moved, slots = points[rows], slot * steps[rows]
            for choice, rank in zip(self._choices, own, strict=True):
                moved[:, choice.columns] = choice.values[rank]
            means[slots, rows], variances[slots, rows] = part.moments(moved)
            is_near[slots, rows] = 1.0
        return blended(means, variances, is_near)

    def _ranks(self, points: Array) -> Indices:
        return np.column_stack([choice.ranks(points) for choice in self._choices])


def improvement(scene: Scene, choices: Sequence[Choice]) -> Field:
    """Expected improvement under the mixture's moments."""
    mixture = Mixture(scene.belief, choices, scene.blind)

    def field(points: Array) -> Array:
        mean, variance = mixture.moments(points)
        std = deviation(variance)
        return log_h((mean - scene.best) / std) + np.log(std)

    return field
