"""Hybrid global, deflated local optimisation, for distinct optima (Noack and Funke 2017)."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, Self

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.spreading import spread, width
from nextpoint.gp.training.surface import Reader
from nextpoint.gp.training.terrain import Spot, Terrain, highest
from nextpoint.gp.training.walkers import Optimum, walk

_WALKERS = 32
# A walker sets out from the highest of this many places.
_AUDITIONS = 6
_PARENTS, _REPORTED = 4, 10
_Z95 = 1.96


@dataclass(frozen=True)
class Hgdl:
    """A `Method`.

    Attributes:
        optima: The highest first.
    """

    best: Spot
    effort: float = 1.0
    walked: int = 0
    optima: tuple[Optimum, ...] = ()

    @property
    def share(self) -> float:
        return self.walked / self._walkers

    def step(self, terrain: Terrain, rng: np.random.Generator) -> Self:
        """Send out as many walkers as can run at once."""
        numbers = range(self.walked, min(self.walked + width(), self._walkers))
        starts = [self._starts(number, terrain, rng) for number in numbers]
        best, optima = self.best, list(self.optima)
        for spot, found in spread(partial(_set_out, terrain, self.optima), starts):
            best = highest(best, spot)
            if found and not any(each.covers(found.position) for each in optima):
                optima.append(found)
        optima.sort(key=lambda each: -each.value)
        return replace(self, best=best, walked=numbers.stop, optima=tuple(optima))

    def findings(self, reader: Reader) -> dict[str, Any]:
        listed = [
            {
                "behind": self.best.value - each.value,
                "values": reader.values(each.position),
                "intervals": reader.intervals(*each.position + np.outer([-_Z95, _Z95], each.stds)),
                "loose": reader.loose(each.stds),
                "held": reader.names(each.is_held),
                "least_curvature": each.least_curvature,
            }
            for each in self.optima[:_REPORTED]
        ]
        return {"walkers": self.walked, "found": len(self.optima), "optima": listed}

    @property
    def _walkers(self) -> int:
        return ceil(_WALKERS * self.effort)

    def _starts(self, number: int, terrain: Terrain, rng: np.random.Generator) -> Array:
        """The first examines the fit so far. Then random places alternate with recombined ones."""
        if number == 0:
            return self.best.position[None]
        fresh = terrain.scattered(_AUDITIONS, rng)
        if number % 2:
            return fresh
        good = np.array([self.best.position, *(each.position for each in self.optima[:_PARENTS])])
        mother, father = good[rng.integers(len(good), size=2)]
        size = len(mother)
        is_fresh = (rng.random(size) < 0.2) | (np.arange(size) == number // 2 % size)
        return np.where(is_fresh, fresh, np.where(rng.random(size) < 0.5, mother, father))


def _set_out(
    terrain: Terrain, known: tuple[Optimum, ...], starts: Array
) -> tuple[Spot, Optimum | None]:
    """The slopes of a known optimum are high, but lead nowhere new."""

    def promise(start: Array) -> tuple[bool, float]:
        is_apart = all(np.abs(start - each.position).max() > 1 for each in known)
        return is_apart, terrain.height(start)

    return walk(terrain, known, max(starts, key=promise))
