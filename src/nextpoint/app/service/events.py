"""Following a campaign's changes. Listeners read the database, so none can hold up a writer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from sqlalchemy import Connection

from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.records import Campaign, Event
from nextpoint.app.service.backend import Backend
from nextpoint.app.store import campaigns, events, measurements

_PAGE = 200
_MOST_ROWS_SHOWN = 100
_QUIET_SECONDS = 15.0
# A listener lets an instrument have its answer first, and takes a burst of events at once.
_DELAY_SECONDS = 0.05


async def audit(backend: Backend, campaign: Campaign, after: int, limit: int) -> list[Event]:
    return await backend.database.read(events.page, campaign.id, after, limit, audited=True)


async def starting_point(backend: Backend, campaign: Campaign, after: int | None) -> int:
    """Return the id to follow from: the one given, or else the latest."""
    last = await backend.database.read(events.last_id, campaign.id)
    if after is not None and after > last:
        raise Invalid(f"the campaign has no event {after}; its latest is {last}")
    return last if after is None else after


async def follow(
    backend: Backend, campaign: Campaign, after: int
) -> AsyncIterator[tuple[str, list[Event]]]:
    """Yield the campaign's present name, and the events after an id or none when all is quiet."""
    while not backend.is_closing:
        name = campaign.name
        change = backend.next_change(name)
        campaign, page = await backend.database.read(_page, campaign.id, after)
        yield campaign.name, page
        after = page[-1].id if page else after
        if len(page) < _PAGE and campaign.name == name:
            with suppress(TimeoutError):
                await asyncio.wait_for(change.wait(), _QUIET_SECONDS)
            await asyncio.sleep(_DELAY_SECONDS)


def _page(connection: Connection, campaign_id: int, after: int) -> tuple[Campaign, list[Event]]:
    campaign = campaigns.with_id(connection, campaign_id)
    page = events.page(connection, campaign_id, after, _PAGE)
    for event in page:
        if event.type == "measured":
            before = event.data["from_id"] - 1
            if (count := event.data["to_id"] - before) <= _MOST_ROWS_SHOWN:
                event.data["measurements"] = measurements.page(
                    connection, campaign_id, before, count
                )
    return campaign, page
