"""A weighted sum of scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from nextpoint.gp.search.scene import Field, Scene, Score

_NEAR = 64


def mixed(scene: Scene, parts: Sequence[tuple[Score, float]]) -> Field:
    """Scores have different units, so each counts as a share of its own best feasible gain."""
    probes = np.concatenate([scene.near(_NEAR), scene.far])
    chances = scene.log_feasible(probes)
    fields = [score(scene) for score, _ in parts]
    tops = [np.max(field(probes) + chances, initial=-1e300) for field in fields]
    shifts = np.log([weight for _, weight in parts]) - tops
    return lambda points: logsumexp([each(points) for each in fields] + shifts[:, None], axis=0)
