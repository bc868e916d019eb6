"""Who is calling: a token's holder, a browser that has shown one, or a program on this machine.

A browser sends its cookie, and reaches loopback, for any page that asks it to. So wherever
something stands in for the token, the request must be for this server's name and from its pages.
"""

import asyncio
import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextpoint.app.api.problems import problem_response
from nextpoint.app.campaign.callers import OWNER, Caller
from nextpoint.app.campaign.errors import Forbidden, Problem, Unauthorized, quoted
from nextpoint.app.service.tokens import Keyring, session_of
from nextpoint.client.local import is_loopback

PUBLIC_PATHS = frozenset({"/", "/health", "/docs", "/openapi.json"})
PUBLIC_FOLDER = "/static/"

# A change that is under way when its token is revoked has this long to be answered.
_GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class Access:
    """Without a token, every program on this machine may call.

    Attributes:
        hosts: The names, in lower case, by which browsers may reach the server with a cookie.
        origins: Those of other sites whose pages may call it.
    """

    token: str | None = field(repr=False)
    hosts: frozenset[str] = frozenset()
    origins: tuple[str, ...] = ()

    def check_host(self, headers: Headers) -> None:
        """Any site can point its own name at this machine. It cannot do so with an address."""
        name = _host_name(headers)
        if not (is_loopback(name) or _is_address(name) or name in self.hosts):
            raise Forbidden(
                f"the server does not know itself as {quoted(name)}; add that to NEXTPOINT_HOSTS"
            )


class Gate:
    """Guards all that is not public, so that a new route is closed by default."""

    def __init__(self, app: ASGIApp, access: Access, keyring: Keyring) -> None:
        self._app, self._access, self._keyring = app, access, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope)
        try:
            caller = None if _is_public(scope["path"]) else await self._identify(request)
        except Problem as problem:
            return await problem_response(request, problem)(scope, receive, send)
        request.state.caller = caller
        if caller is None or caller is OWNER:
            return await self._app(scope, receive, send)
        return await self._until_revoked(caller, request, receive, send)

    async def _identify(self, request: Request) -> Caller:
        headers = request.headers
        if self._access.token is None:
            self._check_without_token(headers)
            return OWNER
        if (token := bearer(headers)) is not None:
            if caller := await self._keyring.holder(session_of(token)):
                return caller
            raise Unauthorized(
                "this is not the server's token, nor a named one that is still valid"
            )
        session = request.cookies.get(cookie_name(headers))
        if session and (caller := await self._keyring.holder(session)):
            self._access.check_host(headers)
            _check_cookies_page(headers)
            return caller
        raise Unauthorized(
            'send the header "Authorization: Bearer TOKEN"; `nextpoint token` prints the token'
        )

    def _check_without_token(self, headers: Headers) -> None:
        if not is_loopback(name := _host_name(headers)):
            raise Forbidden(f"without a token, the Host must be localhost, not {quoted(name)}")
        if _is_from_elsewhere(headers) and headers.get("origin") not in self._access.origins:
            raise Forbidden("without a token, requests from other web pages are refused")

    async def _until_revoked(
        self, caller: Caller, request: Request, receive: Receive, send: Send
    ) -> None:
        """An answer that has begun is cut off, so that nobody takes half a download for whole."""
        has_begun, deadline = False, asyncio.timeout(None)

        async def send_noted(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        def end() -> None:
            grace = 0 if request.method == "GET" else _GRACE_SECONDS
            deadline.reschedule(asyncio.get_running_loop().time() + grace)

        try:
            async with deadline:
                with self._keyring.on_revocation(caller, end):
                    await self._app(request.scope, receive, send_noted)
        except TimeoutError:
            if not deadline.expired():
                raise
            if not has_begun:
                refusal = problem_response(request, Unauthorized("the token has been revoked"))
                await refusal(request.scope, receive, send)


def bearer(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def cookie_name(headers: Headers) -> str:
    """Servers on one host share their cookies, whatever their ports."""
    port = re.search(r":([0-9]+)$", headers.get("host", ""))
    return f"nextpoint-{port[1]}" if port else "nextpoint"


def _is_public(path: str) -> bool:
    return path in PUBLIC_PATHS or path.startswith(PUBLIC_FOLDER)


def _check_cookies_page(headers: Headers) -> None:
    """Over plain HTTP, a GET from another port has neither Sec-Fetch-Site nor Origin."""
    page = headers.get("origin") or headers.get("referer", "")
    is_vouched = "sec-fetch-site" in headers or _is_on_host(page, headers)
    if _is_from_elsewhere(headers) or not is_vouched:
        raise Forbidden("the cookie is for the server's own pages; others must send the token")


def _is_from_elsewhere(headers: Headers) -> bool:
    is_foreign = "origin" in headers and not _is_on_host(headers["origin"], headers)
    return is_foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _is_on_host(url: str, headers: Headers) -> bool:
    return url.partition("//")[2].partition("/")[0] == headers.get("host")


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
