"""Which of several servers is doing a task. PostgreSQL's clock counts, since theirs may differ."""

from collections.abc import Collection

from sqlalchemy import Connection, Double, bindparam, cast, extract, func, select

from nextpoint.app.campaign.records import Lease
from nextpoint.app.store import campaigns
from nextpoint.app.store.prepared import Prepared
from nextpoint.app.store.tables import leases

_c = leases.c
_NOW = cast(extract("epoch", func.clock_timestamp()), Double)
_RUNNING = Prepared(
    select(_c.holder).where(
        _c.campaign_id == bindparam("campaign"), _c.task == bindparam("task"), _c.until > _NOW
    )
)


def take(connection: Connection, lease: Lease, seconds: float) -> bool:
    campaigns.with_id(connection, lease.campaign_id)
    if is_taken(connection, lease.campaign_id, lease.task):
        return False
    connection.execute(leases.delete().filter_by(campaign_id=lease.campaign_id, task=lease.task))
    connection.execute(leases.insert().values(**lease._asdict(), until=_NOW + seconds))
    return True


def is_taken(connection: Connection, campaign_id: int, task: str) -> bool:
    return bool(_RUNNING.rows(connection, campaign=campaign_id, task=task))


def is_held(connection: Connection, lease: Lease) -> bool:
    """Say whether nobody else has taken it since."""
    return connection.scalar(select(_c.until).filter_by(**lease._asdict())) is not None


def renew(connection: Connection, holders: Collection[str], seconds: float) -> None:
    connection.execute(leases.update().where(_c.holder.in_(holders)).values(until=_NOW + seconds))


def release(connection: Connection, lease: Lease) -> None:
    connection.execute(leases.delete().filter_by(**lease._asdict()))
