"""Short ways to call a real server with named tokens."""

import itertools
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.api import body, connect

_numbers = itertools.count()


def new_token(http, role, *campaigns):
    wanted = {"name": f"{role}-{next(_numbers)}", "role": role, "campaigns": campaigns or None}
    made = body(http.post("/tokens", json=wanted), 201)
    return SimpleNamespace(url=str(http.base_url), **made)


@contextmanager
def holding(http, role, *campaigns):
    """Yield a client of the same server, which has the token's `name`."""
    token = new_token(http, role, *campaigns)
    with connect(token) as client:
        client.name, client.token = token.name, token.token
        yield client
