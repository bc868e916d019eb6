"""A global search by differential evolution (Storn and Price 1997), one generation a step."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.spreading import spread
from nextpoint.gp.training.surface import Reader
from nextpoint.gp.training.terrain import Spot, Terrain, highest

_GENERATIONS, _CLIMB_EVERY = 40, 5
_MEMBERS_EACH, _MEMBERS = 8, (24, 96)
_CROSSOVER, _STRIDES = 0.5, (0.5, 1.0)


@dataclass(frozen=True)
class Evolution:
    """A `Method`. The fit so far is no member, or all would crowd round it."""

    best: Spot
    effort: float = 1.0
    generation: int = 0
    members: tuple[Spot, ...] = ()

    @property
    def share(self) -> float:
        return self.generation / ceil(_GENERATIONS * self.effort)

    def step(self, terrain: Terrain, rng: np.random.Generator) -> Self:
        trials = self._trials(terrain, rng)
        tried = list(map(Spot, trials, spread(terrain.height, trials)))
        members = tuple(map(highest, tried, self.members or tried))
        later = replace(self, generation=self.generation + 1, members=members)
        if later.generation % _CLIMB_EVERY and later.share < 1:
            return later
        return replace(later, best=highest(self.best, terrain.climb(highest(*members).position)))

    def findings(self, reader: Reader) -> dict[str, Any]:
        return {"generations": self.generation}

    def _trials(self, terrain: Terrain, rng: np.random.Generator) -> Array:
        size = len(self.best.position)
        count = int(np.clip(_MEMBERS_EACH * size, *_MEMBERS))
        fresh = terrain.scattered(count, rng)
        if not self.members:
            return fresh
        old, order = np.array([each.position for each in self.members]), rng.permutation(count)
        base, plus, minus = (old[np.roll(order, shift)] for shift in range(3))
        mutants = base + rng.uniform(*_STRIDES, (count, 1)) * (plus - minus)
        mutants = np.where(mutants == np.clip(mutants, *terrain.box), mutants, fresh)
        is_crossed = rng.random(old.shape) < _CROSSOVER
        is_crossed[np.arange(count), rng.integers(size, size=count)] = True
        return np.where(is_crossed, mutants, old)
