"""Waking those who wait for a campaign to change, whichever server changed it."""

import asyncio
from contextlib import suppress
from weakref import WeakValueDictionary

from nextpoint.app.campaign.errors import Problem
from nextpoint.app.store import events
from nextpoint.app.store.database import Database

# One query for all that are followed. Unlike a notification, it cannot be missed, and it does not
# make every commit queue for one lock.
_POLL_SECONDS = 0.1


class Signals:
    def __init__(self) -> None:
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def next_change(self, name: str) -> asyncio.Event:
        return self._changes.setdefault(name, asyncio.Event())

    def announce(self, name: str) -> None:
        if event := self._changes.pop(name, None):
            event.set()

    def announce_all(self) -> None:
        for name in list(self._changes):
            self.announce(name)

    async def watch_others(self, database: Database) -> None:
        """Announce what other servers change."""
        seen: dict[str, tuple[int, int] | None] = {}
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            names = list(self._changes)
            with suppress(Problem):
                latest = await database.read(events.latest, names) if names else {}
                for name in names:
                    if name not in seen or seen[name] != latest.get(name):
                        self.announce(name)
                seen = {name: latest.get(name) for name in names}
