import asyncio
from contextlib import closing

import pytest

from nextpoint.app.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    """That of an empty database of each kind."""
    return request.getfixturevalue("postgres_url") if request.param == "postgresql" else None


@pytest.fixture
def database(url, tmp_path):
    with closing(Database.open(url, tmp_path)) as opened:
        yield opened


@pytest.fixture
def write(database):
    return lambda *arguments: asyncio.run(database.write(*arguments))


@pytest.fixture
def read(database):
    return lambda *arguments: asyncio.run(database.read(*arguments))
