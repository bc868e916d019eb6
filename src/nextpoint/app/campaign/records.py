"""What is stored of a campaign. Times are seconds since 1970."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Point
from nextpoint.app.campaign.progress import Progress
from nextpoint.app.campaign.stopping import Ending

Status = Literal["running", "waiting", "paused", "finished"]

_SHORTEST_DEFAULT_EXPIRY = 3600.0


@dataclass(slots=True)
class Campaign:
    """A campaign at one revision.

    Attributes:
        version: Counts the edits of the definition.
        revision: Counts all changes to the definition and the measurements.
        rows: The number of measurements stored, which is also the last one's id.
        counted: The number of those that are not excluded.
        suggested: Counts what voids a plan: suggestions made, and reports of a stage's place.
        longest_wait: The longest time from a suggestion to its result.
        is_exhausted: Whether planning found every legal point measured.
    """

    id: int
    name: str
    definition: Definition
    seed: int
    created: float
    version: int
    revision: int
    rows: int
    counted: int
    suggested: int
    longest_wait: float | None
    is_paused: bool
    is_exhausted: bool
    progress: Progress

    @property
    def measurements_left(self) -> float:
        return (self.definition.stop.measurements or float("inf")) - self.counted

    @property
    def seconds_left(self) -> float:
        return (self.definition.stop.seconds or float("inf")) - self.progress.seconds

    @property
    def ending(self) -> Ending | None:
        """What finished it, if it has finished."""
        definition = self.definition
        price = definition.fidelity.costs[-1] if definition.fidelity else 0.0
        endings = definition.stop.endings(definition.outputs, self.counted, self.progress, price)
        for ending in endings:
            return ending
        if self.is_exhausted:
            return Ending("exhausted", "every legal point has been measured")
        return None

    @property
    def reductions(self) -> str:
        """Those in force. An edited one takes over when all arrays have been reduced anew."""
        return self.progress.reductions or self.definition.reductions

    @property
    def standing(self) -> tuple[Status, str | None]:
        """The status, with the reason if it is not running."""
        if ending := self.ending:
            return "finished", ending.reason
        if self.is_paused:
            return "paused", "it was paused by hand"
        return "running", None

    @property
    def expiry(self) -> float:
        """Seconds after which a suggestion that nobody asks for again is given up."""
        if self.definition.expires_after is not None:
            return self.definition.expires_after
        if self.longest_wait is None:
            return float("inf")
        return max(10 * self.longest_wait, _SHORTEST_DEFAULT_EXPIRY)


class Measurement(NamedTuple):
    """One stored result.

    Attributes:
        planned: Where it was meant to be, if the position read back differs.
        posted: The outputs as they were sent.
        derived: Those that were computed from its arrays.
        arrays: The shape of each.
        was_in_reach: Whether its position could be modelled when it came. It then stays in the
            model, however far the bounds are narrowed.
    """

    id: int
    suggestion: int | None
    parameters: Point
    planned: Point | None
    posted: dict[str, float | None]
    derived: dict[str, float | None]
    arrays: dict[str, list[int]]
    std: dict[str, float]
    seconds: float | None
    failed: bool
    excluded: bool
    was_in_reach: bool
    metadata: dict[str, Any]
    time: float

    @property
    def outputs(self) -> dict[str, float | None]:
        return self.posted | self.derived

    @property
    def meant(self) -> Point:
        """Where it was meant to be."""
        return self.parameters | self.planned if self.planned else self.parameters


class State(StrEnum):
    """What became of a suggestion."""

    QUEUED = "queued"
    OPEN = "open"
    MEASURED = "measured"
    RELEASED = "released"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"  # It became illegal, too far to move to, or needless.
    ABANDONED = "abandoned"  # Its results were excluded too many times in a row.


@dataclass(slots=True)
class Suggestion:
    """A point that was handed to an instrument, or is queued for one.

    Attributes:
        instrument: None while it is queued for whichever asks first.
        reason: Why it was chosen.
        model: A summary of the model that chose it, if one did.
        asked: When it was last handed out.
        results: How many results have been posted for it.
        strikes: How many of them were excluded, and may have been so because of the point.
        closed_at_count: The campaign's `counted` when it stopped being open.
    """

    id: int
    instrument: str | None
    parameters: Point
    reason: str
    model: dict[str, Any] | None
    state: State
    created: float
    asked: float
    results: int = 0
    strikes: int = 0
    closed_at_count: int | None = None


class Event(NamedTuple):
    """A change to a campaign. Those with a `who` make up its audit log."""

    id: int
    time: float
    type: str
    who: str | None
    data: dict[str, Any]


class StoredFit(NamedTuple):
    """A trained model.

    Attributes:
        revision: The campaign's when its data was taken.
        seen: The number of rows of that data.
        basis: A fingerprint of those rows, the definition and the release.
    """

    revision: int
    seen: int
    basis: str
    content: bytes


class Lease(NamedTuple):
    """The sole right to do one of a campaign's tasks, for as long as it is renewed."""

    campaign_id: int
    task: str
    holder: str
