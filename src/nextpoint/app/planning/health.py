"""What has gone wrong with one version of a campaign's models, and what last worked."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from nextpoint.app.planning.recipe import Trained

log = logging.getLogger(__name__)

_LONGEST_CAUSE = 300


@dataclass
class Health:
    """It outlives planners, which are built anew after a failure.

    Attributes:
        tell: Takes a subject with its warning, or None when that is over, from any thread.
        are_workers_dying: They may be dying of a model.
        proven: The latest training of each recipe that has chosen a point.
    """

    campaign_id: int
    version: int
    tell: Callable[[str, str | None], object]
    are_workers_dying: Callable[[], bool]
    has_hung: bool = False
    proven: dict[str, Trained] = field(default_factory=dict)
    _warnings: dict[str, str] = field(default_factory=dict)
    _recalled: set[str] = field(default_factory=set)

    @property
    def is_wary(self) -> bool:
        """Whether to train in other processes only, where a hang or a crash can be borne."""
        return self.has_hung or self.are_workers_dying()

    def recall(self, subjects: Iterable[str]) -> None:
        """Take over the warnings that stand in the database, to lift them in time."""
        self._recalled = set(subjects)

    def is_troubled(self, subject: str) -> bool:
        return subject in self._warnings or subject in self._recalled

    def fail(self, subject: str, error: Exception) -> None:
        self.warn(subject, f"failed ({cause(error)})", error)

    def warn(self, subject: str, trouble: str, error: Exception | None = None) -> None:
        if self._warnings.get(subject) != trouble:
            self._warnings[subject] = trouble
            log.error("campaign %d: %s %s", self.campaign_id, subject, trouble, exc_info=error)
            serving = "; the last good model goes on serving" if self.proven else ""
            self.tell(subject, f"{subject} {trouble}{serving}")

    def recover(self, subject: str) -> None:
        if self.is_troubled(subject):
            self._warnings.pop(subject, None)
            self._recalled.discard(subject)
            self.tell(subject, None)


def cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]
