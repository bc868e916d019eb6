"""The distinct settings at which outputs meet their targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.inverse.descent import descend, hollows, improved, moved
from nextpoint.gp.inverse.limits import Limit
from nextpoint.gp.inverse.surface import Surface
from nextpoint.gp.inverse.work import Work, spanning

_SCOUTS, _STARTS, _ROUNDS = 4096, 128, 16
_WALKERS, _WALK, _SAME_SHAPE = 32, 64, 8
_DIFFERENCE = 1e-4
_STRIDES = np.array([1.0, 0.3, 2.0])[:, None]
_LONGEST_STEP, _FREE_STEP = 0.25, 0.1


class Solution(NamedTuple):
    """A connected set of points that meet all targets, or the closest point if none does.

    Attributes:
        point: The member with the least expected misfit.
        misfit: The largest miss there, in tolerances.
        chance: That the true outputs there meet their targets and limits.
        cloud: Points around the set that the model's own uncertainty cannot rule out.
    """

    point: Array
    misfit: float
    chance: float
    cloud: Array


@dataclass(frozen=True)
class Matching:
    """`is_numeric` marks the columns that are no category's. A match also keeps to `limits`."""

    surfaces: Sequence[Surface]
    targets: Array
    tolerances: Array
    domain: Domain
    is_numeric: Mask
    limits: Sequence[Limit] = ()

    def solve(self, most: int, rng: np.random.Generator) -> Work[tuple[list[Solution], int]]:
        """Return the best solutions, and how many were found."""
        scouts = self.domain.sample(_SCOUTS, rng)
        costs = self._cost(scouts)
        # The best alone would crowd into the widest basin.
        starts = np.union1d(hollows(scouts, costs)[:_STARTS], np.argsort(costs)[:_STARTS])
        search = descend(self.domain, self._cost, scouts[starts], _ROUNDS, rng, self._newton)
        points = np.unique((yield from spanning(0.05, 0.6, search)), axis=0)
        is_match = self._meets(points)
        points = points[is_match] if is_match.any() else points[[self._cost(points).argmin()]]

        risks = self._cost(points) + np.sum(self._doubts(points) ** 2, axis=1)
        for limit in self.limits:
            risks -= 2 * np.log(limit.chance(points) + 1e-300)
        points = points[np.argsort(risks)]
        labels = self._parts(points)
        leaders = np.sort(np.unique(labels, return_index=True)[1])
        solutions: list[Solution] = []
        for row in leaders[:most]:
            yield 0.7 + 0.3 * len(solutions) / len(leaders[:most])
            cloud = self._walk(points[labels == labels[row]], rng)
            misfit = float(np.abs(self._misses(points[row])).max())
            solutions.append(Solution(points[row], misfit, self._chance(points[row]), cloud))
        return solutions, len(leaders) if is_match.any() else 0

    def _misses(self, points: Array) -> Array:
        """In tolerances. Shape (..., d) gives (..., targets and limits)."""
        aims = zip(self.surfaces, self.targets, self.tolerances, strict=True)
        misses = [(each.centre(points) - target) / tolerance for each, target, tolerance in aims]
        return np.stack([*misses, *(limit.misses(points) for limit in self.limits)], axis=-1)

    def _doubts(self, points: Array) -> Array:
        """The model's standard deviations, in tolerances. Limits are given no slack for doubt."""
        stds = np.column_stack([each.predict(points).std for each in self.surfaces])
        return np.pad(stds / self.tolerances, [(0, 0), (0, len(self.limits))])

    def _cost(self, points: Array) -> Array:
        return np.sum(self._misses(points) ** 2, axis=-1)

    def _meets(self, points: Array, slack: Array | float = 1.0) -> Mask:
        return np.logical_and.reduce(np.abs(self._misses(points)) <= slack, axis=-1)

    def _chance(self, point: Array) -> float:
        ends = self.targets - self.tolerances, self.targets + self.tolerances
        each = zip(self.surfaces, *ends, strict=True)
        chances = [surface.chance_between(low, high, point[None]) for surface, low, high in each]
        return float(np.prod([*chances, *(limit.chance(point[None]) for limit in self.limits)]))

    def _slopes(self, points: Array, misses: Array) -> Array:
        """Return the Jacobians of the misses, shape (m, outputs, d)."""
        slopes = np.zeros((*misses.shape, points.shape[1]))
        for column in np.flatnonzero(self.domain.ordered):
            probes = points.copy()
            probes[:, column] += _DIFFERENCE
            slopes[:, :, column] = (self._misses(probes) - misses) / _DIFFERENCE
        return slopes

    def _newton(self, points: Array) -> Array:
        """Offer Gauss-Newton steps of several lengths, shape (m, strides, d)."""
        misses = self._misses(points)
        slopes = self._slopes(points, misses)
        steps = _cancelling(slopes, misses, 1e-2)
        is_blocked = ((points <= 0) & (steps < 0)) | ((points >= 1) & (steps > 0))
        steps = _cancelling(slopes * ~is_blocked[:, None, :], misses, 1e-2)
        steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True) / _LONGEST_STEP, 1)
        return steps[:, None, :] * _STRIDES

    def _parts(self, points: Array) -> Indices:
        """Label the points, by cutting the links of their spanning tree that cross a gap."""
        # The tree's routine takes a tiny distance for no link, and adding one changes no tree.
        first, second = minimum_spanning_tree(cdist(points, points) + 1).nonzero()
        is_alike = (points[first] == points[second])[:, ~self.is_numeric].all(axis=1)
        first, second = first[is_alike], second[is_alike]
        is_joined = self._are_joined(points[first], points[second]) if len(first) else first > 0
        links = np.ones(is_joined.sum()), (first[is_joined], second[is_joined])
        return connected_components(coo_array(links, (len(points),) * 2), directed=False)[1]

    def _are_joined(self, a: Array, b: Array) -> Mask:
        """Whether there are matches all along the way. It may bend, as a valley does."""
        lengths, is_joined = np.linalg.norm(b - a, axis=1), np.ones(len(a), dtype=bool)
        for share in (0.25, 0.5, 0.75):
            straight = moved(self.domain, a + share * (b - a), np.zeros(a.shape))
            bent, costs = straight.copy(), self._cost(straight)
            for _ in range(4):
                improved(self.domain, self._cost, bent, costs, self._newton(bent))
            is_close = np.linalg.norm(bent - straight, axis=1) < 0.3 * lengths
            is_joined &= self._meets(straight) | (is_close & self._meets(bent))
        return is_joined

    def _walk(self, members: Array, rng: np.random.Generator) -> Array:
        """Wander as far as the model cannot rule out a match, in steps shaped like the valley."""
        points, visited = members[rng.integers(len(members), size=_WALKERS)], [members]
        slack = np.hypot(1, 2 * self._doubts(points))
        for turn in range(_WALK if self.domain.ordered.any() else 0):
            if not turn % _SAME_SHAPE:
                slopes = self._slopes(points, self._misses(points)) / slack[:, :, None]
            moves = _FREE_STEP * rng.standard_normal(points.shape)
            misses = np.einsum("mkd,md->mk", slopes, moves) + rng.normal(0, 0.7, slack.shape)
            trials = moved(self.domain, points, moves + _cancelling(slopes, misses, _FREE_STEP**-2))
            there = np.hypot(1, 2 * self._doubts(trials))
            # The test halfway keeps a walker from jumping to another solution.
            is_open = self._meets((points + trials) / 2, np.maximum(slack, there))
            is_taken = (is_open & self._meets(trials, there))[:, None]
            points, slack = np.where(is_taken, trials, points), np.where(is_taken, there, slack)
            visited.append(points)
        return np.concatenate(visited)


def _cancelling(slopes: Array, misses: Array, damping: float) -> Array:
    """Return the steps that minimise ‖misses + slopes · step‖² + damping ‖step‖²."""
    gram = slopes @ slopes.transpose(0, 2, 1)
    ridge = damping + 1e-12 * np.trace(gram, axis1=1, axis2=2)[:, None, None]
    pulls = np.linalg.solve(gram + ridge * np.eye(misses.shape[1]), misses[:, :, None])
    return -(pulls * slopes).sum(axis=1)
