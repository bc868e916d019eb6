"""Letting one server at a time do a campaign's heavy work. A lone server needs no leave."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from sqlalchemy import Connection

from nextpoint.app.campaign.errors import Problem
from nextpoint.app.campaign.records import Lease
from nextpoint.app.store import leases
from nextpoint.app.store.database import Database

# So long may the work of a server that has died lie idle.
_TERM_SECONDS = 8.0


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: set[Lease] = set()

    async def take(self, lease: Lease) -> bool:
        if not self._database.is_shared:
            return True
        if is_ours := await self._database.write(leases.take, lease, _TERM_SECONDS):
            self._held.add(lease)
        return is_ours

    def is_taken(self, connection: Connection, campaign_id: int, task: str) -> bool:
        return self._database.is_shared and leases.is_taken(connection, campaign_id, task)

    def is_held(self, connection: Connection, lease: Lease) -> bool:
        return not self._database.is_shared or leases.is_held(connection, lease)

    async def release(self, lease: Lease) -> None:
        if lease in self._held:
            self._held.remove(lease)
            with suppress(Problem):  # It runs out by itself.
                await self._database.write(leases.release, lease)

    @asynccontextmanager
    async def holding(self, campaign_id: int, task: str, pause: float = 0.5) -> AsyncIterator[None]:
        """Wait for a lease, asking again after each pause, and hold it."""
        lease = Lease(campaign_id, task, uuid4().hex)
        while not await self.take(lease):
            await asyncio.sleep(pause)
        try:
            yield
        finally:
            await self.release(lease)

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(_TERM_SECONDS / 4)
            if holders := [lease.holder for lease in self._held]:
                with suppress(Problem):
                    await self._database.write(leases.renew, holders, _TERM_SECONDS)
