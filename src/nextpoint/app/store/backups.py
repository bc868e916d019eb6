"""Backups. Each is a SQLite file, whichever database it was taken from or will go into."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import Boolean, Connection, MetaData, column, func, select, table

from nextpoint.app.store import migrate, tables
from nextpoint.app.store.errors import CannotOpen, explained
from nextpoint.app.store.home import Home
from nextpoint.app.store.sqlite import SqliteFile
from nextpoint.client.local import flush_names

# Instruments may hold suggestions that were made after the backup. A result for one of those must
# be refused, and not be taken for that of another point with the same id. The jump is by
# chance, since they may also come from an earlier restore of the same backup.
_IDS_SKIPPED = range(10**6, 10**8)
_ROWS_AT_ONCE = {"arrays": 8, "bases": 1, "definitions": 8, "fits": 1, "jobs": 8}


class Contents(NamedTuple):
    campaigns: int
    measurements: int


def back_up(home: Home, path: Path) -> Contents:
    """Write one moment of a database to a new file. Servers may go on writing meanwhile."""
    if path.exists():
        raise CannotOpen(f"{path} exists, and a backup overwrites nothing; choose another name")
    with (
        explained(f"back up {home.name} to {path}", home.error, sqlite3.Error),
        _connected(home, writing=False) as source,
        TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch,
    ):
        if (version := migrate.version_of(source, home.name)) is None:
            raise CannotOpen(f"there is nothing to back up: no server has used {home.name}")
        draft = SqliteFile(Path(scratch, "backup.db"))
        draft.path.touch(0o600)
        with _connected(draft, writing=True) as target, draft.migrating(target):
            migrate.upgrade(target, version)
            _copy(source, target)
            contents = _contents(target)
        with closing(sqlite3.connect(draft.path)) as whole:
            whole.execute("PRAGMA journal_mode = DELETE")  # One file, readable on any medium.
        draft.path.replace(path)
        flush_names(path.parent)
    return contents


def restore(path: Path, home: Home) -> Contents:
    """Fill an empty database from a backup of this or any earlier release, all or nothing."""
    with TemporaryDirectory() as scratch:
        copy = SqliteFile(Path(scratch, "backup.db"))
        with explained(f"read {path}", sqlite3.Error):
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as given:
                if (verdict := given.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    raise CannotOpen(f"{path} is damaged: {verdict}")
                with closing(sqlite3.connect(copy.path)) as target:
                    given.backup(target)
            with _connected(copy, writing=True) as source, copy.migrating(source):
                if migrate.version_of(source, str(path)) is None:
                    raise CannotOpen(f"{path} is not a backup of nextpoint's")
                migrate.upgrade(source)
        with explained(f"restore into {home.name}", home.error, sqlite3.Error), home.claimed():
            return _fill(home, copy)


def bring_up_to_date(home: Home, folder: Path) -> None:
    """Run the missing migrations, all or none, after a backup into the folder."""
    with _connected(home, writing=False) as connection:
        if migrate.version_of(connection, home.name) == migrate.versions()[0]:
            return
    with _connected(home, writing=True) as connection, home.migrating(connection):
        # Another server may have come first.
        if (version := migrate.version_of(connection, home.name)) in migrate.versions()[1:]:
            (folder / "backups").mkdir(mode=0o700, parents=True, exist_ok=True)
            name = f"schema-{version}-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.db"
            back_up(home, folder / "backups" / name)
        migrate.upgrade(connection)


def _fill(home: Home, backup: SqliteFile) -> Contents:
    with (
        _connected(backup, writing=False) as source,
        _connected(home, writing=True) as target,
        home.migrating(target),
    ):
        migrate.version_of(target, home.name)
        migrate.upgrade(target)
        serial = [t for t in tables.metadata.sorted_tables if t.autoincrement_column is not None]
        if any(target.scalar(select(each.c.id).limit(1)) for each in serial):
            raise CannotOpen(
                f"cannot restore into {home.name}: there are campaigns or tokens already, and "
                "nothing is overwritten. Give an empty folder or an empty database"
            )
        _copy(source, target)
        for each in serial:
            last = target.scalar(select(func.max(each.c.id))) or 0
            home.skip_ids(target, each.name, last + secrets.choice(_IDS_SKIPPED))
        return _contents(target)


def _copy(source: Connection, target: Connection) -> None:
    """Copy the rows between equal schemas of any version. JSON passes as its text."""
    # The SQLite side has our tables alone, while a PostgreSQL database may hold others too.
    (schema := MetaData()).reflect(source if source.dialect.name == "sqlite" else target)
    for found in schema.sorted_tables:
        if found.name != "alembic_version":
            kinds = {c.name: Boolean() if isinstance(c.type, Boolean) else None for c in found.c}
            plain = table(found.name, *(column(name, kind) for name, kind in kinds.items()))
            step = {"yield_per": _ROWS_AT_ONCE.get(found.name, 1000)}
            for rows in source.execute(select(plain), execution_options=step).partitions():
                target.execute(plain.insert(), [row._asdict() for row in rows])


def _contents(connection: Connection) -> Contents:
    rows = connection.scalars(select(tables.campaigns.c.rows)).all()
    return Contents(len(rows), sum(rows))


@contextmanager
def _connected(home: Home, *, writing: bool) -> Iterator[Connection]:
    engine = home.engine(writing=writing, connections=1)
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()
