from importlib import import_module

import numpy as np
import pytest
from bluesky import RunEngine
from ophyd.sim import SynAxis, SynSignal

from nextpoint import NextpointError
from nextpoint.client.bluesky import Optimizer
from tests.support.api import axis, definition


def flux(x, y):
    return np.exp(-4 * ((x - 0.3) ** 2 + (y - 0.6) ** 2))


def rounded(position):
    """A simulated motor misses its goal by the last digit."""
    return tuple(round(value, 8) for value in position)


class Beamline:
    """Two motors and a diode, driven by one package's plans."""

    def __init__(self, package, campaign, **options):
        self.package, self.campaign = package, campaign
        self.optimizer = Optimizer(campaign, **options)
        self.motors = [SynAxis(name="x", value=0.5), SynAxis(name="y", value=0.25)]
        self.visited, self.after_reading = [], lambda: None
        self.diode = SynSignal(self._read, name="diode")
        self.visited.clear()  # A signal reads once as it is made.
        self.engine = RunEngine(context_managers=[])

    def run(self, plan, *arguments, **options):
        problem = self.package.protocols.OptimizationProblem(
            self.optimizer, self.motors, [self.diode], self._evaluate
        )
        self.engine(getattr(self.package, plan)(problem, *arguments, **options))

    def stored(self):
        rows = self.campaign.measurements()
        return [rounded(row["parameters"].values()) for row in rows if not row["excluded"]]

    def _read(self):
        position = tuple(motor.position for motor in self.motors)
        self.visited.append(rounded(position))
        return flux(*position)

    def _evaluate(self, uid, suggestions):
        self.after_reading()
        return [{"_id": s["_id"], "out": flux(s["x"], s["y"])} for s in reversed(suggestions)]


@pytest.fixture(params=["blop", "bluesky_adaptive"])
def beamline(request, client):
    def make(parameters=None, stop_on_pause=False, **fields):
        campaign = client.create(definition(parameters, "maximize", **fields))
        return Beamline(import_module(request.param), campaign, stop_on_pause=stop_on_pause)

    return make


def test_the_example_aligns_the_beam(example):
    ran = example("bluesky_alignment.py")
    assert (ran["pitch"].position, ran["yaw"].position) == pytest.approx((0.4, -0.7), abs=0.15)
    rows = ran["campaign"].measurements()
    assert len({row["suggestion"] for row in rows}) == len(rows) == 31
    for row in rows:
        pitch, yaw = row["parameters"].values()
        expected = np.exp(-((pitch - 0.4) ** 2 + (yaw + 0.7) ** 2))
        assert row["outputs"]["flux"] == pytest.approx(expected)


@pytest.mark.parametrize("plan", ["optimize", "optimize_in_run"])
def test_every_point_visited_is_stored_once_with_its_own_outcome(beamline, plan):
    line = beamline(stop={"measurements": 7})
    line.run(plan, iterations=99, n_points=3, checkpoint_interval=1)
    assert len(line.visited) == 7
    assert sorted(line.stored()) == sorted(line.visited)

    rows = line.campaign.measurements()
    assert [row["outputs"]["out"] for row in rows] == [flux(**row["parameters"]) for row in rows]
    ((best_id, parameters, outcomes),) = line.optimizer.get_best_points()
    (best,) = [row for row in rows if row["suggestion"] == best_id]
    assert (parameters, outcomes) == (best["parameters"], best["outputs"])
    with pytest.raises(NextpointError, match="finished: it reached 7"):
        line.run(plan)


def test_a_plan_ends_when_no_point_is_left(beamline):
    line = beamline([axis("x", step=1), axis("y", step=1)])
    line.run("optimize", iterations=None)
    assert sorted(line.stored()) == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_baselines_and_points_chosen_by_hand_are_stored(beamline):
    line = beamline()
    line.run("acquire_baseline")
    line.run("acquire_baseline")
    line.run("sample_suggestions", [{"x": 0.1, "y": 0.2}, {"_id": 1, "x": 0.9, "y": 0.8}])
    line.run("sample_suggestions", line.optimizer.suggest())
    with pytest.raises(NextpointError, match="not among the values"):
        line.run("sample_suggestions", [{"x": 7.0, "y": 0.2}])

    assert line.stored()[:2] == [(0.5, 0.25)] * 2
    assert sorted(line.stored()) == sorted(line.visited)
    assert [each["state"] for each in line.campaign.suggestions()] == ["measured"] * 3


def test_the_points_of_a_broken_batch_are_measured_again_and_not_blamed(beamline):
    line = beamline(stop={"measurements": 2})
    line.after_reading = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        line.run("optimize", n_points=2)
    lost, line.after_reading = sorted(line.visited), lambda: None
    line.run("optimize", n_points=2)
    assert sorted(line.stored()) == lost
    rows = line.campaign.measurements()
    assert [(row["excluded"], row["failed"]) for row in rows] == [(1, 0)] * 2 + [(0, 0)] * 2


def test_a_plan_waits_through_a_pause(beamline, monkeypatch):
    line = beamline()
    ask, statuses = line.campaign.next, []

    def resume_once_it_waits(count, wait=0):
        if wait:
            line.campaign.resume()
        statuses.append((offer := ask(count, wait=wait)).status)
        return offer

    monkeypatch.setattr(line.campaign, "next", resume_once_it_waits)
    line.after_reading = line.campaign.pause
    line.run("optimize", iterations=3)
    assert "paused" in statuses
    assert len(line.stored()) == 3


def test_a_pause_can_end_the_plan(beamline):
    line = beamline(stop_on_pause=True)
    line.after_reading = line.campaign.pause
    line.run("optimize", iterations=None)
    assert len(line.stored()) == 1


def test_the_optimizer_has_every_optional_protocol(beamline):
    line = beamline()
    optional = "CanRegisterSuggestions TrialFaultAware SupportsStoppingCriteria Checkpointable"
    for name in "Optimizer", *optional.split():
        assert isinstance(line.optimizer, getattr(line.package.protocols, name))


def test_an_outcome_is_sorted_into_its_parts_and_stored_once(client):
    campaign = client.create(definition([axis("x"), axis("ring", controlled=False)]))
    optimizer = Optimizer(campaign)
    first, second, third = optimizer.suggest(3)
    assert first.keys() == {"_id", "x"}
    extras = {"scan": np.int64(7), "drift": np.nan, "image": np.ones((2, 2))}
    outcomes = [
        {"_id": first["_id"], "out": (np.float32(2), 0.5), "x": 0.125, "ring": 0.75} | extras,
        {"_id": second["_id"], "out": np.array([3])},
        {"_id": third["_id"], "out": np.nan, "ring": 0.5},
    ]
    with pytest.raises(ValueError, match=r"none of \['out'\]"):
        optimizer.ingest([{"_id": first["_id"], "ot": 1}])
    optimizer.ingest(outcomes[:2])
    optimizer.ingest(outcomes)

    full, without_ring, failed = campaign.measurements()
    assert (full["parameters"], full["metadata"]) == ({"x": 0.125, "ring": 0.75}, {"scan": 7})
    assert (full["outputs"], full["std"]) == ({"out": 2}, {"out": 0.5})
    assert (without_ring["outputs"], failed["failed"]) == ({"out": 3}, True)


def test_an_output_that_is_no_number_draws_a_warning(client, caplog):
    optimizer = Optimizer(client.create(definition()))
    optimizer.ingest([{"_id": optimizer.suggest()[0]["_id"], "out": np.ones(3)}])
    assert "'out' should be a number" in caplog.text


def test_an_outcome_can_be_the_spectrum_that_an_output_is_reduced_from(client):
    outputs = [{"name": "area", "reduce": {"method": "integral"}}]
    optimizer = Optimizer(client.create(definition(outputs=outputs)))
    optimizer.ingest([{"_id": optimizer.suggest()[0]["_id"], "spectrum": np.array([0, 2.0, 0])}])
    assert optimizer.campaign.array(1)["values"] == [0, 2, 0]
    assert optimizer.campaign.measurements()[0]["outputs"]["area"] > 0


def test_the_best_points_are_the_pareto_set_within_the_requirements(client):
    outputs = [
        {"name": "flux", "goal": "maximize"},
        {"name": "size", "goal": "minimize"},
        {"name": "heat", "goal": "none", "require": {"max": 5}},
    ]
    optimizer = Optimizer(client.create(definition(outputs=outputs)))
    points, readings = optimizer.suggest(4), [(1, 1, 0), (3, 2, 0), (2, 3, 0), (9, 0, 9)]
    optimizer.ingest(
        [
            {"_id": point["_id"], "flux": (flux, 0), "size": (size, 0), "heat": (heat, 0)}
            for point, (flux, size, heat) in zip(points, readings, strict=True)
        ]
    )

    assert [best[0] for best in optimizer.get_best_points()] == [points[1]["_id"], points[0]["_id"]]
