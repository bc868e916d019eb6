"""Choosing for a group: its outputs take turns, as they would if they were modelled apart."""

from dataclasses import dataclass, field

import numpy as np

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.acquisition.strategy import Chooser, Scored
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief

_CANDIDATES = 512


@dataclass
class Turns:
    """Only the chooser whose turn it is catches up, so a step costs as much as with one output."""

    choosers: dict[int, Chooser]
    turns: tuple[int, ...]
    data: Data
    pending: Array = field(init=False)

    def __post_init__(self) -> None:
        self.pending = self.data.points[:0]

    @property
    def belief(self) -> Belief:
        return self.choosers[self._column].belief

    def update(self, data: Data, pending: Array) -> None:
        self.data, self.pending = data, pending
        self.choosers[self._column].update(data.column(self._column), pending)

    def anticipate(self, rng: np.random.Generator) -> None:
        self.choosers[self._column].anticipate(rng)

    def candidates(self, rng: np.random.Generator) -> Scored:
        return self.choosers[self._column].candidates(rng)

    def is_surprised(self) -> bool:
        return any(chooser.is_surprised() for chooser in self.choosers.values())

    @property
    def _column(self) -> int:
        # The planner gives a group every other turn, or every fourth. A ratio that is not
        # rational keeps those from always falling to the same output.
        phase = (len(self.data) + len(self.pending)) * (np.sqrt(2) - 1) % 1
        return self.turns[int(phase * len(self.turns))]


@dataclass(frozen=True)
class Spreader:
    """For an output that has no two different values yet: measures where it is least known."""

    belief: Belief
    domain: Domain

    def update(self, data: Data, pending: Array) -> None:
        self.belief.update(data, pending)

    def anticipate(self, rng: np.random.Generator) -> None:
        """There are too few values for that to be worth it."""

    def candidates(self, rng: np.random.Generator) -> Scored:
        points = self.domain.sample(_CANDIDATES, rng)
        return Scored(points, np.log(self.belief.moments(points)[1] + 1e-300))

    def is_surprised(self) -> bool:
        return len(np.unique(self.belief.data.values)) > 1
