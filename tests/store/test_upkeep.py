"""Opening, migrating, backing up and restoring."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from nextpoint.app.store import backups, campaigns, migrate, sqlite
from nextpoint.app.store.database import CannotOpen, Database
from nextpoint.app.store.home import home_of

STORED = sorted(Path(__file__).parent.glob("schema-*.sql"))


def unpacked(dump, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(dump.read_text("utf-8"))
    return path


def rows_of(path):
    """Return each table's rows by column name, as plain SQLite reads them."""
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
        listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        names = {row["name"] for row in listed} - {"sqlite_sequence", "alembic_version"}
        return {
            name: sorted(connection.execute(f"SELECT * FROM {name}"), key=repr) for name in names
        }


def assert_holds(path, expected):
    found = rows_of(path)
    for name, rows in expected.items():
        assert len(found[name]) == len(rows), name
        assert all(old.items() <= new.items() for old, new in zip(rows, found[name], strict=True))


def as_it_was(dump, url, folder):
    """Put a stored database in place, at its own version."""
    path = unpacked(dump, folder / ("old.db" if url else "nextpoint.db"))
    if url:
        with (
            backups._connected(sqlite.SqliteFile(path), writing=False) as source,
            backups._connected(home_of(url, folder), writing=True) as target,
            target.begin(),
        ):
            migrate.upgrade(target, dump.stem.removeprefix("schema-"))
            backups._copy(source, target)
    return rows_of(path)


def test_every_earlier_version_has_a_stored_database():
    assert [dump.stem for dump in STORED] == [f"schema-{v}" for v in migrate.versions()[:0:-1]]


@pytest.mark.parametrize("dump", STORED, ids=lambda dump: dump.stem)
def test_a_migration_keeps_every_row_and_takes_a_backup_first(url, tmp_path, dump):
    before = as_it_was(dump, url, tmp_path)
    assert all(before.values())
    for _ in range(2):
        with closing(Database.open(url, tmp_path)) as database:
            found = asyncio.run(database.read(campaigns.every))
    assert [(each.name, each.rows) for each in found] == [("film", 9), ("spectra", 6)]
    (earlier,) = (tmp_path / "backups").iterdir()
    assert rows_of(earlier) == before
    backups.back_up(home_of(url, tmp_path), tmp_path / "after.db")
    assert_holds(tmp_path / "after.db", before)


@pytest.mark.parametrize("obstacle", ["backup", "migration"])
def test_a_migration_that_cannot_be_done_changes_nothing(url, tmp_path, obstacle):
    before, home = as_it_was(STORED[0], url, tmp_path), home_of(url, tmp_path)
    if obstacle == "backup":
        (tmp_path / "backups").touch()
    else:
        with backups._connected(home, writing=True) as connection, connection.begin():
            connection.execute(text("CREATE VIEW fits AS SELECT 1 AS one"))
    with pytest.raises(CannotOpen):
        Database.open(url, tmp_path)
    backups.back_up(home, tmp_path / "after.db")
    assert rows_of(tmp_path / "after.db") == before


def test_a_database_from_a_newer_release_is_refused_untouched(url, tmp_path):
    with closing(Database.open(url, tmp_path)) as database:
        newer = text("UPDATE alembic_version SET version_num = '9999'")
        asyncio.run(database.write(lambda connection: connection.execute(newer).rowcount))
    before = [path.read_bytes() for path in tmp_path.glob("*.db")]
    with pytest.raises(CannotOpen, match=r"newer release.*9999"):
        Database.open(url, tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("*.db")] == before
    with backups._connected(home_of(url, tmp_path), writing=False) as connection:
        assert connection.scalar(text("SELECT * FROM alembic_version")) == "9999"
    assert not (tmp_path / "backups").exists()


def test_an_old_backup_is_restored_whole_but_only_into_an_empty_place(url, tmp_path):
    old, home = unpacked(STORED[0], tmp_path / "old.db"), home_of(url, tmp_path / "data")
    content = old.read_bytes()
    assert backups.restore(old, home) == (2, 15)
    with pytest.raises(CannotOpen, match="nothing is overwritten"):
        backups.restore(old, home)
    with pytest.raises(CannotOpen, match="overwrites nothing"):
        backups.back_up(home, old)
    assert old.read_bytes() == content
    backups.back_up(home, tmp_path / "new.db")
    assert_holds(tmp_path / "new.db", rows_of(old))
    assert (tmp_path / "new.db").stat().st_mode & 0o077 == 0


def test_two_restores_of_one_backup_give_out_different_ids(tmp_path):
    old, last_ids = unpacked(STORED[0], tmp_path / "old.db"), []
    for folder in tmp_path / "first", tmp_path / "second":
        backups.restore(old, home_of(None, folder))
        with closing(sqlite3.connect(folder / "nextpoint.db")) as connection:
            last_ids.append(
                dict(connection.execute("SELECT * FROM sqlite_sequence"))["suggestions"]
            )
    assert 10**6 < min(last_ids) < max(last_ids)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[: len(content) // 2], "malformed|damaged"),
        (lambda content: b"x,y\n1,2\n" * 100, "not a database"),
        (lambda content: b"", "not a backup"),
    ],
)
def test_a_spoilt_backup_is_refused(tmp_path, spoil, message):
    path = unpacked(STORED[0], tmp_path / "old.db")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(CannotOpen, match=message):
        backups.restore(path, home_of(None, tmp_path / "data"))
    assert not (tmp_path / "data").exists()


def test_a_folder_without_a_database_has_nothing_to_back_up(tmp_path):
    with pytest.raises(CannotOpen, match="cannot back up"):
        backups.back_up(home_of(None, tmp_path), tmp_path / "backup.db")
    assert not any(tmp_path.iterdir())


def test_one_folder_serves_one_server_at_a_time(tmp_path):
    with closing(Database.open(None, tmp_path)), pytest.raises(CannotOpen, match="another server"):
        Database.open(None, tmp_path)
    Database.open(None, tmp_path).close()


@pytest.mark.parametrize(("file_system", "journal"), [("ext4", "wal"), ("nfs4", "delete")])
def test_a_network_file_system_gets_no_write_ahead_log(tmp_path, monkeypatch, file_system, journal):
    mounts = [("/", "xfs"), (str(tmp_path), file_system)]
    partitions = [SimpleNamespace(mountpoint=at, fstype=kind, opts="rw") for at, kind in mounts]
    monkeypatch.setattr(sqlite.psutil, "disk_partitions", lambda all: partitions)
    Database.open(None, tmp_path / "100% ?#").close()
    with closing(sqlite3.connect(tmp_path / "100% ?#" / "nextpoint.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == (journal,)


def test_a_refusal_to_open_says_why_without_the_password(postgres, postgres_url, tmp_path):
    latin = postgres.new_database("ENCODING LATIN1 TEMPLATE template0")
    for url, reason in [
        (postgres_url.replace(postgres.password, "hunter2"), "authentication failed"),
        (postgres_url.replace(postgres.password, "a@hunter2"), "%40"),
        (postgres_url.replace("postgresql", "mysql"), "should look like"),
        (postgres_url.replace("://", " "), "should look like"),
        (postgres.url("absent"), "does not exist"),
        (latin, "UTF8"),
    ]:
        with pytest.raises(CannotOpen, match=reason) as refusal:
            Database.open(url, tmp_path)
        assert "hunter2" not in str(refusal.value)
        assert postgres.password not in str(refusal.value)


def test_connections_outlast_a_restart_of_postgresql(postgres, postgres_url, tmp_path):
    with closing(Database.open(postgres_url, tmp_path)) as database:
        assert asyncio.run(database.write(campaigns.find, "film")) is None
        assert asyncio.run(database.is_reachable())
        postgres.stop()
        try:
            assert not asyncio.run(database.is_reachable())
        finally:
            postgres.start()
        assert asyncio.run(database.write(campaigns.find, "film")) is None
        assert asyncio.run(database.is_reachable())
