"""What can go wrong with a request. Each message is a sentence for the user."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import ClassVar


class Problem(Exception):
    """`status` and `kind` become those of the HTTP answer."""

    status: ClassVar[int]
    kind: ClassVar[str]


class Malformed(Problem):
    status, kind = 400, "malformed"


class Unauthorized(Problem):
    status, kind = 401, "unauthorized"


class Forbidden(Problem):
    status, kind = 403, "forbidden"


class NotFound(Problem):
    status, kind = 404, "not-found"


class UnknownCampaign(NotFound):
    """A hint names other campaigns, so it is added only where the caller's reach is known."""

    def __init__(self, name: str, known: Sequence[str]) -> None:
        super().__init__(f"unknown campaign {quoted(name)}")
        self.name, self.known = name, known


class Conflict(Problem):
    status, kind = 409, "conflict"


class TooLarge(Problem):
    status, kind = 413, "too-large"


class Invalid(Problem, ValueError):
    """A ValueError too, so that pydantic adds the field's place when a validator raises it."""

    status, kind = 422, "invalid"


class TooMany(Problem):
    status, kind = 429, "too-many"


class Internal(Problem):
    status, kind = 500, "internal"


class Unavailable(Problem):
    status, kind = 503, "unavailable"


@contextmanager
def at(place: str) -> Iterator[None]:
    """Add the place of the input at fault to an error."""
    try:
        yield
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from None
    except RecursionError:
        raise Invalid(f"{place}: it is nested too deeply") from None


def quoted(value: object) -> str:
    """Show a user's value in a message: as JSON, and cut short."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else text[:77] + "..."


def unknown(
    what: str, name: str, known: Iterable[str], otherwise: str = "none is accepted here"
) -> str:
    """Say that a name is unknown, and what would be right."""
    folded = {option.casefold(): option for option in known}
    if close := get_close_matches(name[:200].strip().casefold(), folded, n=1):
        hint = f"did you mean {quoted(folded[close[0]])}?"
    elif folded:
        options = [quoted(option) for option in folded.values()]
        hint = "choose from " + ", ".join(options[:12] + ["..."] * (len(options) > 12))
    else:
        hint = otherwise
    return f"unknown {what} {quoted(name)}; {hint}"
