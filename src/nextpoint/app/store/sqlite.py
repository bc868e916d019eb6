"""SQLite: one file, one server, and the settings for durability."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil
from filelock import FileLock, Timeout
from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event

from nextpoint.app.campaign.errors import Problem, Unavailable
from nextpoint.app.store.errors import CannotOpen

_NETWORK_FILE_SYSTEMS = (
    *("nfs", "cifs", "smb", "afs", "afp", "9p", "ceph", "lustre", "gpfs", "beegfs", "panfs"),
    *("glusterfs", "sshfs", "wekafs", "remote"),
)


class SqliteFile:
    """All writes go through one connection.

    They then queue instead of meeting a lock, and two of them cannot race to reset the log, which
    corrupts SQLite before 3.51.3.
    """

    is_shared = False
    error: type[Exception] = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, f"the database in {path.parent}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        folder = self.path.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            held = FileLock(folder / "server.lock", thread_local=False).acquire(timeout=1)
        except Timeout:
            raise CannotOpen(
                f"another server is using {folder}, and SQLite serves only one; give this one "
                "its own --data, or let them share PostgreSQL through NEXTPOINT_DATABASE_URL"
            ) from None
        with held:
            if not self.path.exists():
                self.path.touch(0o600)
            yield

    def engine(self, *, writing: bool, connections: int) -> Engine:
        # A connection that only reads never checkpoints, so it is safe from another process too.
        address = "file:" + quote(str(self.path)) + ("" if writing else "?mode=ro")
        engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            creator=lambda: sqlite3.connect(
                address, timeout=60, isolation_level=None, check_same_thread=False, uri=True
            ),
            pool_size=connections,
            max_overflow=0,
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
        )
        pragmas = ["foreign_keys = ON"]
        if writing:
            # The write-ahead log needs shared memory, which a network file system cannot give.
            journal = "TRUNCATE" if is_on_a_network(self.path) else "WAL"
            pragmas += [f"journal_mode = {journal}", "synchronous = FULL", "fullfsync = ON"]

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")

        @event.listens_for(engine, "begin")
        def begin(connection: Connection) -> None:
            # One that reads first fails at its first write if another has committed since.
            driver(connection).execute("BEGIN IMMEDIATE" if writing else "BEGIN")

        return engine

    @contextmanager
    def migrating(self, connection: Connection) -> Iterator[None]:
        # Altering a table drops the old one, and that would cascade to its children.
        driver(connection).execute("PRAGMA foreign_keys = OFF")
        try:
            with connection.begin():
                yield
                if orphans := connection.exec_driver_sql("PRAGMA foreign_key_check").all():
                    raise CannotOpen(f"a migration would orphan rows: {orphans[:5]}")
        finally:
            driver(connection).execute("PRAGMA foreign_keys = ON")

    def skip_ids(self, connection: Connection, table: str, last: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))

    def is_standing(self, connection: Connection) -> bool:
        return driver(connection).in_transaction

    def may_pass(self, error: Exception) -> bool:
        return False

    def problem(self, error: Exception) -> Problem | None:
        # A damaged file raises the base class itself.
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            return Unavailable(f"the database failed ({error}); try again")
        return None


def is_on_a_network(path: Path) -> bool:
    path = path.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    if not mounts:
        return path.drive.startswith("\\\\")
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    kinds = [mount.fstype.removeprefix("fuse."), *mount.opts.split(",")]
    return kinds[0].startswith(_NETWORK_FILE_SYSTEMS) or "remote" in kinds


def driver(connection: Connection) -> sqlite3.Connection:
    raw = connection.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw
