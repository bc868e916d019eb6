"""A method is a choice of parts."""

from collections.abc import Callable
from dataclasses import dataclass, field

from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.search.batches import Batch
from nextpoint.gp.search.climbing import climb
from nextpoint.gp.search.scene import Field, Scene, Score
from nextpoint.gp.search.weights import caution

# Takes a field of weighted gains, and returns scored points from all over the scene's domain.
Climb = Callable[[Scene, Field], Scored]


@dataclass(frozen=True)
class Method:
    """The next point has the most score × weight ÷ cost. Every part can be pickled.

    Attributes:
        score: None leaves all scoring to the goal's own strategy, whose gains are then weighted.
        focus: Narrows the scene that all other parts see.
        defers: Whether the goal's own strategy chooses while that leads to feasible points.
    """

    score: Score | None
    weight: Score = caution
    cost: Score | None = None
    batch: Batch = field(default_factory=Batch)
    search: Climb = climb
    defers: bool = False
    focus: Callable[[Scene], Scene] | None = None

    @property
    def consults(self) -> bool:
        return self.defers or self.score is None
