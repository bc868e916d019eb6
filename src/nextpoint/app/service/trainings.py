"""Watching and cancelling the trainings that go on in rounds, on whichever replica they run."""

from functools import partial

from nextpoint.app.campaign.jobs import Job
from nextpoint.app.service.backend import Backend
from nextpoint.app.store import rounds


async def listed(backend: Backend, name: str) -> list[Job]:
    return await backend.database.read(rounds.listed, name)


async def cancel(backend: Backend, name: str) -> list[Job]:
    """The worker learns of it when it next reports its progress."""
    return await backend.write(name, partial(rounds.cancel, name=name))
