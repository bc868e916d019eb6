"""Models that fail or hang, and those that are stored."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail, eventually
from tests.support.processes import worker
from tests.support.sabotage import Sabotage


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    sabotage = Sabotage(folder)
    environment = sabotage.environment | {"NEXTPOINT_MODEL_TIMEOUT": "3"}
    with running_server(folder, environment=environment) as server, connect(server) as http:
        yield SimpleNamespace(server=server, http=http, sabotage=sabotage, folder=folder)


class Film(Lab):
    def __init__(self, site, output, rows, goal="map"):
        super().__init__(site.http, definition(outputs=[{"name": output, "goal": goal}]))
        self._output, self._rng = output, np.random.default_rng(0)
        self.add(rows)

    def add(self, rows):
        points = self.points(self._rng.uniform(size=(rows, 2)))
        body(self.post([{"parameters": each, "outputs": self._at(each)} for each in points]))

    def step(self, count=1):
        """Return the reason for the last point."""
        for _ in range(count):
            point = self.one()
            body(self.post({"suggestion": point["id"], "outputs": self._at(point["parameters"])}))
        return body(self.get("/suggestions", after=point["id"] - 1))["suggestions"][0]["reason"]

    def warning(self):
        return " ".join(body(self.get())["warnings"])

    def _at(self, point):
        return {self._output: float(np.sin(4 * point["x"]) + point["y"] ** 2)}


@pytest.mark.parametrize(("rows", "goal"), [(15, "map"), (15, "maximize"), (130, "map")])
def test_a_failing_training_is_reported_while_the_last_good_model_serves(site, rows, goal):
    film = Film(site, output := f"fails-{rows}-{goal}", rows, goal)
    film.step()
    site.sabotage.spoil(output, "fail")
    film.add(rows // 2)
    film.step()
    assert output in eventually(lambda: "no luck" in film.warning() and film.warning())
    assert film.step(3) == f"{goal} {output}"
    assert film.predict([[0.4, 0.5]], output)["mean"] == pytest.approx(1.25, abs=0.2)

    site.sabotage.spoil(output, "")
    # A training that began before the cure may still be under way.
    eventually(lambda: film.post(route="/train", wait=True).is_success)
    eventually(lambda: not film.warning())
    kinds = [entry["type"] for entry in body(film.get("/audit"))["entries"]]
    assert kinds[-2:] == ["model_failed", "model_recovered"]


def test_without_any_good_model_results_are_stored_and_the_cause_is_given(site):
    site.sabotage.spoil("hopeless", "fail")
    film = Film(site, "hopeless", 15)
    assert "no luck" in detail(refusal := film.get("/next"), 503)
    assert refusal.headers["Retry-After"]
    film.add(2)
    assert "no luck" in eventually(film.warning)
    site.sabotage.spoil("hopeless", "")
    assert film.step() == "map hopeless"
    body(film.patch(stop={"measurements": 99}))
    assert not film.warning()


def test_a_hung_training_stops_neither_its_campaign_nor_another(site):
    film, other = Film(site, "hangs", 15), Film(site, "neighbour", 15)
    film.step()
    site.sabotage.spoil("hangs", "hang")
    film.add(10)  # This trains on the campaign's own thread.
    assert other.step(3) == "map neighbour"
    assert film.step(3) == "map hangs"
    eventually(lambda: "has been training for over 3 s" in film.warning())  # Now in a pool.

    assert film.predict([[0.4, 0.5]], "hangs")["mean"] == pytest.approx(1.25, abs=0.2)
    other.add(120)
    assert body(other.post(route="/train", wait=True))["trained_on"] == 138

    site.sabotage.spoil("hangs", "")
    body(film.patch(stop={"measurements": 99}))
    assert body(film.post(route="/train", wait=True))["trained_on"] == 29
    assert not film.warning()


def test_a_stored_model_serves_until_it_is_outdated_or_unreadable(site):
    film, trainings = Film(site, "stored", 140), lambda: site.sabotage.trainings("stored")
    trained = body(film.post(route="/train", wait=True))["outputs"]["stored"]["hyperparameters"]
    worker(site.server).suspend()  # The server has to notice, and start another.
    film.step(3)
    assert body(film.get("/model"))["outputs"]["stored"]["hyperparameters"] == trained
    assert trainings() == [(140, False)]

    body(film.patch("/measurements/1", excluded=True))
    body(film.get("/model"))
    assert trainings()[1:] == [(142, False)]

    with closing(sqlite3.connect(site.folder / "nextpoint.db")) as connection, connection:
        assert connection.execute("UPDATE fits SET content = x'5b'").rowcount
    body(film.patch(stop={"measurements": 999}))  # A new planner, which needs a model.
    assert body(film.get("/model"))["trained_on"] == 142
    assert trainings()[2:] == [(142, False)]
