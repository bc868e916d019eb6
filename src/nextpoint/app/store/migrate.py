"""The versions of the schema."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from nextpoint.app.store.errors import CannotOpen


@cache
def versions() -> list[str]:
    """Return those that this release knows, the newest first."""
    return [each.revision for each in ScriptDirectory.from_config(_config()).walk_revisions()]


def version_of(connection: Connection, name: str) -> str | None:
    """Return a database's version, or None if it is empty. One that is not known is refused."""
    version = MigrationContext.configure(connection).get_current_revision()
    if version is not None and version not in versions():
        raise CannotOpen(
            f"a newer release of nextpoint wrote {name}: its schema is {version}, and this "
            f"release knows up to {versions()[0]}. Nothing was changed; upgrade nextpoint"
        )
    return version


def upgrade(connection: Connection, version: str = "head") -> None:
    """Run the missing migrations, within `Home.migrating`."""
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, version)


def _config() -> Config:
    config = Config()
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config
