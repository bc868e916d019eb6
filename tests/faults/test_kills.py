"""Kills, crowds and long runs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from nextpoint import Client
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, axis, body, connect, coordinates, definition, eventually
from tests.support.processes import family, have_ended, worker


def test_killing_the_server_and_the_worker_loses_and_repeats_nothing(tmp_path):
    acknowledged, is_over = {}, False
    with ExitStack() as stack:
        server = stack.enter_context(running_server(tmp_path))
        client = stack.enter_context(Client(server.url, server.token, retry_for=60))
        name = client.create(definition()).name

        def instrument(label):
            campaign = client.campaign(name, instrument=label)
            for point in campaign:
                value = np.sin(9 * point["x"] * point["y"])
                acknowledged[campaign.tell(point, {"out": value})] = point.id, value
                if is_over:
                    return

        threads = stack.enter_context(ThreadPoolExecutor())
        instruments = [threads.submit(instrument, label) for label in "abc"]
        try:
            for victim in "worker", "server", "server", "worker", None:
                goal = len(acknowledged) + 40
                eventually(lambda goal=goal: len(acknowledged) >= goal)
                orphans = family(server)
                if victim == "worker":
                    worker(server).kill()
                elif victim == "server":
                    server.process.kill()
                    eventually(lambda orphans=orphans: have_ended(orphans))
                    port = int(server.url.rpartition(":")[2])
                    server = stack.enter_context(running_server(tmp_path, port=port))
        finally:
            is_over = True
        for running in instruments:
            running.result()
        rows = client.campaign(name).measurements()

    assert {row["id"]: (row["suggestion"], row["outputs"]["out"]) for row in rows} == acknowledged
    assert len({row["suggestion"] for row in rows}) == len(rows)


def test_a_restart_changes_neither_the_start_nor_the_order_of_columns(tmp_path, lab):
    parameters = [axis("z"), axis("a")]
    expected = coordinates(lab(parameters).run(lambda z, a: z, 10))
    defined, made = definition(parameters), []
    for _ in range(2):
        with running_server(tmp_path) as server, connect(server) as http:
            film = Lab(http, defined)
            made += film.run(lambda z, a: z, 5)
            text, held = film.get("/next", format="text").text, film.one()["parameters"]
            assert text.split()[1:] == [str(held["z"]), str(held["a"])]
            children = family(server)
        eventually(lambda children=children: have_ended(children))
    np.testing.assert_array_equal(coordinates(made), expected)


def test_32_instruments_that_start_together_meet_no_lock(http):
    defined = definition()

    def instrument(label):
        film, ids = Lab(http, defined), []
        for _ in range(4):
            ids += film.tell(film.one(instrument=label), float(label))["ids"]
        return ids

    with ThreadPoolExecutor(32) as threads:
        acknowledged = list(threads.map(instrument, range(32)))

    rows = Lab(http, defined).rows()
    assert len(rows) == len({row["suggestion"] for row in rows}) == 128
    for label, ids in enumerate(acknowledged):
        assert [rows[each - 1]["outputs"]["out"] for each in ids] == [label] * 4


def test_the_loop_goes_on_while_every_pool_process_is_stuck_or_dead(tmp_path):
    with running_server(tmp_path) as server, connect(server) as http:
        film, other = Lab(http, definition()), Lab(http, definition(goal="maximize"))
        points = np.random.default_rng(0).uniform(size=(200, 2))
        film.load(points, points.sum(axis=1))
        film.run(lambda x, y: x + y, 1)
        pool = worker(server).children()
        for process in pool:
            process.suspend()
        try:
            film.run(lambda x, y: x + y, 80)  # Enough for a training to fall due.
            other.run(lambda x, y: x + y, 15)
        finally:
            for process in pool:
                process.kill()
        assert body(film.post(route="/train", wait=True))["trained_on"] == 281


def test_memory_levels_off_over_500_trainings(server, lab):
    film, points = lab(), np.random.default_rng(0).uniform(size=(12, 2))
    film.load(points, np.sin(5 * points.sum(axis=1)))

    def megabytes_after(trainings):
        for turn in range(trainings):  # Unchanged data would not be trained on again.
            body(film.patch("/measurements/1", excluded=turn % 2 == 0))
            assert film.post(route="/train").status_code == 202
        body(film.post(route="/train", wait=True))
        return worker(server).memory_info().rss / 1e6

    settled = megabytes_after(50)
    assert megabytes_after(500) < settled + 20


@pytest.mark.parametrize("content", [b"{", b"", b"\xff", b"[" * 10_000, b'"\\ud800"'])
def test_a_body_that_is_not_json_is_a_400(lab, content):
    assert lab().post(content=content).status_code == 400
