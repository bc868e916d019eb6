"""Declared kernels, means and symmetries, through a real server."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.support.api import axis, body, coordinates, definition, detail

RNG = np.random.default_rng(0)
UNIT = RNG.uniform(size=(40, 2))
ANGLE = axis("phi", 0, 360, period=360)
SQUARE = [axis("x", -1, 1), axis("y", -1, 1)]
METALS = [{"name": n, "type": "categorical", "values": ["Fe", "Co", "Ni"]} for n in "ab"]


def values_of(campaign):
    return body(campaign.post(route="/train", wait=True))["outputs"]["out"]["hyperparameters"]


def turned(rows, degrees, centre):
    z = (rows - centre) @ [1, 1j] * np.exp(1j * np.radians(degrees))
    return np.c_[z.real, z.imag] + centre


@pytest.mark.parametrize("kernel", ["auto", "rotated"])
def test_predictions_are_symmetric_on_asymmetric_data(lab, kernel):
    rotation = {"rotation": 6, "parameters": ["h", "k"], "centre": [2, 1]}
    model = {"symmetry": [rotation], "kernel": kernel}
    campaign = lab([axis("h", 0, 5), axis("k", -1, 2)], model=model)
    rows = UNIT * [5, 3] - [0, 1]
    campaign.load(rows, np.sin(np.hypot(*(rows - [2, 1]).T) * 2) + 0.1 * rows[:, 0])
    campaign.post(route="/train", wait=True)

    here, there = campaign.predict(rows + 0.2), campaign.predict(turned(rows + 0.2, 60, [2, 1]))

    assert np.ptp(here["mean"]) > 1
    for field in "mean", "std":
        np.testing.assert_allclose(here[field], there[field], atol=1e-5)


def test_no_suggestion_is_near_the_twin_of_another(lab):
    campaign = lab(SQUARE, model={"symmetry": [{"mirror": ["x", "y"]}]})
    made = campaign.run(lambda x, y: np.cos(3 * x) * y**2, 12) + campaign.ask(4)
    assert pdist(np.abs(coordinates(made))).min() > 0.05


@pytest.mark.parametrize(
    ("parameters", "model", "distinct"),
    [
        (
            [axis(n, -2, 2, step=1) for n in "xy"],
            {"symmetry": [{"rotation": 4, "parameters": ["x", "y"]}]},
            7,
        ),
        ([ANGLE | {"step": 90, "max": 720}], {}, 4),
        (METALS, {"symmetry": [{"permutation": ["a", "b"]}]}, 6),
        (
            [axis("up", -90, 90, step=90), ANGLE | {"step": 90}],
            {"spheres": [{"elevation": "up", "azimuth": "phi"}]},
            6,
        ),
    ],
)
def test_a_finite_space_finishes_once_only_twins_are_left(lab, parameters, model, distinct):
    campaign = lab(parameters, model=model)
    for suggestion in *campaign.ask(distinct - 1), None:
        campaign.tell(suggestion or campaign.one(), RNG.normal())

    assert campaign.ask() == []
    assert body(campaign.get())["status"] == "finished"


def test_an_angle_joins_its_ends(lab):
    campaign = lab([ANGLE])
    angles = np.linspace(20, 290, 12)[:, None]
    campaign.load(angles, np.sin(np.radians(angles[:, 0])))

    found = campaign.predict([[0], [360], [340]])["mean"]

    assert found[0] == pytest.approx(found[1], abs=1e-9)
    assert found[2] == pytest.approx(np.sin(np.radians(340)), abs=0.03)


def test_hyperparameters_are_set_and_shown_by_one_name_in_the_users_units(lab):
    limits = {
        "length_x": 30,
        "length_y": {"prior": {"mean": 0.5, "std": 0.001}},
        "noise_std": {"min": 20, "max": 50},
        "mean": 700,
    }
    parameters = [axis("x", 100, 300), axis("y", 1, 1000, scale="log")]
    free, campaign = (
        lab(parameters, "minimize", model=m) for m in ({}, {"hyperparameters": limits})
    )
    for each in free, campaign:
        each.load(np.c_[100 + 200 * UNIT[:, 0], 1000 ** UNIT[:, 1]], 100 * np.sin(UNIT @ [5, 3]))

    found = values_of(campaign)

    assert found["values"].keys() == values_of(free)["values"].keys()
    expected = {"length_x": 30, "length_y": 0.5, "noise_std": 20, "mean": 700}
    assert {name: found["values"][name] for name in limits} == pytest.approx(expected, rel=0.01)
    assert found["length_scales"] == pytest.approx({"x": 30, "y": 0.5}, rel=0.01)
    assert campaign.predict([[9000, 1]])["mean"] == pytest.approx(700)


@pytest.mark.parametrize("goal", ["map", "minimize"])
@pytest.mark.parametrize(
    ("mean", "law", "expected"),
    [
        ("linear", lambda t: 5 - 0.02 * t, {"intercept": -5, "slope_t": -0.02}),
        (
            {"formula": "a * exp(-t / tau)", "coefficients": {"a": 1, "tau": 100}},
            lambda t: 40 * np.exp(-t / 250),
            {"a": 40, "tau": 250},
        ),
    ],
)
def test_a_means_coefficients_are_trained_and_govern_far_away(lab, goal, mean, law, expected):
    campaign = lab([axis("t", 0, 1000)], goal, model={"mean": mean})
    campaign.load(400 * UNIT[:, :1], law(400 * UNIT[:, 0]) + 0.02 * np.sin(1e4 * UNIT[:, 1]))

    found, far = values_of(campaign)["values"], campaign.predict([[1000]])

    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert abs(far["mean"] - law(1000)) < 3 * far["std"] < 0.5


@pytest.mark.parametrize(
    "model",
    [
        {"kernel": {"sum": [{"type": "auto", "parameters": [name]} for name in "xy"]}},
        {"kernel": {"type": "varying", "centres": 4}},
        {"symmetry": [{"mirror": "y"}], "mean": "linear", "constraints": ["length_x < length_y"]},
    ],
)
def test_a_search_finds_the_top_with_a_declared_model(lab, model):
    campaign = lab(SQUARE, "maximize", model=model)
    campaign.run(lambda x, y: -((x - 0.3) ** 2) - (y**2 - 0.4) ** 2, 22)
    assert campaign.best()["outputs"]["out"] > -0.002


def mirrored(**more):
    return {"symmetry": [{"mirror": "x"}]} | more


REFUSALS = {
    'did you mean "periodic"': {"kernel": "perodic"},
    "'nu'": {"kernel": {"type": "rbf", "nu": 2}},
    "has options": {"kernel": {"type": "deep", "options": {"hidden": 10**9}}},
    "required argument": {"kernel": "matern"},
    'sees the parameter "y"': {"kernel": {"type": "rbf", "parameters": ["x"]}},
    'sum[1]: unknown parameter "z"': {
        "kernel": {"sum": ["rbf", {"type": "rbf", "parameters": ["z"]}]}
    },
    'need a "name"': {"kernel": {"product": ["rbf", "matern12"]}},
    'just one of "type"': {"kernel": {}},
    'did you mean "length_x"': {"hyperparameters": {"lenght_x": 1}},
    "is above 0": {"hyperparameters": {"length_x": {"max": -1}}},
    "billion": {"hyperparameters": {"length_x": 1e-300}},
    "in that order": {"hyperparameters": {"length_x": {"min": 2, "max": 1}}},
    'unknown name "x"': {"constraints": ["x < 1"]},
    "meet them all": {"constraints": ["length_x > 2 * length_y", "length_y > length_x"]},
    'unknown name "b"': {"mean": {"formula": "a + b", "coefficients": {"a": 1}}},
    "does not use": {"mean": {"formula": "x", "coefficients": {"a": 1}}},
    "no finite value": {"mean": {"formula": "log(x - 5)"}},
    "symmetry makes equal": mirrored(mean={"formula": "a * x", "coefficients": {"a": 0}}),
    "share a centre": {"symmetry": [{"mirror": "x"}, {"mirror": "x", "centre": 0.5}]},
    "treat them alike": {
        "symmetry": [{"rotation": 16, "parameters": ["x", "y"]}],
        "kernel": "deep",
    },
    "one with a period": {"symmetry": [{"rotation": 3, "parameters": ["x"]}]},
    "needs a period": {"spheres": [{"polar": "x", "azimuth": "y"}]},
    "run up from 0": {"simplices": [["x", "y"]]},
    "not a category": {"embedded": ["x"]},
    "two parameters or more": {"isotropic": [["x"]]},
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_model_that_cannot_work_is_refused(http, reason):
    answer = http.post("/campaigns", json=definition(SQUARE, model=REFUSALS[reason]))
    assert reason in detail(answer, 422)


@pytest.mark.parametrize(
    ("parameters", "model", "reason"),
    [
        ([axis("x", 10, 20)], mirrored(), 'unless you give "centre"'),
        ([axis("x", 1, 20, scale="log", period=3)], {}, "cannot have a period"),
        ([axis("x", unit="mm"), axis("y", unit="K")], {"isotropic": [["x", "y"]]}, "in unit"),
    ],
)
def test_parameters_that_do_not_suit_a_declaration_are_refused(http, parameters, model, reason):
    assert reason in detail(http.post("/campaigns", json=definition(parameters, model=model)), 422)
