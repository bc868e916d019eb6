"""The best setting, when settings hold only to a tolerance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.arrays import Array
from nextpoint.gp.inverse.descent import descend, hollows
from nextpoint.gp.inverse.limits import Limit
from nextpoint.gp.inverse.surface import Surface
from nextpoint.gp.inverse.work import Work, spanning

_OFFSETS, _CORNERS = 64, 64
_SCOUTS, _SCOUTS_AT_ONCE = 2048, 64
# Scouts are judged by the first few offsets.
_SCOUTED_OFFSETS = 16
_STARTS, _ROUNDS, _DRAWS = 6, 40, 1024
# What a margin's excess over a limit costs, in standard deviations of the output.
_FINE = 100.0


class Judged(NamedTuple):
    """A setting, with draws of the output there, of its average and of its worst case."""

    point: Array
    nominal: Array
    expected: Array
    worst: Array


@dataclass(frozen=True)
class Tolerating:
    """Maximises the output times `goal`.

    Attributes:
        shifted: Takes points (m, d) and offsets (j, `loose`) within ±1 to points (m, j, d).
        loose: The number of inputs that have a tolerance.
        limits: They are to hold all over the tolerance, or else be broken as little as can be.
    """

    surface: Surface
    goal: float
    domain: Domain
    shifted: Callable[[Array, Array], Array]
    loose: int
    limits: Sequence[Limit] = ()

    def solve(self, is_worst_case: bool, rng: np.random.Generator) -> Work[tuple[Judged, Judged]]:
        """Return the best setting under the tolerance, and the best one without it."""
        inside, corners = _offsets(self.loose, rng)
        offsets = np.concatenate([corners, inside]) if is_worst_case else inside
        measured = self.surface.belief.data.points
        best = measured[np.argsort(-self.goal * self.surface.centre(measured))[:_STARTS]]
        scouts = np.concatenate([self.domain.sample(_SCOUTS, rng), self.domain.legalise(best)])
        summary = np.min if is_worst_case else np.mean

        centre, reach = 0 * inside[:1], np.concatenate([corners, inside])
        plain = yield from spanning(0, 0.1, self._search(scouts, centre, centre, summary, rng))
        found = yield from spanning(0.1, 0.95, self._search(scouts, offsets, reach, summary, rng))
        judged = [self.judged(point, inside, corners, rng) for point in (plain[0], *found)]
        merits = [np.mean(each.worst if is_worst_case else each.expected) for each in judged]
        fines = self._fines(np.array([each.point for each in judged]), reach)
        return judged[int(np.argmax(self.goal * np.array(merits) - fines))], judged[0]

    def judged(
        self, point: Array, inside: Array, corners: Array, rng: np.random.Generator
    ) -> Judged:
        """The draws are joint: averaging the variances would overstate that of the average."""
        offsets = np.concatenate([0 * inside[:1], inside, corners])
        draws = self.surface.draw(self.shifted(point[None], offsets)[0], _DRAWS, rng)
        worst = self.goal * np.min(self.goal * draws, axis=1)
        return Judged(point, draws[:, 0], draws[:, 1 : len(inside) + 1].mean(axis=1), worst)

    @cached_property
    def _spread(self) -> float:
        return float(self.surface.belief.data.values.std()) or 1.0

    def _fines(self, points: Array, reach: Array) -> Array | float:
        excesses = (each.excess(self.shifted(points, reach)).max(axis=1) for each in self.limits)
        return _FINE * self._spread * sum(excesses, 0.0)

    def _search(
        self,
        scouts: Array,
        offsets: Array,
        reach: Array,
        summary: Callable[..., Array],
        rng: np.random.Generator,
    ) -> Work[Array]:
        """Return local optima over `offsets` that keep the limits over `reach`, the best first."""

        def cost(points: Array, count: int | None = None) -> Array:
            values = self.surface.centre(self.shifted(points, offsets[:count]))
            return self._fines(points, reach[:count]) - summary(self.goal * values, axis=1)

        costs = np.empty(len(scouts))
        for start in range(0, len(scouts), _SCOUTS_AT_ONCE):
            chunk = slice(start, start + _SCOUTS_AT_ONCE)
            costs[chunk] = cost(scouts[chunk], _SCOUTED_OFFSETS)
            yield 0.3 * start / len(scouts)
        starts = scouts[hollows(scouts, costs)[:_STARTS]]
        rounds = _ROUNDS + 4 * min(int(self.domain.ordered.sum()), 50)
        points = yield from spanning(0.3, 1, descend(self.domain, cost, starts, rounds, rng))
        return points[np.argsort(cost(points))]


def _offsets(loose: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return offsets spread through the box in mirrored pairs, and its corners or some of them."""
    # The middles of the strata make each input's own moments all but exact.
    strata = np.floor(qmc.Sobol(loose, rng=rng).random(_OFFSETS // 2) * _OFFSETS / 2) + 0.5
    half = strata / (_OFFSETS / 4) - 1
    signs = np.where(qmc.Sobol(loose, rng=rng).random(16 * _CORNERS) < 0.5, -1.0, 1.0)
    corners = rng.permutation(np.unique(signs, axis=0))[:_CORNERS]
    return np.stack([half, -half], axis=1).reshape(-1, loose), corners
