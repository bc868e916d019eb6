"""When each campaign's model was last trained, on whichever replica."""

from sqlalchemy import Connection, select

from nextpoint.app.store.tables import campaigns, events

_LATEST = (
    select(events.c.time)
    .where(events.c.campaign_id == campaigns.c.id, events.c.type == "trained")
    .order_by(events.c.id.desc())
    .limit(1)
    .scalar_subquery()
)


def latest(connection: Connection) -> list[tuple[str, int, float | None]]:
    """Return each campaign's name, its number of measurements, and that time if there is one."""
    rows = connection.execute(select(campaigns.c.name, campaigns.c.counted, _LATEST))
    return [(name, counted, time) for name, counted, time in rows]
