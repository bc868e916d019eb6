"""Suggestions."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import starmap

from sqlalchemy import Connection, bindparam, select, union_all

from nextpoint.app.campaign.records import State, Suggestion
from nextpoint.app.store.prepared import Prepared
from nextpoint.app.store.tables import suggestions

_c = suggestions.c
_NAMES = [field.name for field in fields(Suggestion)]
_CHANGING = (
    "instrument",
    "parameters",
    "state",
    "created",
    "asked",
    "results",
    "strikes",
    "closed_at_count",
)
_OF_CAMPAIGN = select(*_c[*_NAMES]).where(_c.campaign_id == bindparam("campaign"))
_BY_ID = Prepared(_OF_CAMPAIGN.where(_c.id == bindparam("id")))
_OPEN = Prepared(_OF_CAMPAIGN.where(_c.state == State.OPEN).order_by(_c.id))
_LIVE = Prepared(
    union_all(
        *(
            _OF_CAMPAIGN.where(_c.state == each)
            for each in (State.QUEUED, State.OPEN, State.REJECTED)
        ),
        _OF_CAMPAIGN.where(_c.state == State.ABANDONED, _c.closed_at_count > bindparam("count")),
    )
)
_INSERT = Prepared(suggestions.insert(), ["campaign_id", *_NAMES[1:]])
_UPDATE = Prepared(suggestions.update().where(_c.id == bindparam("key")), _CHANGING)


def find(connection: Connection, campaign_id: int, suggestion_id: int) -> Suggestion | None:
    rows = _BY_ID.rows(connection, campaign=campaign_id, id=suggestion_id)
    return Suggestion(*rows[0]) if rows else None


def open_ones(connection: Connection, campaign_id: int) -> list[Suggestion]:
    return list(starmap(Suggestion, _OPEN.rows(connection, campaign=campaign_id)))


def live(connection: Connection, campaign_id: int, after: int) -> list[Suggestion]:
    """Return those queued, open, rejected, or abandoned after this count, the oldest first."""
    rows = _LIVE.rows(connection, campaign=campaign_id, count=after)
    return sorted(starmap(Suggestion, rows), key=lambda each: (each.created, each.id))


def page(
    connection: Connection, campaign_id: int, after: int, limit: int | None, state: State | None
) -> list[Suggestion]:
    query = _OF_CAMPAIGN.where(_c.id > after).order_by(_c.id).limit(limit)
    query = query if state is None else query.where(_c.state == state)
    return list(starmap(Suggestion, connection.execute(query, {"campaign": campaign_id})))


def insert(connection: Connection, campaign_id: int, suggestion: Suggestion) -> Suggestion:
    """Store a suggestion, and give it its id."""
    values = {name: getattr(suggestion, name) for name in _NAMES[1:]}
    suggestion.id = _INSERT.insert(connection, values | {"campaign_id": campaign_id})
    return suggestion


def save(connection: Connection, changed: Iterable[Suggestion]) -> None:
    rows = [{"key": s.id} | {name: getattr(s, name) for name in _CHANGING} for s in changed]
    _UPDATE.run_each(connection, rows)
