"""`make fuzz`. The examples are the same on each run, unless FUZZ_EXAMPLES asks for a number."""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support.capped import capped_server


@pytest.fixture(scope="session")
def http(tmp_path_factory):
    with capped_server(tmp_path_factory.mktemp("fuzzed")) as client:
        yield client


@pytest.fixture(scope="session")
def effort():
    """Gives hypothesis's settings for a multiple of the usual number of examples."""
    asked = os.environ.get("FUZZ_EXAMPLES")
    return lambda times: settings(
        max_examples=times * int(asked or 20),
        derandomize=not asked,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
