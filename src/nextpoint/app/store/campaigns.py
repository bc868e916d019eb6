"""Campaigns and their definitions.

Where several transactions can write at once, one that finds a campaign holds it to its end.
"""

from dataclasses import fields
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import Connection, bindparam, select

from nextpoint.app.campaign.definition import Definition, stored_definition
from nextpoint.app.campaign.errors import NotFound, UnknownCampaign
from nextpoint.app.campaign.progress import Progress
from nextpoint.app.campaign.records import Campaign
from nextpoint.app.campaign.results import fingerprint
from nextpoint.app.store.prepared import Prepared
from nextpoint.app.store.tables import campaigns, definitions

_STORED = [field.name for field in fields(Campaign) if field.name != "definition"]
_CHANGING = [name for name in _STORED if name not in ("id", "name", "created")]

_ALL = select(campaigns.c.definition_digest, *campaigns.c[*_STORED])
_ONE = {
    (key, locks): Prepared(query.where(campaigns.c[key] == bindparam("value")))
    for key in ("id", "name")
    for locks, query in ((False, _ALL), (True, _ALL.with_for_update()))
}
_UPDATE = campaigns.update().where(campaigns.c.id == bindparam("key"))
_SAVE = Prepared(_UPDATE, _CHANGING)


def find(connection: Connection, name: str) -> Campaign | None:
    return _one(connection, "name", name)


def named(connection: Connection, name: str) -> Campaign:
    if (campaign := find(connection, name)) is None:
        names = connection.scalars(select(campaigns.c.name)).all()
        raise UnknownCampaign(name, names)
    return campaign


def with_id(connection: Connection, campaign_id: int) -> Campaign:
    if (campaign := _one(connection, "id", campaign_id)) is None:
        raise NotFound("the campaign has been deleted")
    return campaign


def every(connection: Connection) -> list[Campaign]:
    rows = connection.execute(_ALL.order_by(campaigns.c.id)).all()
    return [_campaign(connection, *row) for row in rows]


def insert(connection: Connection, definition: Definition, seed: int, now: float) -> Campaign:
    values: dict[str, Any] = dict.fromkeys(_CHANGING, 0) | {"longest_wait": None, "seed": seed}
    values["progress"] = Progress()
    connection.execute(
        campaigns.insert().values(name=definition.name, created=now),
        values | {"definition_digest": fingerprint(definition.text)},
    )
    campaign_id = connection.scalar(select(campaigns.c.id).filter_by(name=definition.name))
    row = {"campaign_id": campaign_id, "version": 0, "text": definition.text}
    connection.execute(definitions.insert(), row)
    return named(connection, definition.name)


def save(connection: Connection, campaign: Campaign) -> None:
    """Write the counters and flags."""
    values = {name: getattr(campaign, name) for name in _CHANGING}
    _SAVE.run(connection, values | {"key": campaign.id})


def redefine(connection: Connection, campaign: Campaign, definition: Definition) -> None:
    """Give the campaign a new version of its definition. It is still to be saved."""
    campaign.version += 1
    campaign.revision += 1
    campaign.name, campaign.definition = definition.name, definition
    row = {"campaign_id": campaign.id, "version": campaign.version, "text": definition.text}
    connection.execute(definitions.insert(), row)
    values = {"name": definition.name, "definition_digest": fingerprint(definition.text)}
    connection.execute(_UPDATE, values | {"key": campaign.id})


def definition_text(connection: Connection, campaign_id: int, version: int) -> str:
    query = select(definitions.c.text).filter_by(campaign_id=campaign_id, version=version)
    return connection.execute(query).scalar_one()


def delete(connection: Connection, campaign: Campaign) -> None:
    connection.execute(campaigns.delete().filter_by(id=campaign.id))


def _one(connection: Connection, key: str, value: object) -> Campaign | None:
    rows = _ONE[key, connection.info.get("locks_rows", False)].rows(connection, value=value)
    return _campaign(connection, *rows[0]) if rows else None


def _campaign(connection: Connection, digest: str, *values: Any) -> Campaign:
    row = dict(zip(_STORED, values, strict=True))
    row["progress"] = Progress(**row["progress"])
    return Campaign(**row, definition=_definition(digest, connection, row["id"], row["version"]))


@cached(LRUCache(256), key=lambda digest, *_: digest, lock=Lock())
def _definition(digest: str, connection: Connection, campaign_id: int, version: int) -> Definition:
    return stored_definition(definition_text(connection, campaign_id, version))
