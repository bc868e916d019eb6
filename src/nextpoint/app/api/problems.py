"""Every error as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from nextpoint.app.api.roles import caller
from nextpoint.app.campaign.errors import Invalid, NotFound, Problem, UnknownCampaign, unknown
from nextpoint.app.campaign.schema import explain

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}


class ProblemBody(BaseModel):
    """An error. Branch on `type`; `detail` is for people."""

    type: str
    title: str
    status: int
    detail: str
    instance: str


def problem_response(request: Request, problem: Problem) -> Response:
    headers = _HEADERS.get(problem.status)
    return _response(request, problem.status, problem.kind, str(problem), headers)


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    async def ours(request: Request, problem: Problem) -> Response:
        return problem_response(request, problem)

    @app.exception_handler(UnknownCampaign)
    async def unknown_campaign(request: Request, error: UnknownCampaign) -> Response:
        reached = [name for name in error.known if caller(request).reaches(name)]
        hinted = unknown("campaign", error.name, reached, "there are no campaigns yet")
        return problem_response(request, NotFound(hinted))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return problem_response(request, Invalid(explain(error.errors())))

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        kind = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
        detail = f"there is no {request.method} {request.scope['path']}; /docs lists the routes"
        return _response(request, error.status_code, kind, detail, error.headers)


def _response(
    request: Request, status: int, kind: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    request.state.detail = detail[:500]  # For the log.
    body = ProblemBody(
        type=f"urn:nextpoint:{kind}",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        instance=request.scope.get("raw_path", b"").decode("latin-1"),
    )
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)
