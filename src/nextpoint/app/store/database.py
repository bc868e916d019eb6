"""The database, and transactions on it that do not block the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from nextpoint.app.campaign.errors import Unavailable
from nextpoint.app.store.backups import bring_up_to_date
from nextpoint.app.store.errors import CannotOpen, explained
from nextpoint.app.store.home import Home, home_of
from nextpoint.app.store.sqlite import SqliteFile
from nextpoint.app.store.tables import campaigns

__all__ = ["CannotOpen", "Database"]

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4
_ATTEMPTS = 3
_READY_SECONDS = 2.0


class Database:
    """Work may run again after it was rolled back, so it must change nothing but the database."""

    def __init__(self, home: Home | Path, claim: ExitStack | None = None) -> None:
        if isinstance(home, Path):
            home.touch()
            bring_up_to_date(SqliteFile(home), home.parent)
            home = SqliteFile(home)
        self.name, self.is_shared = home.name, home.is_shared
        self._claim = claim or ExitStack()
        self._writers = _Crew(home, home.writers, writing=True)
        self._readers = _Crew(home, _READERS, writing=False)

    @classmethod
    def open(cls, url: str | None, folder: Path) -> "Database":
        """Open PostgreSQL at the URL, or else SQLite in the folder, with today's schema."""
        home = home_of(url, folder)
        with explained(f"use {home.name}", home.error), ExitStack() as claim:
            claim.enter_context(home.claimed())
            bring_up_to_date(home, folder)
            return cls(home, claim.pop_all())

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` in a transaction, and return once that is on disk."""
        return await self._writers.run(lambda connection: work(connection, *args, **kwargs))

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` on one consistent snapshot."""
        return await self._readers.run(lambda connection: work(connection, *args, **kwargs))

    async def is_reachable(self) -> bool:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(_READY_SECONDS):
                await self.read(lambda on: on.scalar(select(campaigns.c.id).limit(1)))
                return True
        return False

    def close(self) -> None:
        self._readers.close()
        self._writers.close()  # The last, so that SQLite folds its log into the file.
        self._claim.close()


class _Crew:
    """Threads that each keep a connection."""

    def __init__(self, home: Home, size: int, *, writing: bool) -> None:
        self._home = home
        self._engine = home.engine(writing=writing, connections=size)
        self._threads = ThreadPoolExecutor(size, "database-" + ("writer" if writing else "reader"))
        self._connections: dict[int, Connection] = {}
        self._last_complaint = ""

    async def run(self, work: Callable[[Connection], T]) -> T:
        try:
            loop = asyncio.get_running_loop()
            result = await loop.run_in_executor(self._threads, self._transact, work)
        except (DBAPIError, self._home.error) as error:
            cause = getattr(error, "orig", error)
            if (problem := self._home.problem(cause)) is None:
                raise
            if isinstance(problem, Unavailable) and str(cause) != self._last_complaint:
                self._last_complaint = str(cause)
                log.error("the database failed: %s", cause)
            raise problem from error
        self._last_complaint = ""
        return result

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for connection in self._connections.values():
            connection.close()
        self._engine.dispose()

    def _transact(self, work: Callable[[Connection], T], attempts: int = _ATTEMPTS) -> T:
        thread, is_committing = threading.get_ident(), False
        if thread not in self._connections:
            self._connections[thread] = self._engine.connect()
        connection = self._connections[thread]
        try:
            with connection.begin():
                result = work(connection)
                if not self._home.is_standing(connection):
                    raise Unavailable("the database gave up the transaction; try again")
                is_committing = True
            return result
        except (DBAPIError, self._home.error) as error:
            # Whatever state the connection is in, the next transaction starts clean.
            del self._connections[thread]
            connection.invalidate()
            connection.close()
            # A commit that got no answer may have happened. Only its client can repeat it safely.
            is_safe = attempts > 1 and not is_committing
            if is_safe and self._home.may_pass(getattr(error, "orig", error)):
                return self._transact(work, attempts - 1)
            raise
