"""Named tokens. Only their digests are stored."""

from sqlalchemy import Connection, select

from nextpoint.app.campaign.callers import Caller
from nextpoint.app.store.tables import tokens

_c = tokens.c


def by_digest(connection: Connection) -> dict[str, Caller]:
    query = select(_c.digest, _c.name, _c.role, _c.campaigns, _c.created).order_by(_c.id)
    return {
        digest: Caller(name, role, campaigns and tuple(campaigns), created)
        for digest, name, role, campaigns, created in connection.execute(query)
    }


def insert(connection: Connection, digest: str, caller: Caller) -> None:
    connection.execute(tokens.insert(), vars(caller) | {"digest": digest})


def delete(connection: Connection, name: str) -> None:
    connection.execute(tokens.delete().filter_by(name=name))
