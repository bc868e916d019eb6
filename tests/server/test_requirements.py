"""Limits on outputs, goals with a value, and failures, through the live loop."""

import numpy as np
import pytest

from tests.support.api import axis, body, coordinates

GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), axis=-1).reshape(-1, 2)
LOAD = {"name": "load", "goal": "none", "require": {"max": 0.5}}


def outcome(outputs):
    return {"failed": True} if outputs is None else {"outputs": outputs}


def measure(campaign, reading, rounds):
    """Run the loop. A reading of None is a failure."""
    made = []
    for _ in range(rounds):
        made.append(campaign.one())
        outputs = reading(*made[-1]["parameters"].values())
        body(campaign.post({"suggestion": made[-1]["id"]} | outcome(outputs)))
    return coordinates(made)


def load(campaign, reading, rows=GRID):
    points = campaign.points(rows)
    body(campaign.post([{"parameters": p} | outcome(reading(*p.values())) for p in points]))


def disc(x, y, *_):
    return {"out": x + y, "load": x**2 + y**2}


def acquisition(campaign, output="out"):
    ticks = np.linspace(0, 1, 11).tolist()
    values = {"x": ticks, "y": ticks} | {name: [0.5] for name in campaign.names[2:]}
    asked = {"output": output, "layer": "acquisition", "values": values}
    return np.array(body(campaign.post(asked, "/slice"))["acquisition"], float).reshape(11, 11)


def test_the_best_point_lies_on_the_limit_and_within_it(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD | {"goal": "map"}])
    measure(campaign, disc, 18)
    best = campaign.best()
    assert best["outputs"]["load"] <= 0.5
    assert best["outputs"]["out"] > 0.99
    assert best["predicted"]["load"]["mean"] == pytest.approx(0.5, abs=0.02)
    shown = acquisition(campaign)
    assert shown[8:, 8:].max() < 1e-6 < shown.max()


def test_a_minimised_output_can_have_a_floor(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "minimize", "require": {"min": 0.6}}])
    measure(campaign, lambda x, y: {"out": x + y}, 14)
    assert 0.6 <= campaign.best()["outputs"]["out"] < 0.605


def test_best_and_the_stop_rule_pass_over_what_breaks_a_limit_or_lacks_its_value(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD], stop={"value": 5})
    load(campaign, lambda x, y: {"out": 9, "load": 0.6}, [[0, 0]])
    load(campaign, lambda x, y: {"out": 8}, [[0, 1]])
    assert "meets every requirement" in body(campaign.get("/best"))["reason"]
    assert body(campaign.get())["status"] == "running"
    load(campaign, lambda x, y: {"out": 6, "load": 0.5}, [[1, 1]])
    assert campaign.best()["measurement"] == 3
    assert body(campaign.get())["stopped_by"] == "value"


def test_a_limit_on_counts_is_one_on_their_rate(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD | {"noise": "poisson"}])
    for x, seconds in (0.2, 1000), (0.8, 10):
        outputs = {"out": x, "load": 100}
        body(
            campaign.post({"parameters": {"x": x, "y": x}, "outputs": outputs, "seconds": seconds})
        )
    assert campaign.best()["measurement"] == 1


def test_a_search_goes_on_while_a_limited_output_has_no_value(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD])
    load(campaign, lambda x, y: {"out": -((x - 0.6) ** 2) - (y - 0.6) ** 2})
    assert coordinates(campaign.ask())[0] == pytest.approx([0.6, 0.6], abs=0.1)
    assert list(body(campaign.get("/model"))["outputs"]) == ["out"]


@pytest.mark.parametrize("by", ["limit", "failures"])
def test_a_map_keeps_to_the_feasible_part_and_judges_its_error_there(lab, by):
    def reading(x, y):
        if by == "limit":
            return {"out": np.sin(3 * x + y), "load": x}
        return {"out": np.sin(3 * x + y)} if x <= 0.5 else None

    campaign = lab(outputs=[{"name": "out"}, LOAD][: 1 + (by == "limit")])
    points = measure(campaign, reading, 36)
    assert np.mean(points[12:, 0] > 0.5) < 0.25
    assert body(campaign.get("/model"))["outputs"]["out"]["scores"]["estimated_nrmse"] < 0.05
    assert acquisition(campaign)[8:].max() < 0.05


def test_a_search_finds_the_edge_of_a_failing_region_with_fewer_failures(lab):
    shares = []
    for failures in "ignore", "learn":
        campaign = lab(goal="maximize", recheck_after=0, strategy={"failures": failures})
        points = measure(campaign, lambda x, y: {"out": x + y} if x + 2 * y < 2 else None, 26)
        shares.append(np.mean(points @ [1, 2] >= 2))
    assert campaign.best()["outputs"]["out"] > 1.4
    assert shares[1] < 0.5 < shares[0]


def test_excluding_the_only_failure_brings_the_plain_search_back(lab):
    plain, troubled = lab(goal="maximize"), lab(goal="maximize")
    for campaign in plain, troubled:
        load(campaign, lambda x, y: {"out": -((x - 0.6) ** 2) - (y - 0.6) ** 2})
    load(troubled, lambda x, y: None, [[0.6, 0.6]])
    troubled.best()
    body(troubled.patch("/measurements/26", excluded=True))
    assert coordinates(troubled.ask()) == pytest.approx(coordinates(plain.ask()), abs=0.01)


def test_a_target_is_approached_and_ends_the_campaign(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "target", "value": 0.3}], stop={"value": 0.301})
    for _ in range(16):
        measure(campaign, lambda x, y: {"out": np.exp(x) * y}, 1)
        if body(campaign.get())["status"] == "finished":
            break
    assert body(campaign.get())["stopped_by"] == "value"
    assert campaign.best()["outputs"]["out"] == pytest.approx(0.3, abs=1e-3)


def test_a_level_is_traced_all_along(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "level", "value": 0.5}])
    points = measure(campaign, lambda x, y: {"out": x**2 + y**2}, 24)[12:]
    assert np.median(np.abs((points**2).sum(axis=1) - 0.5)) < 0.04
    assert np.ptp(np.arctan2(*points.T)) > 1.2


def test_a_large_campaign_is_searched_under_limits_and_failures(lab):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD])
    rows = np.random.default_rng(0).random((260, 2))
    load(campaign, lambda x, y: None if y > 0.8 else disc(x, y), rows)
    measure(campaign, disc, 3)
    assert 0.995 < campaign.best()["outputs"]["out"] <= 1


SETTINGS = {
    "start": {"start": {"x": 0.25, "y": 0.25}},
    "observed": {"parameters": [axis("x"), axis("y"), axis("ring", controlled=False)]},
    "candidates": {
        "candidates": [{"x": x / 10, "y": y / 10} for x in range(11) for y in range(11)]
    },
    "travel": {"parameters": [axis("x", speed=1), axis("y", speed=1)]},
    "regions": {"regions": [{"box": {"x": [0, 0.6]}, "weight": 3}]},
    "coupled": {"model": {"correlated": [["out", "load"]]}},
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_limits_and_failures_work_in_every_setting(lab, setting):
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, LOAD], **SETTINGS[setting])
    rows = np.random.default_rng(0).random((20, 3))[:, : len(campaign.names)]
    load(campaign, lambda x, y, *_: None if y > 0.85 else disc(x, y), rows)
    chosen = coordinates(campaign.ask(2))
    assert (chosen**2).sum(axis=1).max() < 0.6
    assert chosen.sum(axis=1).max() > 0.8
    assert campaign.best()["outputs"]["load"] <= 0.5
    x, y = np.unravel_index(np.nanargmax(acquisition(campaign)), (11, 11))
    assert (x + y, x * x + y * y) == (pytest.approx(9.5, abs=0.5), pytest.approx(47, abs=7))
