"""Two servers on one PostgreSQL database."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import psycopg
import pytest

from nextpoint import Client
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail, eventually
from tests.support.sabotage import Sabotage


@pytest.fixture(scope="module")
def pair(postgres, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("replicas"), postgres.new_database()
    sabotage = Sabotage(folder)
    environment = sabotage.environment | {"NEXTPOINT_DATABASE_URL": url}
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        launches = [running_server(folder, "--no-auth", environment=environment) for _ in "ab"]
        servers = list(threads.map(stack.enter_context, launches))  # Both find it empty.
        https = [stack.enter_context(connect(server)) for server in servers]

        def labs(**fields):
            defined = definition(**fields)
            return [Lab(http, defined) for http in https]

        yield SimpleNamespace(servers=servers, labs=labs, sabotage=sabotage, url=url)


def test_either_serves_any_instrument_and_tells_of_the_others_changes(pair):
    labs = pair.labs()

    def instrument(label):
        for turn in range(4):
            point = labs[turn % 2].one(instrument=label)
            assert labs[1 - turn % 2].one(instrument=label) == point
            ids = [film.tell(point, float(label))["ids"] for film in labs]
            assert ids[0] == ids[1]

    with Client(pair.servers[1].url) as client, ThreadPoolExecutor(9) as threads:
        stream = client.campaign(labs[0].definition["name"]).events(after=0)
        heard = threads.submit(list, itertools.takewhile(lambda e: e["type"] != "paused", stream))
        list(threads.map(instrument, range(8)))
        body(labs[0].patch(status="paused"))
        events = heard.result(timeout=10)  # Sooner than a quiet stream looks by itself.

    rows = labs[1].rows()
    assert len(rows) == len({row["suggestion"] for row in rows}) == 32
    assert len({tuple(row["parameters"].values()) for row in rows}) == 32
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    told = [event["data"]["measurements"] for event in events if event["type"] == "measured"]
    assert told == [[row] for row in rows]


def test_they_do_not_repeat_each_others_training(pair):
    a, b = pair.labs(outputs=[{"name": "shared", "goal": "map"}])
    points = a.points(np.random.default_rng(0).uniform(size=(200, 2)))
    rows = [{"parameters": p, "outputs": {"shared": np.sin(5 * p["x"] * p["y"])}} for p in points]
    pair.sabotage.spoil("shared", "dawdle")
    body(a.post(rows[:140]))
    eventually(lambda: pair.sabotage.trainings("shared"))
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(b.post, route="/train", wait=True)
        time.sleep(0.5)  # Long enough for it to start a training of its own.
        pair.sabotage.spoil("shared", "")
        assert body(waiting.result())["trained_on"] == 140

    body(b.post(rows[140:]))
    assert a.post(route="/train").status_code == 202
    models = [body(film.post(route="/train", wait=True))["outputs"]["shared"] for film in (a, b)]
    assert models[0]["hyperparameters"] == models[1]["hyperparameters"]
    assert pair.sabotage.trainings("shared") == [(140, False), (200, False)]


def test_a_lease_holds_others_plans_back_until_its_server_has_gone(pair):
    film, _ = pair.labs()
    held = film.one()
    with psycopg.connect(pair.url, autocommit=True) as connection:
        connection.execute(
            "INSERT INTO leases SELECT id, 'planning', 'another', 1e12 "
            "FROM campaigns WHERE name = %s",
            [film.definition["name"]],
        )
        assert film.one() == held
        assert body(film.get("/next", instrument="b", timeout=0.5))["status"] == "waiting"
        connection.execute("UPDATE leases SET until = 0 WHERE holder = 'another'")
        assert film.one(instrument="b") != held
        left = "SELECT FROM leases WHERE task = 'planning'"
        eventually(lambda: not connection.execute(left).rowcount)


def test_text_that_postgresql_cannot_hold_is_refused(pair):
    film, _ = pair.labs()
    assert film.http.get("/campaigns/a%00b").status_code in (404, 422)
    assert film.get("/next", instrument="a\0b").status_code == 422


def test_while_the_database_is_away_the_answer_is_503(pair, postgres):
    a, b = pair.labs()
    result = {"suggestion": a.one()["id"], "outputs": {"out": 1}}
    postgres.stop(crash=True)
    try:
        assert "database failed" in detail(refusal := a.post(result), 503)
        assert refusal.headers["Retry-After"] == "1"
        assert postgres.password not in refusal.text
    finally:
        postgres.start()
    assert (a.post(result).status_code, b.post(result).status_code) == (201, 200)
