"""What differs between SQLite and PostgreSQL."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection, Engine

from nextpoint.app.campaign.errors import Problem
from nextpoint.app.store.sqlite import SqliteFile


class Home(Protocol):
    """Where the data lives.

    Attributes:
        name: For messages. It holds no password.
        is_shared: Whether other servers may be using it.
        error: The base of its driver's errors.
    """

    name: str
    is_shared: bool
    error: type[Exception]

    def claimed(self) -> AbstractContextManager[None]:
        """Make it ready for a server, or raise `CannotOpen`."""

    def engine(self, *, writing: bool, connections: int) -> Engine: ...

    def migrating(self, connection: Connection) -> AbstractContextManager[None]:
        """A transaction that may change the schema."""

    def skip_ids(self, connection: Connection, table: str, last: int) -> None:
        """Have a table's next id follow this one."""

    def is_standing(self, connection: Connection) -> bool:
        """Say whether no error has ended the transaction. Committing it would then do nothing."""

    def may_pass(self, error: Exception) -> bool:
        """Say whether a transaction that this error ended is worth running again at once."""

    def problem(self, error: Exception) -> Problem | None:
        """Return what to tell a client of a driver's error, or None if the fault is ours."""


def home_of(url: str | None, folder: Path) -> Home:
    if url is None:
        return SqliteFile(folder / "nextpoint.db")
    from nextpoint.app.store.postgres import Postgres

    return Postgres(url)
