"""The latest training of each of a campaign's models."""

from sqlalchemy import Connection, select

from nextpoint.app.campaign.records import StoredFit
from nextpoint.app.store.tables import fits


def find(connection: Connection, campaign_id: int, key: str) -> StoredFit | None:
    query = select(*fits.c[*StoredFit._fields]).filter_by(campaign_id=campaign_id, key=key)
    row = connection.execute(query).first()
    return StoredFit._make(row) if row else None


def keep(connection: Connection, campaign_id: int, key: str, fit: StoredFit) -> None:
    """Store it, unless one of a later revision is there."""
    place = {"campaign_id": campaign_id, "key": key}
    if (connection.scalar(select(fits.c.revision).filter_by(**place)) or 0) <= fit.revision:
        connection.execute(fits.delete().filter_by(**place))
        connection.execute(fits.insert(), place | fit._asdict())
