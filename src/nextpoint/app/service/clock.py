"""Reading a campaign's clock: the parameter that tells the time since its first measurement."""

import time
from datetime import datetime

from sqlalchemy import Connection

from nextpoint.app.campaign.parameters import Point
from nextpoint.app.campaign.records import Campaign
from nextpoint.app.store import measurements

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}


class Clock:
    """It goes by the first row's time and reading, so a copy of a campaign keeps its time."""

    def __init__(self, connection: Connection, campaign: Campaign) -> None:
        self._clocks, self._now = campaign.definition.clocks, round(time.time(), 6)
        has_started = self._clocks and campaign.rows
        first = measurements.page(connection, campaign.id, 0, 1) if has_started else []
        self._first = (first[0].time, first[0].parameters) if first else None

    def stamped(self, point: Point, stated: datetime | None = None) -> Point:
        """Give a point the clock's reading, at a stated time or now, unless it has one."""
        for clock in self._clocks:
            when = stated.timestamp() if stated else self._now
            started, first = self._first = self._first or (when, point)
            if point.get(clock.name) is None:
                offset = first.get(clock.name)
                offset = offset if isinstance(offset, int | float) else 0.0
                return point | {clock.name: offset + (when - started) / _SECONDS[str(clock.clock)]}
        return point
