"""PostgreSQL, which several servers can share.

A transaction that writes locks its campaign's row as it reads it (`store/campaigns`). That puts
all of a campaign's changes in one order, so the counters on that row can number them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError

from nextpoint.app.campaign.errors import Invalid, Problem, Unavailable
from nextpoint.app.store.errors import CannotOpen

_MIGRATION_LOCK = int.from_bytes(b"nextpnt")
# A database that has vanished is given up in about ten seconds. The URL may say otherwise.
_PATIENCE = {
    "connect_timeout": "5",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "application_name": "nextpoint",
}
# A server that freezes while it holds a campaign's row loses it, and nobody waits long for it.
_SESSION = """
    SET client_encoding = 'UTF8';
    SET lock_timeout = '10s';
    SET idle_in_transaction_session_timeout = '2min';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
"""


class Postgres:
    is_shared = True
    error: type[Exception] = psycopg.Error

    def __init__(self, url: str) -> None:
        try:
            given = make_url(url)
        except (ArgumentError, ValueError):
            given = None
        if (
            given is None
            or given.get_backend_name() not in ("postgresql", "postgres")
            or "@" in f"{given.host}{given.database}"
        ):
            raise CannotOpen(
                "NEXTPOINT_DATABASE_URL should look like postgresql://user:password@host/database, "
                "with any @ in the password written as %40; unset it to use SQLite"
            )
        self._url = given.set(drivername="postgresql+psycopg", query={**_PATIENCE, **given.query})
        self.name = f"the PostgreSQL database {given.database} on {given.host or 'this machine'}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        yield

    def engine(self, *, writing: bool, connections: int) -> Engine:
        engine = create_engine(
            self._url,
            paramstyle="format",
            isolation_level="READ COMMITTED" if writing else "REPEATABLE READ",
            pool_size=connections,
            max_overflow=0,
            pool_use_lifo=True,
        )

        @event.listens_for(engine, "connect")
        def configure(connection: psycopg.Connection[Any], record: Any) -> None:
            connection.execute(_SESSION)
            connection.commit()
            connection.read_only = not writing
            record.info["locks_rows"] = writing

        return engine

    @contextmanager
    def migrating(self, connection: Connection) -> Iterator[None]:
        with connection.begin():
            encoding = connection.scalar(select(func.current_setting("server_encoding")))
            if encoding not in ("UTF8", "SQL_ASCII"):
                raise CannotOpen(f"{self.name} has the encoding {encoding}; create it with UTF8")
            # Servers that start together take turns, however long the first one needs.
            connection.exec_driver_sql(
                "SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; "
                f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            )
            yield

    def skip_ids(self, connection: Connection, table: str, last: int) -> None:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last)))

    def is_standing(self, connection: Connection) -> bool:
        raw = connection.connection.driver_connection
        assert isinstance(raw, psycopg.Connection)
        return raw.pgconn.transaction_status != TransactionStatus.INERROR

    def may_pass(self, error: Exception) -> bool:
        # Two servers took one name or each other's locks, or the connection has been lost.
        races = errors.UniqueViolation, errors.DeadlockDetected
        losses = errors.AdminShutdown, errors.CrashShutdown
        return isinstance(error, races + losses) or type(error) is psycopg.OperationalError

    def problem(self, error: Exception) -> Problem | None:
        assert isinstance(error, psycopg.Error)
        cause = error.diag.message_primary
        if isinstance(error, psycopg.DataError | errors.ProgramLimitExceeded):
            return Invalid(f"the database cannot hold this: {cause or error}")
        # A standby that has not been promoted yet refuses writes with an InternalError.
        if isinstance(error, psycopg.OperationalError | psycopg.InternalError):
            return Unavailable(f"the database failed ({cause or 'no connection'}); try again")
        return None
