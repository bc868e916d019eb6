"""Batches in three parts: to acquire, to explore, and to learn what is feasible.

These are pBO-2GP-3B (Tran et al. 2019) and its asynchronous form aphBO-2GP-3B (Tran et al. 2022).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil

import numpy as np
from scipy.special import softmax

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation
from nextpoint.gp.search.batches import Batch, Role, Rota
from nextpoint.gp.search.scene import Field, Scene, Score
from nextpoint.gp.search.scores.uncertainty import variance

ACQUISITION, EXPLORATION, CLASSIFICATION = "acquisition", "exploration", "classification"


@dataclass(frozen=True)
class ThreeParts(Batch):
    """A batch is filled part by part."""

    counts_pending = False
    has_roles = True

    def role(self, scene: Scene, score: Score, rota: Rota) -> Role:
        acquiring, exploring = quotas(rota.size)
        if len(rota.running) < acquiring:
            return Role(score, ACQUISITION)
        return _learning(scene, len(rota.running) < acquiring + exploring)


@dataclass(frozen=True)
class Asynchronous(ThreeParts):
    """A free worker joins the first part that is short of its quota.

    Attributes:
        portfolio: The scores that GP-Hedge draws from, if not the method's own.
    """

    portfolio: Mapping[str, Score] = field(default_factory=dict)

    def role(self, scene: Scene, score: Score, rota: Rota) -> Role:
        acquiring, exploring = quotas(rota.size)
        if sum(role.startswith(ACQUISITION) for role in rota.running) >= acquiring:
            return _learning(scene, rota.running.count(EXPLORATION) < exploring)
        if not self.portfolio:
            return Role(score, ACQUISITION)
        roles = [Role(each, f"{ACQUISITION} by {name}") for name, each in self.portfolio.items()]
        merits = np.where(scene.is_broken, np.nan, scene.readings)
        earlier = np.fmax.accumulate(np.concatenate([[-np.inf], merits[:-1]]))
        records = [
            role for role, is_new in zip(rota.past, merits > earlier, strict=False) if is_new
        ]
        wins = np.array([records.count(role.name) for role in roles])
        proposals = sum(role.startswith(ACQUISITION) for role in (*rota.past, *rota.running))
        return roles[scene.rng.choice(len(roles), p=hedge(wins, proposals))]


def quotas(size: int) -> tuple[int, int]:
    """Return the sizes of the first two parts, of three that are as 3 : 2 : 1."""
    return ceil(size / 2), ceil(size // 2 * 2 / 3)


def hedge(wins: Array, proposals: float) -> Array:
    """Return the chance of drawing each score (Hoffman et al. 2011)."""
    return softmax(np.sqrt(8 * np.log(len(wins)) / max(proposals, 1)) * wins)


def _learning(scene: Scene, is_exploring: bool) -> Role:
    """While nothing has failed and nothing is limited, there is nothing to classify."""
    if is_exploring or not (scene.odds or scene.limits):
        return Role(variance, EXPLORATION, is_weighted=False)
    return Role(_doubt, CLASSIFICATION, is_weighted=False)


def _doubt(scene: Scene) -> Field:
    """The variance of the classifier or, with no failures, those of the limited outputs."""
    limited = [scene.beliefs[limit.column] for limit in scene.limits]
    beliefs = [scene.odds] if scene.odds else limited
    return lambda x: 2 * np.log(deviation(np.sum([each.moments(x)[1] for each in beliefs], axis=0)))
