"""Routes to watch and cancel HGDL, a global search or MCMC."""

from datetime import datetime
from typing import Any

from fastapi import Request, Response

from nextpoint.app.api.answers import Answer
from nextpoint.app.api.requests import Name, backend, campaign_router
from nextpoint.app.campaign.jobs import Job, JobState
from nextpoint.app.service import trainings

router = campaign_router("models")


class TrainingBody(Answer):
    id: int
    state: JobState
    """`interrupted` if an edit, a later training or the end of its worker came first."""
    progress: float
    """From 0 to 1."""
    created: datetime
    outputs: list[str]
    measurements: int
    findings: dict[str, dict[str, Any]]
    """So far, for each output, as in `notes.training` of `GET model`."""
    error: str | None


class TrainingList(Answer):
    trainings: list[TrainingBody]


@router.get("/{name}/trainings", response_model=TrainingList)
async def list_trainings(request: Request, name: Name) -> Response:
    """List the runs of `model.training` that are kept, the latest first."""
    return _sent(await trainings.listed(backend(request), name))


@router.delete("/{name}/trainings", response_model=TrainingList)
async def cancel_trainings(request: Request, name: Name) -> Response:
    """Cancel those that are running, and list them. The best hyperparameters so far stay."""
    return _sent(await trainings.cancel(backend(request), name))


def _sent(jobs: list[Job]) -> Response:
    entries = [vars(job) | job.request | {"findings": job.result} for job in jobs]
    return TrainingList.of({"trainings": entries}).sent()
