"""What each caller may do. A route that declares nothing is safe."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from fastapi import Request

from nextpoint.app.campaign.callers import Caller, Role

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_OF_ONE_CAMPAIGN = "/campaigns/{name}"


class Need(NamedTuple):
    role: Role
    checks_campaigns: bool = False


_declared: dict[Callable[..., Any], Need] = {}


def needs(role: Role, *, checks_campaigns: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Declare a route's least role. Otherwise a GET needs viewer, and the rest need owner.

    Args:
        checks_campaigns: The route lies outside /campaigns/{name}, and keeps its caller to the
            campaigns that it reaches. Without this, it refuses tokens that are limited to some.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        _declared[endpoint] = Need(role, checks_campaigns)
        return endpoint

    return declare


def need_of(endpoint: Any, methods: Collection[str]) -> Need:
    return _declared.get(endpoint) or Need("viewer" if set(methods) == {"GET"} else "owner")


def caller(request: Request) -> Caller:
    return request.state.caller


async def authorise(request: Request) -> None:
    """Run before every route."""
    calling: Caller | None = request.state.caller
    if calling is None:
        return  # The gate has found the route to be public.
    route = request.scope["route"]
    need = need_of(route.endpoint, route.methods)
    calling.require_role(need.role)
    if route.path.startswith(_OF_ONE_CAMPAIGN):
        calling.require_campaign(request.path_params["name"])
    elif calling.campaigns is not None and not need.checks_campaigns:
        raise calling.refusal("this route needs one that is not limited")
