"""The database, and transactions on it that do not block the event loop."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, select

from nextpoint.app.campaign.errors import Unavailable
from nextpoint.app.store.backups import bring_up_to_date
from nextpoint.app.store.crews import Crew, LoneWriter
from nextpoint.app.store.errors import CannotOpen, explained
from nextpoint.app.store.home import Home, home_of
from nextpoint.app.store.tables import campaigns

__all__ = ["CannotOpen", "Database", "Stages", "at_once"]

P = ParamSpec("P")
T = TypeVar("T")

Stages = Generator[None, None, T]

_READERS = 4
_WRITERS = 8
_READY_SECONDS = 2.0


class Database:
    """Work may run again after it was rolled back, so it must change nothing but the database."""

    def __init__(self, home: Home, claim: ExitStack) -> None:
        self.name, self.is_shared = home.name, home.is_shared
        self._claim = claim
        self._writers = Crew(home, _WRITERS, writing=True) if home.is_shared else LoneWriter(home)
        self._readers = Crew(home, _READERS, writing=False)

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

    async def write_in_stages(self, work: Callable[[Connection], Stages[T]]) -> T:
        """Run long work, which yields wherever others may have their turn.

        With a lone writer each stage is committed, so only the last may change what others see.
        """
        if self.is_shared:
            return await self.write(lambda connection: at_once(work(connection)))
        begun: dict[Connection, Stages[T]] = {}

        def advance(connection: Connection) -> list[T]:
            if not begun:
                begun[connection] = work(connection)
            if connection not in begun:
                raise Unavailable("the database failed meanwhile; try again")
            try:
                next(begun[connection])
            except StopIteration as end:
                return [end.value]
            return []

        while not (results := await self.write(advance)):
            pass
        return results[0]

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


def at_once(stages: Stages[T]) -> T:
    try:
        while True:
            next(stages)
    except StopIteration as end:
        return end.value
