"""Changing a campaign as it runs."""

import asyncio
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.edits import earlier_values
from nextpoint.app.campaign.errors import Conflict, Invalid, quoted
from nextpoint.app.campaign.records import Campaign, State
from nextpoint.app.service import journal, reducing
from nextpoint.app.service.backend import Backend
from nextpoint.app.service.campaigns import get, queue_start, revised
from nextpoint.app.store import campaigns, events, measurements, suggestions

# An edit of these alone leaves the estimates of the maps' errors standing.
_NOT_OF_THE_MAP = {"name", "stop", "expires_after", "validity", "recheck_after", "start"}


class Edit(NamedTuple):
    """Top-level fields to replace, where None resets one, and a pause or its end."""

    fields: dict[str, Any]
    earlier: dict[str, Any]
    status: Literal["paused", "running"] | None
    who: str


async def edit(backend: Backend, name: str, change: Edit) -> Campaign:
    edited = None
    while edited is None:
        before = await get(backend, name)
        definition = before.definition
        if change.fields:
            definition = await asyncio.to_thread(revised, definition, change.fields)
        edited = await backend.database.write(_apply, before, definition, change)
    backend.announce(name)
    if edited.version != before.version:
        reducing.catch_up(backend, edited)
        backend.prepare(edited.name)
    return edited


def _apply(
    connection: Connection, before: Campaign, definition: Definition, change: Edit
) -> Campaign | None:
    """Return None if another edit has come since `before` was read."""
    campaign = campaigns.with_id(connection, before.id)
    if campaign.version != before.version:
        return None
    if change.status is not None and campaign.is_paused != (change.status == "paused"):
        campaign.is_paused = not campaign.is_paused
        kind = "paused" if campaign.is_paused else "resumed"
        events.add(connection, campaign.id, kind, {}, change.who)
    if definition.text != campaign.definition.text:
        _redefine(connection, campaign, definition, change)
    elif not change.earlier.keys() <= definition.axes.by_name.keys():
        raise Invalid("earlier: it gives values for new parameters, and this edit adds none")
    journal.save(connection, campaign)
    return campaign


def _redefine(connection: Connection, campaign: Campaign, new: Definition, change: Edit) -> None:
    old = campaign.definition
    if new.name != campaign.name and campaigns.find(connection, new.name):
        raise Conflict(f"the name {quoted(new.name)} is taken by another campaign")
    differences = _differences(old, new)
    events.add(connection, campaign.id, "edited", differences, change.who)
    added = earlier_values(old, new, change.earlier, has_data=bool(campaign.rows))
    steered = {name: value for name, value in added.items() if name not in new.observed}
    if added:
        measurements.add_parameters(connection, campaign, added)
        made = suggestions.page(connection, campaign.id, 0, None, None)
        for suggestion in made:
            suggestion.parameters |= steered
        suggestions.save(connection, made)
    _review_suggestions(connection, campaign, new)
    campaign.is_exhausted = False
    campaign.progress.troubles.clear()
    if new.seed is not None:
        campaign.seed = new.seed
    if differences.keys() - _NOT_OF_THE_MAP:
        campaign.progress.estimates.clear()
    for instrument, station in campaign.progress.stations.items():
        position = new.controls.remains_of(station.position | steered)
        campaign.progress.stations[instrument] = station._replace(position=position)
    is_behind = campaign.progress.arrays and campaign.reductions != new.reductions
    campaign.progress.reductions = campaign.reductions if is_behind else None
    campaigns.redefine(connection, campaign, new)
    journal.find_best(connection, campaign)
    if "start" in differences:
        queue_start(connection, campaign, change.who)


def _review_suggestions(connection: Connection, campaign: Campaign, new: Definition) -> None:
    """Withdraw those that are outdated, and put the others' values in today's order."""
    kept, outdated = [], []
    for suggestion in suggestions.live(connection, campaign.id, campaign.counted):
        if suggestion.state in (State.OPEN, State.QUEUED):
            is_old_start = suggestion.reason == "start" and new.start != campaign.definition.start
            if is_old_start or not new.space.holds(suggestion.parameters):
                outdated.append(suggestion)
            else:
                suggestion.parameters = new.controls.remains_of(suggestion.parameters)
                kept.append(suggestion)
    suggestions.save(connection, kept)
    journal.close(connection, campaign, outdated, State.WITHDRAWN)


def _differences(old: Definition, new: Definition) -> dict[str, dict[str, Any]]:
    """Each changed field, before and after. A list of candidates shows as its length."""
    before, after = (each.model_dump(mode="json", exclude_defaults=True) for each in (old, new))

    def shown(field: str, value: Any) -> Any:
        return len(value) if field == "candidates" and value else value

    return {
        field: {"from": shown(field, before.get(field)), "to": shown(field, after.get(field))}
        for field in Definition.model_fields
        if before.get(field) != after.get(field)
    }
