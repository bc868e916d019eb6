"""Named acquisitions and batch rules, through the live loop."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from nextpoint.app.campaign.acquisitions import ACQUISITIONS
from nextpoint.app.planning.vacancy import SPACING
from tests.support.api import body, coordinates, definition, detail

POINTS = np.random.default_rng(0).random((14, 2))
VALUES = np.exp(-8 * ((POINTS - [0.4, 0.6]) ** 2).sum(axis=1))
FOR_ONE_MINIMUM = [
    n for n, a in ACQUISITIONS.items() if "minimize" in a.goals and a.objectives[0] < 2
]
MIRRORS = {"lcb": "ucb", "minimum": "maximum"}


def loaded(lab, goal, sign=1, **strategy):
    output = {"name": "out", "goal": goal} | ({"value": 0.5} if goal in ("target", "level") else {})
    campaign = lab(outputs=[output], strategy=strategy)
    campaign.load(POINTS, sign * VALUES)
    return campaign


def reasons(campaign):
    return [each["reason"] for each in body(campaign.get("/suggestions"))["suggestions"]]


@pytest.mark.parametrize("name", FOR_ONE_MINIMUM)
def test_minimising_is_maximising_the_negative(lab, name):
    down = loaded(lab, "minimize", -1, acquisition=name)
    up = loaded(lab, "maximize", acquisition=MIRRORS.get(name, name))
    chosen = coordinates(down.ask())
    np.testing.assert_array_equal(chosen, coordinates(up.ask()))
    assert reasons(down) == [f"{name} out"]
    if "map" not in ACQUISITIONS[name].goals:
        assert np.linalg.norm(chosen - [0.4, 0.6]) < 0.3


@pytest.mark.parametrize("name", ["level_set", "target_probability", "ei", "thompson"])
def test_a_target_is_sought_where_the_value_is_predicted(lab, name):
    campaign = loaded(lab, "target", acquisition=name)
    predicted = campaign.predict(coordinates(campaign.ask()))
    assert abs(predicted["mean"] - 0.5) < 3 * predicted["std"] + 0.02


@pytest.mark.parametrize("name", ["ei", "pi", "ucb", "maximum", "knowledge_gradient"])
def test_a_monte_carlo_batch_spreads_out(lab, name):
    campaign = loaded(lab, "maximize", acquisition=name, batch="monte_carlo")
    assert pdist(coordinates(campaign.ask(3))).min() > 1.4 * SPACING


def test_kappa_and_a_mix_move_the_choice_from_the_top(lab):
    def distance(**strategy):
        return np.linalg.norm(coordinates(loaded(lab, "maximize", **strategy).ask()) - [0.4, 0.6])

    assert distance(acquisition="ucb", kappa=0) < 0.15 < distance(acquisition="ucb", kappa=50)
    assert distance(acquisition={"ei": 9, "variance": 1}) < 0.15
    assert distance(acquisition={"ei": 1, "variance": 9}) > 0.3


def test_pbo_fills_its_three_parts_in_order(lab):
    campaign = loaded(lab, "maximize", batch="pbo")
    body(campaign.post({"parameters": {"x": 1, "y": 0}, "failed": True}))
    campaign.ask(6)
    roles = ["acquisition"] * 3 + ["exploration"] * 2 + ["classification"]
    assert reasons(campaign) == [f"maximize out: {role}" for role in roles]


def test_aphbo_gives_a_freed_worker_the_role_that_fell_vacant(lab):
    campaign = loaded(lab, "maximize", batch="aphbo")
    body(campaign.post({"parameters": {"x": 1, "y": 0}, "failed": True}))
    held = [campaign.one(instrument=f"w{index}") for index in range(6)]

    def roles():
        return [reason.split()[2] for reason in reasons(campaign)]

    first = roles()
    assert sorted(first) == ["acquisition"] * 3 + ["classification"] + ["exploration"] * 2
    assert reasons(campaign)[0].split()[-2:] in (["by", name] for name in ("pi", "ei", "ucb"))
    for role in "exploration", "classification", "acquisition":
        worker = first.index(role)
        campaign.tell(held[worker], 0.1)
        campaign.one(instrument=f"w{worker}")
        assert roles()[-1] == role


@pytest.mark.parametrize(
    ("output", "strategy", "said"),
    [
        ({"goal": "target"}, {}, 'needs a "value"'),
        ({"value": 1}, {}, '"value" is for the goals'),
        ({"require": {}}, {}, 'needs "min", "max" or both'),
        ({"require": {"min": 2, "max": 1}}, {}, '"min" must be below "max"'),
        ({"goal": "level", "value": 1, "require": {"max": 0}}, {}, "lies outside"),
        ({}, {"acquisition": "varience"}, 'did you mean "variance"'),
        ({}, {"acquisition": "ei"}, 'needs an output with the goal "maximize"'),
        ({}, {"acquisition": {"variance": 0}}, "greater than 0"),
        ({}, {"acquisition": {"auto": 1}}, "unknown acquisition"),
        ({}, {"batch": "pbo"}, "needs an output with the goal"),
        ({}, {"kappa": 1}, 'kappa is for the acquisition "ucb"'),
        ({}, {"options": {"a": 1}}, "a site's own"),
        ({"goal": "maximize"}, {"acquisition": "thompson", "batch": "monte_carlo"}, "has no Monte"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(http, output, strategy, said):
    defined = definition(outputs=[{"name": "out"} | output], strategy=strategy)
    assert said in detail(http.post("/campaigns", json=defined), 422)
