"""Routes that give a browser its cookie, say whose it is, and take it away."""

from fastapi import Request, Response

from nextpoint.app.api.access import Access, bearer, cookie_name
from nextpoint.app.api.requests import strict_router
from nextpoint.app.api.roles import caller, needs
from nextpoint.app.api.tokens import TokenBody
from nextpoint.app.service.tokens import session_of

router = strict_router("/session", "dashboard")

_COOKIE_SECONDS = 30 * 86_400


@router.post("", status_code=204)
@needs("viewer", checks_campaigns=True)
async def sign_in(request: Request, response: Response) -> None:
    """Set a cookie that stands in for the token, on the server's own pages only."""
    access: Access = request.app.state.access
    if access.token is None or (token := bearer(request.headers)) is None:
        return
    access.check_host(request.headers)
    response.set_cookie(
        cookie_name(request.headers),
        session_of(token),
        max_age=_COOKIE_SECONDS,
        path=None,  # The browser then keeps it to the folder that a proxy serves this under.
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
        httponly=True,
        samesite="strict",
    )


@router.get("")
@needs("viewer", checks_campaigns=True)
async def get_session(request: Request) -> TokenBody:
    """Show the name, the role and the campaigns of the token that calls."""
    return TokenBody.of(caller(request))


@router.delete("", status_code=204)
@needs("viewer", checks_campaigns=True)
async def sign_out(request: Request, response: Response) -> None:
    """Remove this browser's cookie."""
    response.set_cookie(cookie_name(request.headers), max_age=0, path=None)
