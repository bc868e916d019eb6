"""What the worker tells the server of a training that goes on in rounds."""

from typing import Any, NamedTuple

from nextpoint.app.campaign.jobs import JobState

# The kind of its job.
TRAINING = "training"


class Enrol(NamedTuple):
    """Answered by the id of a new job, or False if a user's cancelling still stands.

    Attributes:
        key: Tells the model from the others of its campaign.
        asked: When a user last asked for a training.
    """

    campaign_id: int
    key: str
    outputs: list[str]
    measurements: int
    asked: float


class Headway(NamedTuple):
    """Answered by whether the job is still wanted."""

    job_id: int
    findings: dict[str, dict[str, Any]]
    state: JobState = "running"
    error: str | None = None
