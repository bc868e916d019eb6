"""Trust regions: a box round the best point, which grows with success (Eriksson et al. 2019)."""

from dataclasses import dataclass, replace

import numpy as np

from nextpoint.gp.acquisition.domain import Part
from nextpoint.gp.arrays import Array
from nextpoint.gp.optimisation.proposals import with_swaps
from nextpoint.gp.optimisation.vicinity import step_sizes
from nextpoint.gp.search.scene import Scene

_FIRST_SIDE, _LONGEST_SIDE, _SHORTEST_SIDE = 0.8, 1.6, 2.0**-7
_SUCCESSES, _FEWEST_FAILURES = 3, 4
# On the warped scale.
_LEAST_GAIN = 1e-3
_CANDIDATES, _MOVED_AXES = 512, 20


def replayed(merits: Array, dimensions: int, start: int) -> tuple[float, int]:
    """Return the side after these measurements, and the row at which the search last began.

    Failures count point by point, so that a batch of q needs a q-th as many rounds.

    Args:
        start: The number of rows that are spread out at first, and after each restart.
    """
    side, first, best, run = _FIRST_SIDE, 0, -np.inf, 0
    for row, merit in enumerate(merits.tolist()):
        if row >= first + start:
            run = max(run, 0) + 1 if merit > best + _LEAST_GAIN else min(run, 0) - 1
        best = max(best, merit)
        if run == _SUCCESSES:
            side, run = min(2 * side, _LONGEST_SIDE), 0
        elif run == -max(_FEWEST_FAILURES, dimensions):
            side, run = side / 2, 0
        if side < _SHORTEST_SIDE:
            side, first, best = _FIRST_SIDE, row + 1, -np.inf
    return side, first


def trust_region(start: int, scene: Scene) -> Scene:
    """With its first argument, a method's `focus`. Rows are judged by the model, not by luck."""
    ordered, points = scene.domain.ordered, scene.data.points
    is_good = ~np.isnan(scene.readings) & ~scene.is_broken
    merits = np.where(is_good, scene.merit(scene.belief.mean(points)), -np.inf)
    side, first = replayed(merits, int(ordered.sum()), start)
    if not ordered.any() or not is_good.any():
        return scene
    if first and (len(points) < first + start or not is_good[first:].any()):
        centre = scene.rng.choice(scene.far)
    else:
        centre = points[first + np.argmax(merits[first:])]
    lengths = scene.belief.model.kernel.lengths
    reach = side / 2 * lengths / np.exp(np.log(lengths[ordered]).mean())
    box = Box(scene.domain, centre, np.maximum(reach, step_sizes(scene.domain)), scene.far)
    far = box.sample(_CANDIDATES, scene.rng)
    return replace(scene, domain=box, far=far) if len(far) else scene


@dataclass(frozen=True)
class Box(Part):
    """A `Domain`: the legal points within reach of a centre. `donors` lend other categories."""

    centre: Array
    reach: Array
    donors: Array

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """In many dimensions, each point moves along only some."""
        centres = with_swaps(np.tile(self.centre, (count, 1)), self.donors, self.whole, rng)
        is_moved = self.ordered & (rng.random(centres.shape) * self.ordered.sum() < _MOVED_AXES)
        low, high = self._ends
        return self.legalise(np.where(is_moved, rng.uniform(low, high, centres.shape), centres))

    def legalise(self, points: Array) -> Array:
        return self.whole.legalise(np.where(self.ordered, np.clip(points, *self._ends), points))

    @property
    def _ends(self) -> Array:
        return np.clip([self.centre - self.reach, self.centre + self.reach], 0.0, 1.0)
