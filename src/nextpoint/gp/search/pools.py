"""Making it cheap to ask a belief about the same many points again."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.pool import Pool

_MANY_POINTS = 512
_MOST_ENTRIES = 16_000_000


class Pools:
    """Keeps a `Pool` of the last large set of points that each exact belief was asked about."""

    def __init__(self) -> None:
        self._pools: dict[Posterior, Pool] = {}

    def moments(self, belief: Belief, points: Array) -> tuple[Array, Array]:
        is_worth_it = len(points) >= _MANY_POINTS and len(points) * len(belief.data) < _MOST_ENTRIES
        if not is_worth_it or type(belief) is not Posterior:
            return belief.moments(points)
        pool = self._pools.get(belief)
        if pool is None or not np.array_equal(pool.points, points):
            pool = self._pools[belief] = Pool(belief, points)
        pool.follow()
        return pool.mean, pool.variance

    def keep(self, beliefs: list[Belief]) -> None:
        self._pools = {belief: pool for belief, pool in self._pools.items() if belief in beliefs}
