"""Campaigns with several optimised outputs."""

import numpy as np
import pytest

from tests.support.api import body, coordinates, definition, detail

PAIR = [{"name": "gain", "goal": "maximize"}, {"name": "cost", "goal": "minimize"}]


def run(campaign, measure, rounds, batch=1):
    for _ in range(rounds):
        results = [
            {"suggestion": each["id"], "outputs": measure(**each["parameters"])}
            for each in campaign.ask(batch)
        ]
        body(campaign.post(results))
    return body(campaign.get("/best"))["best"]


def trade_off(x, y):
    """The Pareto set is the line y = 0.3."""
    return {"gain": 100 * x, "cost": x**2 + 4 * (y - 0.3) ** 2}


@pytest.mark.parametrize(("acquisition", "fewest", "span"), [("auto", 10, 0.6), ("srmo", 4, 0.3)])
def test_batches_spread_along_the_front(lab, acquisition, fewest, span):
    campaign = lab(outputs=PAIR, strategy={"acquisition": acquisition})

    front = coordinates(run(campaign, trade_off, 5, batch=4))

    close = front[np.abs(front[:, 1] - 0.3) < 0.06, 0]
    assert len(close) >= fewest
    assert np.ptp(close) > span
    assert (np.diff(front[:, 0]) <= 0).all()


def test_the_front_keeps_to_a_requirement_and_may_have_a_target(lab):
    gain = {"name": "gain", "goal": "target", "value": 60}
    campaign = lab(outputs=[gain, PAIR[1] | {"require": {"min": 0.04}}])

    front = coordinates(run(campaign, trade_off, 5, batch=4))

    assert len(front) >= 6
    assert front[0, 0] == pytest.approx(0.6, abs=0.02)
    assert all(trade_off(*point)["cost"] >= 0.04 for point in front)


def test_four_objectives_are_scalarised_and_missing_values_do_no_harm(lab):
    campaign = lab(outputs=[{"name": name, "goal": "minimize"} for name in "abcd"])
    corners = dict(zip("abcd", [(0.1, 0.1), (0.1, 0.3), (0.3, 0.1), (0.3, 0.3)], strict=True))

    def distances(x, y):
        found = {name: np.hypot(x - u, y - v) ** 2 for name, (u, v) in corners.items()}
        return found | ({"d": None} if x > 0.8 else {})

    front = coordinates(run(campaign, distances, 4, batch=4))

    assert (np.abs(front - 0.2) < 0.15).all(axis=1).sum() >= 4


def test_patience_counts_from_the_last_change_of_the_pareto_set(lab):
    campaign = lab(outputs=PAIR, stop={"patience": 3})

    def post(*pairs):
        place = {"x": 0.5, "y": 0.5}
        body(
            campaign.post(
                [{"parameters": place, "outputs": {"gain": g, "cost": c}} for g, c in pairs]
            )
        )
        return body(campaign.get())["status"]

    assert post(*[(5, 5)] * 20, (4, 4), (3, 3), (2, 2), (1, 1)) == "running"
    assert post((1, 1), (4, 5)) == "running"
    assert post((0, 9)) == "finished"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"outputs": PAIR, "strategy": {"acquisition": "ei"}}, "these can: ehvi, srmo"),
        ({"outputs": PAIR[:1], "strategy": {"acquisition": "ehvi"}}, "1 optimised output;"),
        ({"outputs": PAIR, "strategy": {"batch": "aphbo"}}, "serves one optimised output"),
        ({"outputs": PAIR, "stop": {"value": 1}}, "use stop.patience"),
    ],
)
def test_what_needs_another_number_of_objectives_is_refused(http, fields, message):
    assert message in detail(http.post("/campaigns", json=definition(**fields)), 422)
