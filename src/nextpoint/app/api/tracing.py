"""Each request's id, its time and its line in the log."""

import asyncio
import logging
import re
import secrets
import time

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextpoint.app import logs, metrics
from nextpoint.app.api.problems import problem_response
from nextpoint.app.campaign.errors import Internal, Problem, Unavailable

log = logging.getLogger("nextpoint.requests")

_ID_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[\w.=+/-]{1,100}")
_LEVELS = {4: logging.INFO, 5: logging.WARNING}


class Tracing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        arrived, request_id = time.perf_counter(), _request_id(scope)
        logs.request_id.set(request_id)
        has_answered = False

        async def send_traced(message: Message) -> None:
            nonlocal has_answered
            if message["type"] == "http.response.start":
                has_answered = True
                added = (_ID_HEADER, request_id.encode()), (b"x-content-type-options", b"nosniff")
                await send({**message, "headers": [*message["headers"], *added]})
                _note(scope, message["status"], time.perf_counter() - arrived)
            else:
                await send(message)

        problem: Problem
        try:
            await self._app(scope, receive, send_traced)
            return
        except ClientDisconnect:
            return  # It left before it had sent its body.
        except asyncio.CancelledError:
            # uvicorn would answer 500, after which clients do not try again.
            problem = Unavailable("the server is stopping; try again")
        except Exception:
            log.exception("the request failed")
            problem = Internal(f"the server failed; its log has the cause, under {request_id}")
        if not has_answered:
            await problem_response(Request(scope), problem)(scope, receive, send_traced)


def _request_id(scope: Scope) -> str:
    """A proxy's id is kept, so that one search finds the request in both logs."""
    given = dict(scope["headers"]).get(_ID_HEADER, b"")
    return given.decode() if _USABLE_ID.fullmatch(given) else secrets.token_hex(8)


def _note(scope: Scope, status: int, seconds: float) -> None:
    """Neither headers nor the query go in the log: they can hold a token."""
    route = getattr(scope.get("route"), "name", None) or "none"
    metrics.REQUESTS.labels(route, status).observe(seconds)
    if log.isEnabledFor(level := _LEVELS.get(status // 100, logging.DEBUG)):
        caller = scope["state"].get("caller")
        fields = {
            "status": status,
            "seconds": round(seconds, 6),
            "token": caller and caller.name,
            "client": scope["client"] and scope["client"][0],
            "detail": scope["state"].get("detail"),
        }
        log.log(level, "%s %s", scope["method"], scope["path"][:500], extra={"fields": fields})
