"""Where a search may go."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.stats import qmc

from nextpoint.gp.arrays import Array, Indices, Mask


class Domain(Protocol):
    """The legal points, within the unit cube. A category takes a 0/1 column for each level."""

    @property
    def axes(self) -> Indices:
        """The parameter that each column belongs to, shape (d,)."""

    @property
    def ordered(self) -> Mask:
        """The columns along which a small move makes sense, shape (d,).

        These are the numbers, stepped or not. A list of candidates has none.
        """

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Return up to `count` distinct legal points, spread evenly and in no special order."""

    def legalise(self, points: Array) -> Array:
        """Return a legal point close to each of these. Those with none are dropped."""


@dataclass(frozen=True)
class Part:
    """The base of a `Domain` that lies within another."""

    whole: Domain

    @property
    def axes(self) -> Indices:
        return self.whole.axes

    @property
    def ordered(self) -> Mask:
        return self.whole.ordered


class Cube:
    """The whole unit cube."""

    def __init__(self, dimensions: int) -> None:
        self.axes = np.arange(dimensions)
        self.ordered = np.ones(dimensions, dtype=bool)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        sobol = qmc.Sobol(len(self.axes), rng=rng)
        return sobol.random_base2(int(np.ceil(np.log2(count))))[:count]

    def legalise(self, points: Array) -> Array:
        return np.clip(points, 0.0, 1.0)
