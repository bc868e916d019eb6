"""Routes for inverse problems and uncertainty."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response

from nextpoint.app.api.answers import Answer
from nextpoint.app.api.openapi import reference, takes
from nextpoint.app.api.requests import (
    IdempotencyKey,
    Name,
    RowId,
    backend,
    bare,
    campaign_router,
    parse_json,
)
from nextpoint.app.api.roles import caller, needs
from nextpoint.app.api.study_results import Result
from nextpoint.app.campaign import studies as kinds
from nextpoint.app.campaign.jobs import JobState
from nextpoint.app.campaign.schema import validated
from nextpoint.app.service import jobs, studies

router = campaign_router("studies")

Wait = Annotated[bool, Query(description="Answer once the study has ended.")]


class StudyEntry(Answer):
    id: int
    kind: str
    state: JobState
    """`interrupted` if its server stopped first."""
    progress: float
    """From 0 to 1."""
    created: datetime
    error: str | None
    """Why it failed, or was interrupted."""


class StudyBody(StudyEntry):
    request: dict[str, Any]
    result: Result | None


class StudyList(Answer):
    studies: list[StudyEntry]


def _offer(kind: type[kinds.Study]) -> None:
    @needs("viewer")
    async def start(
        request: Request, name: Name, wait: Wait = False, idempotency_key: IdempotencyKey = None
    ) -> Response:
        study = await parse_json(request, partial(validated, kind))
        key, token = bare(idempotency_key), caller(request).name
        job = await studies.start(backend(request), name, study, key, token)
        if wait:
            job = await jobs.get(backend(request), name, job.id, wait=True)
        place = request.url_for("get_study", name=name, study_id=job.id).path
        return StudyBody.of(job).sent(202 if job.state == "running" else 200, {"Location": place})

    router.post(
        f"/{{name}}/studies/{kind.kind}",
        name=f"start_{kind.kind}",
        description=kind.__doc__,
        response_model=StudyBody,
        responses={202: {"model": StudyBody, "description": "It runs; `Location` shows it."}},
        openapi_extra=takes(reference(kind)),
    )(start)


for _kind in (
    kinds.MatchStudy,
    kinds.ToleranceStudy,
    kinds.InversionStudy,
    kinds.PropagationStudy,
    kinds.SobolStudy,
):
    _offer(_kind)


@router.get("/{name}/studies", response_model=StudyList)
async def list_studies(request: Request, name: Name) -> Response:
    """List the studies that are kept, the latest first."""
    return StudyList.of({"studies": await jobs.listed(backend(request), name)}).sent()


@router.get("/{name}/studies/{study_id}", response_model=StudyBody)
async def get_study(request: Request, name: Name, study_id: RowId, wait: Wait = False) -> Response:
    """Show a study's progress, and its result once it is done."""
    return StudyBody.of(await jobs.get(backend(request), name, study_id, wait=wait)).sent()


@router.delete("/{name}/studies/{study_id}", response_model=StudyBody)
@needs("viewer")
async def cancel_study(request: Request, name: Name, study_id: RowId) -> Response:
    """Cancel a study that is running. Only an owner may cancel another token's."""
    job = await jobs.cancel(backend(request), name, study_id, caller(request))
    return StudyBody.of(job).sent()
