"""Limits on outputs, goals with a value, and failures, through the live loop."""

import numpy as np
import pytest

from tests.support.api import body, coordinates


def measure(campaign, reading, rounds):
    """Run the loop. A reading of None is a failure."""
    made = []
    for _ in range(rounds):
        made.append(campaign.one())
        outputs = reading(*made[-1]["parameters"].values())
        result = {"failed": True} if outputs is None else {"outputs": outputs}
        body(campaign.post({"suggestion": made[-1]["id"]} | result))
    return coordinates(made)


def disc(x, y):
    return {"out": x + y, "load": x**2 + y**2}


@pytest.mark.parametrize("goal", ["none", "map"])
def test_the_best_point_lies_on_the_limit_and_within_it(lab, goal):
    limited = {"name": "load", "goal": goal, "require": {"max": 0.5}}
    campaign = lab(outputs=[{"name": "out", "goal": "maximize"}, limited])
    measure(campaign, disc, 22)
    best = campaign.best()
    assert best["outputs"]["load"] <= 0.5
    assert best["outputs"]["out"] > 0.99
    assert best["predicted"]["load"]["mean"] == pytest.approx(0.5, abs=0.02)


def test_a_search_finds_the_edge_of_a_failing_region(lab):
    campaign = lab(goal="maximize", recheck_after=0)
    measure(campaign, lambda x, y: {"out": x + y} if x**2 + y**2 < 0.5 else None, 30)
    assert campaign.best()["outputs"]["out"] > 0.9
