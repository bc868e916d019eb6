"""What a choice makes of the points that are still being measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from nextpoint.gp.search.scene import Scene, Score


class Rota(NamedTuple):
    """The roles that earlier points were chosen for. One that is not known is empty.

    Attributes:
        size: How many points will be under way once this request is answered.
        running: For each that is under way now.
        past: For each row of the data.
    """

    size: int = 1
    running: Sequence[str] = ()
    past: Sequence[str] = ()


class Role(NamedTuple):
    """What one point is chosen for.

    Attributes:
        name: What its suggestion's reason adds, if anything.
        is_weighted: Whether the method's weight applies.
    """

    score: Score
    name: str = ""
    is_weighted: bool = True


@dataclass(frozen=True)
class Batch:
    """Pending points count as measured at their predicted mean (Ginsbourger et al. 2010).

    Attributes:
        hallucinates: Whether the beliefs count them so.
        counts_pending: As in `Scene`.
        has_roles: Whether it needs a `Rota`.
    """

    hallucinates: ClassVar[bool] = True
    counts_pending: ClassVar[bool] = True
    has_roles: ClassVar[bool] = False

    def role(self, scene: Scene, score: Score, rota: Rota) -> Role:
        return Role(score)


@dataclass(frozen=True)
class Jointly(Batch):
    """The score itself draws the outcomes of the pending points."""

    hallucinates = False
    counts_pending = False
