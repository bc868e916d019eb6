import os

import pytest
from threadpoolctl import threadpool_limits

from nextpoint import Client
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, connect, definition
from tests.support.postgres import programs, running_postgres


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the shared server on PostgreSQL")


def pytest_ignore_collect(collection_path, config):
    """Those tests start several servers each, so they have a target of their own."""
    is_left_out = collection_path.name == "postgres" and not config.getoption("--postgres")
    return is_left_out or None


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Test processes and their servers share a few cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    environment = {}
    if request.config.getoption("--postgres"):
        environment["NEXTPOINT_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    with running_server(tmp_path_factory.mktemp("data"), environment=environment) as running:
        yield running


@pytest.fixture(scope="session")
def http(server):
    with connect(server) as client:
        yield client


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as connected:
        yield connected


@pytest.fixture
def lab(http):
    """Makes a campaign on the shared server."""
    return lambda *arguments, **fields: Lab(http, definition(*arguments, **fields))


@pytest.fixture(scope="session")
def postgres():
    if programs() is None and not os.environ.get("REQUIRE_POSTGRES"):
        pytest.skip("PostgreSQL is not installed")
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    """That of an empty database."""
    return postgres.new_database()
