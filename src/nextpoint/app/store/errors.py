"""What can go wrong with a database as a whole."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import SQLAlchemyError


class CannotOpen(Exception):
    """The message is for the user, and holds no password."""


@contextmanager
def explained(attempt: str, *driver_errors: type[Exception]) -> Iterator[None]:
    """Say what was attempted and why it failed, without the statement or its values."""
    expected: tuple[type[Exception], ...] = OSError, SQLAlchemyError, *driver_errors
    try:
        yield
    except expected as error:
        cause = str(getattr(error, "orig", None) or error).partition("\n")[0]
        raise CannotOpen(f"cannot {attempt}: {cause}") from None
