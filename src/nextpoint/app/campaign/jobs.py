"""Work that runs in the background."""

from dataclasses import dataclass
from typing import Any, Literal

JobState = Literal["running", "done", "failed", "cancelled", "interrupted"]


@dataclass
class Job:
    """A list of jobs leaves out their requests and results.

    Attributes:
        token: The name of the one that started it.
        runner: The server process that does it, and that last showed life at `touched`.
    """

    id: int
    kind: str
    token: str | None
    runner: str
    state: JobState
    progress: float
    created: float
    touched: float
    error: str | None
    request: Any = None
    result: Any = None
