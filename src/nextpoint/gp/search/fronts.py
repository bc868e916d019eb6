"""What is known of the trade-off between several goals, and a search along it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.analysis.pareto import are_non_dominated
from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.optimisation.proposals import around, with_swaps
from nextpoint.gp.search.climbing import climb
from nextpoint.gp.search.scene import Field, Scene

_CONTENDERS, _PROPOSALS = 256, 256


class Standings(NamedTuple):
    """Points that are measured or pending.

    Attributes:
        merits: For each goal, as the model believes them, in the outputs' units. Shape (n, k).
        is_feasible: All are, if none is.
    """

    points: Array
    merits: Array
    is_feasible: Mask

    @classmethod
    def of(cls, scene: Scene) -> "Standings":
        rows = _contenders(scene)
        points = np.concatenate([scene.data.points[rows], scene.pending])
        if scene.context is not None:
            points = np.where(scene.context.is_observed, scene.context.values, points)
        is_feasible = scene.log_within_limits(points) >= np.log(0.5)
        is_feasible[: len(rows)] &= ~scene.is_broken[rows]
        merits = []
        for goal in scene.goals:
            belief = scene.beliefs[goal.column]
            merits.append(goal.merit(belief.model.warp.inverse(belief.mean(points))))
        return cls(points, np.column_stack(merits), is_feasible | ~is_feasible.any())

    @property
    def is_on_front(self) -> Mask:
        return are_non_dominated(np.where(self.is_feasible[:, None], self.merits, -np.inf))

    def front(self, most: int) -> Array:
        """Return the merits of up to this many points that are spread over the front."""
        merits = self.merits[self.is_on_front]
        if len(merits) <= most:
            return merits
        return merits[spread_subset(merits / (np.ptp(merits, axis=0) + 1e-300), most)]


def along_front(scene: Scene, field: Field) -> Scored:
    """`climb`, with further candidates around the front's points and between them."""
    if not scene.domain.ordered.any():
        return climb(scene, field)
    standings, rng = Standings.of(scene), scene.rng
    ends = rng.choice(standings.points[standings.is_on_front], (2, _PROPOSALS))
    shares = rng.random((_PROPOSALS, 1)) * (rng.random((_PROPOSALS, 1)) < 0.5)
    centres = ends[0] + shares * (ends[1] - ends[0]) * scene.domain.ordered
    centres = with_swaps(centres, scene.far, scene.domain, rng)
    proposals = around(centres, scene.lengths, scene.domain, rng)
    return climb(replace(scene, far=np.concatenate([scene.far, proposals])), field)


def _contenders(scene: Scene) -> Indices:
    """Return the rows with a value. Of very many, those whose readings are nearest the front."""
    readings = np.column_stack([g.merit(scene.read(g.column)) for g in scene.goals])
    left = np.flatnonzero(~np.isnan(readings).all(axis=1))
    if len(left) <= _CONTENDERS:
        return left
    readings = np.where(np.isnan(readings) | scene.is_broken[:, None], -np.inf, readings)
    rows = left[:0]
    while len(rows) < _CONTENDERS // 2:
        is_ahead = are_non_dominated(readings[left])
        rows, left = np.concatenate([rows, left[is_ahead]]), left[~is_ahead]
    return rows
