import copy
import pickle

import pandas as pd
import pytest
import yaml
from gest_api.vocs import VOCS, ContextualVariable, ContinuousVariable
from xopt import AsynchronousXopt, Evaluator, Xopt
from xopt.stopping_conditions import MaxEvaluationsCondition

from nextpoint.client.gest import Generator
from tests.support.api import definition

PLAIN = {"variables": {"x": [0, 1], "y": [0, 1]}, "objectives": {"f": "MINIMIZE"}}


def bowl(inputs):
    return {"f": (inputs["x"] - 0.3) ** 2 + (inputs["y"] - 0.6) ** 2}


def generator_for(vocs=None, name=None, **fields):
    return Generator(VOCS(**PLAIN | (vocs or {})), name or definition()["name"], seed=1, **fields)


def xopt_with(generator, function=bowl, **options):
    return Xopt(generator=generator, evaluator=Evaluator(function=function), **options)


def stored(generator):
    return [row["parameters"] | row["outputs"] for row in generator.campaign.measurements()]


def test_the_example_finds_the_smallest_beam(example):
    ran = example("xopt_tuning.py")
    generator, data = ran["generator"], ran["xopt"].data
    assert generator.campaign.best()["parameters"] == pytest.approx(
        {"q1": 1.2, "q2": -0.8}, abs=0.2
    )
    assert stored(generator) == data[["q1", "q2", "size"]].to_dict("records")
    assert [row["seconds"] for row in generator.campaign.measurements()] == [*data["xopt_runtime"]]


def test_a_run_resumed_from_its_files_stores_nothing_twice(tmp_path):
    generator = generator_for()
    files = {"xopt_dump_file": str(tmp_path / "dump"), "data_dump_file": str(tmp_path / "csv")}
    stop = MaxEvaluationsCondition(max_evaluations=6)
    first = xopt_with(generator, stopping_condition=stop, **files)
    first.random_evaluate(2, seed=0)
    first.run()
    measured = first.data[["x", "y", "f"]].to_dict("records")
    assert stored(generator) == measured

    dumped = yaml.safe_load((tmp_path / "dump").read_text())["data"]
    for data in first.data, pd.read_csv(tmp_path / "csv"), dumped, None:
        xopt_with(generator_for(name=generator.campaign.name), data=data)
        assert stored(generator) == measured

    with_replicate = pd.concat([first.data, first.data.tail(1)], ignore_index=True)
    for target in generator, generator_for():
        xopt_with(target, data=with_replicate)
        assert stored(target) == [*measured, measured[-1]]


def test_a_failed_evaluation_is_stored_as_failed():
    outcomes = iter([1, 0, 2])
    generator = generator_for()
    xopt = xopt_with(generator, lambda inputs: {"f": 1 / next(outcomes)}, strict=False)
    for _ in range(3):
        xopt.step()
    xopt_with(generator, data=xopt.data)
    rows = generator.campaign.measurements()
    assert [(row["outputs"]["f"], row["failed"]) for row in rows] == [(1, 0), (None, 1), (0.5, 0)]
    assert "ZeroDivisionError" in rows[1]["metadata"]["xopt_error_str"]


def test_every_kind_of_variable_makes_the_round_trip():
    variables = {
        "x": [0, 1],
        "turns": ContinuousVariable(domain=[1, 9], dtype=int),
        "slit": {0.1, 0.5, 0.2},
        "screen": {"yag", "otr"},
        "shutter": {True, False},
        "room": ContextualVariable(domain=[15, 30]),
    }
    vocs = {"variables": variables, "objectives": {"f": "EXPLORE"}, "constants": {"gain": 3}}
    generator = generator_for(vocs | {"observables": {"charge": "float", "file": "str"}})
    points = generator.suggest(4)
    for point in points:
        assert point.keys() == {"_id", "gain", *variables} - {"room"}
        assert (type(point["turns"]), type(point["shutter"]), point["gain"]) == (int, bool, 3)
        assert (point["slit"] in variables["slit"], point["screen"] in {"yag", "otr"}) == (1, 1)
    generator.ingest([p | {"f": 1, "charge": 2, "file": "a.h5", "room": 21} for p in points])

    row, info = generator.campaign.measurements()[0], generator.campaign.info()
    assert (row["outputs"], row["metadata"]) == ({"f": 1, "charge": 2}, {"gain": 3, "file": "a.h5"})
    assert row["parameters"]["room"] == 21
    assert row["parameters"]["shutter"] == str(points[0]["shutter"])
    assert [output["goal"] for output in info["outputs"]] == ["map", "none"]


def test_xopt_reads_a_contextual_variable_from_the_evaluator():
    variables = PLAIN["variables"] | {"room": ContextualVariable(domain=[15, 30])}
    generator = generator_for({"variables": variables})
    xopt_with(generator, lambda inputs: bowl(inputs) | {"room": 22.5}).step()
    assert [row["room"] for row in stored(generator)] == [22.5]


def test_asynchronous_xopt_runs():
    generator = generator_for()
    xopt = AsynchronousXopt(generator=generator, evaluator=Evaluator(function=bowl))
    for _ in range(3):
        xopt.step()
    assert stored(generator) == xopt.data[["x", "y", "f"]].to_dict("records")
    assert len(xopt.data) == 3


@pytest.mark.parametrize(
    ("vocs", "message"),
    [
        ({"variables": {"x": [0, 1], "room": "CONTEXTUAL"}}, "'room' needs a finite domain"),
        ({"variables": {"x": ContinuousVariable(domain=[0, 1], dtype=(float, 3))}}, "one number"),
        ({"variables": {"x": {1, "1"}}}, "the same as text"),
        ({"objectives": {}}, "outputs"),
    ],
)
def test_what_the_server_cannot_do_is_refused_and_makes_no_campaign(client, vocs, message):
    with pytest.raises(ValueError, match=message):
        generator_for(vocs, "refused")
    assert "refused" not in [each["name"] for each in client.campaigns()]


@pytest.mark.parametrize("limit", [["LESS_THAN", -0.4], ["BOUNDS", -0.9, -0.4]])
def test_constraints_and_two_objectives_give_a_feasible_pareto_set(limit):
    def trade_off(inputs):
        x, y = inputs["x"], inputs["y"]
        return {"f": x + (y - 0.5) ** 2, "g": x, "c": -x, "d": y}

    constraints = {"c": limit, "d": ["GREATER_THAN", 0.6]}
    objectives = {"f": "MINIMIZE", "g": "MAXIMIZE"}
    xopt = xopt_with(
        generator_for({"objectives": objectives, "constraints": constraints}), trade_off
    )
    for _ in range(16):
        xopt.step()

    front = [each["parameters"] for each in xopt.generator.campaign.pareto_set()]
    assert len(front) >= 5
    assert all(point["x"] >= 0.4 and point["y"] >= 0.6 for point in front)
    assert sum(point["y"] < 0.63 for point in front) >= 4


def test_suggest_gives_exactly_as_many_new_points_as_asked_for_or_none():
    generator = generator_for(stop={"measurements": 5})
    points = generator.suggest(2) + generator.suggest()
    with pytest.raises(ValueError, match="only 2 to give"):
        generator.suggest(3)
    points += generator.suggest(2)
    assert len({point["_id"] for point in points}) == 5

    results = [point | bowl(point) for point in points]
    generator.ingest(results[:2])
    generator.ingest(results)
    assert len(stored(generator)) == 5
    with pytest.raises(ValueError, match="it reached 5 measurements"):
        generator.suggest(1)


def test_results_that_lost_their_ids_do_not_pile_up_open_points():
    generator = generator_for()
    for _ in range(6):
        (point,) = generator.suggest(1)
        generator.ingest([{"x": point["x"], "y": point["y"]} | bowl(point)])
    states = [each["state"] for each in generator.campaign.suggestions()]
    assert states.count("measured") == 6
    assert states.count("open") <= 1


@pytest.mark.parametrize("unknown", [10**9, "elsewhere"])
def test_an_unknown_id_is_refused(unknown):
    generator = generator_for()
    with pytest.raises(ValueError, match=str(unknown)):
        generator.ingest([{"_id": unknown, "x": 0.5, "y": 0.5, "f": 1}])
    assert stored(generator) == []


def test_a_rerun_gets_the_points_left_open_and_finalize_gives_them_back():
    crashed = generator_for()
    points = crashed.suggest(2)
    rerun = generator_for(name=crashed.campaign.name)
    assert rerun.suggest(2) == points
    rerun.finalize()
    assert [each["state"] for each in rerun.campaign.suggestions()] == ["released"] * 2


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_goes_on_with_the_same_campaign(duplicate):
    generator = generator_for()
    (point,) = generator.suggest(1)
    twin = duplicate(generator)
    assert twin.suggest(1) != [point]
    twin.ingest([point | {"f": 1}])
    assert stored(generator) == [{"x": point["x"], "y": point["y"], "f": 1}]
