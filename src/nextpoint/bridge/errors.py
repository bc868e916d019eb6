"""What can go wrong between the server and an instrument."""

from nextpoint.client.errors import NextpointError


class Unreadable(ValueError):
    """Text that is no result, or no point. The message says what would be right."""


class BrokenCommand(Exception):
    """A program fails for reasons that have nothing to do with the points."""


def is_bad_result(error: Exception) -> bool:
    """Whether sending the same result again is pointless."""
    if isinstance(error, NextpointError):
        return error.status in (400, 413, 422)
    return isinstance(error, Unreadable)


def is_passing(error: Exception) -> bool:
    """Whether the server may only be restarting."""
    return isinstance(error, NextpointError) and error.is_passing
