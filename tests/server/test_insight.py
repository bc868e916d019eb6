"""Quantiles, gradients, covariances and samples; comparing models; crossings."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from tests.support.api import axis, body, detail

LEVELS = [0.1, 0.5, 0.9]


def extras(campaign, rows, **asked):
    found = body(campaign.post({"points": campaign.points(rows)} | asked, "/predict"))
    found = found["outputs"]["out"]
    return {name: v if name == "gradients" else np.array(v) for name, v in found.items()}


def test_the_covariance_agrees_with_scikit_learn(lab):
    campaign = lab([axis("x", 0, 50)], model={"kernel": "matern32"})
    rows, asked = np.linspace(1, 49, 9)[:, None], np.array([[3.0], [4.5], [30.0], [55.0]])
    campaign.load(rows, 200 * np.sin(rows[:, 0] / 8), std=5.0)

    found = extras(campaign, asked, covariance=True)

    learned = body(campaign.get("/model"))["outputs"]["out"]["hyperparameters"]
    kernel = learned["signal_std"] ** 2 * Matern(learned["length_scales"]["x"], nu=1.5)
    reference = GaussianProcessRegressor(kernel, alpha=25.0, optimizer=None).fit(rows, rows[:, 0])
    expected = reference.predict(asked, return_cov=True)[1]
    np.testing.assert_allclose(found["covariance"], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("goal", ["map", "minimize"])
def test_draws_agree_with_the_moments_and_quantiles_of_a_skewed_output(lab, goal):
    rng = np.random.default_rng(0)
    campaign, rows = lab(goal=goal), rng.uniform(size=(60, 2))
    campaign.load(rows, np.exp(3 * np.sin(7 * rows[:, 0]) * np.cos(5 * rows[:, 1])))
    asked = [[0.3, 0.3], [0.33, 0.31], [0.95, 0.02]]

    found = extras(campaign, asked, quantiles=LEVELS, covariance=True, samples=20_000, seed=3)

    draws, std = found["samples"], found["std"]
    np.testing.assert_allclose((draws.mean(axis=0) - found["mean"]) / std, 0, atol=0.04)
    below = (draws[None] < found["quantiles"][:, None]).mean(axis=1)
    np.testing.assert_allclose(below.T, [LEVELS] * 3, atol=0.02)
    np.testing.assert_allclose(
        (np.cov(draws.T) - found["covariance"]) / std / std[:, None], 0, atol=0.1
    )
    again = [extras(campaign, asked, samples=2, seed=seed)["samples"] for seed in (3, 3, None)]
    assert (again[0] == again[1]).all()
    assert (again[0] != again[2]).all()


def test_gradients_are_in_the_users_units_also_on_a_log_axis(lab):
    solvent = {"name": "solvent", "type": "categorical", "values": ["water"]}
    campaign = lab([axis("x", 0, 500), axis("dose", 0.01, 100, scale="log"), solvent], "minimize")
    rows = np.random.default_rng(0).uniform(size=(25, 2))
    points = [
        {"x": 500 * a, "dose": 10 ** (4 * b - 2), "solvent": "water"} for a, b in rows.tolist()
    ]
    values = [0.01 * point["x"] + np.log(point["dose"]) for point in points]
    body(
        campaign.post(
            [{"parameters": p, "outputs": {"out": y}} for p, y in zip(points, values, strict=True)]
        )
    )

    asked = {"points": [{"x": 200, "dose": 2, "solvent": "water"}], "gradients": True}
    slopes = body(campaign.post(asked, "/predict"))["outputs"]["out"]["gradients"]

    assert slopes == {"x": [pytest.approx(0.01, rel=0.02)], "dose": [pytest.approx(0.5, rel=0.02)]}


def test_extras_past_a_limit_are_refused(lab):
    campaign = lab()
    asked = {"points": campaign.points(np.zeros((2001, 2))), "covariance": True}
    assert "2000 points" in detail(campaign.post(asked, "/predict"), 413)
    asked = {"points": asked["points"][:200], "samples": 100_000}
    assert "send fewer points" in detail(campaign.post(asked, "/predict"), 413)
    assert "quantiles[0]" in detail(campaign.post(asked | {"quantiles": [1]}, "/predict"), 422)


def test_comparing_ranks_a_smooth_kernel_first_on_smooth_data_and_changes_nothing(lab):
    rng = np.random.default_rng(1)
    campaign, rows = lab(model={"kernel": "matern12"}), rng.uniform(size=(40, 2))
    values = np.sin(5 * rows[:, 0]) + rows[:, 1] ** 2
    campaign.load(np.tile(rows, (2, 1)), np.tile(values, 2) + 0.01 * rng.normal(size=80))
    before = body(campaign.get())

    asked = {"models": {"smooth": {"model": {"kernel": "rbf"}}}, "folds": 3}
    smooth, current = body(campaign.post(asked, "/compare"))["outputs"]["out"]

    assert (smooth["name"], current["name"], smooth["tested"]) == ("smooth", "current", 80)
    assert current["behind"] == pytest.approx(
        smooth["scores"]["log_score"] - current["scores"]["log_score"]
    )
    assert current["behind"] > 3 * current["behind_std"]
    # Had a replicate been trained on, the rough kernel would have looked nearly perfect.
    assert current["scores"]["rmse"] > 0.05
    assert body(campaign.get()) == before


def test_comparing_forward_tests_on_the_later_half_and_so_finds_forecasts_harder(lab):
    campaign, times = lab([axis("t")]), np.linspace(0, 1, 40)
    campaign.load(times[:, None], np.random.default_rng(0).normal(size=40).cumsum() + 60 * times)

    (shuffled,), (forward,) = (
        body(campaign.post({"folds": 2} | more, "/compare"))["outputs"]["out"]
        for more in ({}, {"forward": "t"})
    )

    assert (shuffled["tested"], forward["tested"]) == (40, 20)
    assert forward["scores"]["rmse"] > 1.5 * shuffled["scores"]["rmse"]


def test_a_wrong_comparison_is_refused_with_its_place(lab):
    campaign = lab()

    def refusal(status=422, **asked):
        return detail(campaign.post(asked, "/compare"), status)

    assert refusal(models={"a": {"model": {"kernl": "rbf"}}}).startswith("models.a: model")
    assert 'did you mean "out"' in refusal(models={"a": {"outputs": {"oot": {}}}})
    assert "would change the data" in refusal(models={"a": {"outputs": {"out": {"name": "b"}}}})
    assert "own model" in refusal(models={"current": {}})
    assert refusal(forward="z").startswith("forward: unknown parameter")
    assert "too few" in refusal(409)


def test_a_crossing_is_found_on_the_right_curve_and_is_null_out_of_sight(lab):
    campaign = lab([axis("cycle", 0, 1000), axis("rate", 1, 3)], "minimize")
    rows = np.random.default_rng(0).uniform([0, 1], [1000, 3], (30, 2))
    campaign.load(rows, 1 - 2e-4 * rows[:, 0] * rows[:, 1], std=0.002)
    asked = {"output": "out", "along": "cycle", "threshold": 0.8, "at": {"rate": 2}}

    found = body(campaign.post(asked, "/crossing"))
    early = body(campaign.post(asked | {"until": 300}, "/crossing"))

    low, _, high = found["quantiles"]
    assert (found["direction"], found["probability"]) == ("falling", 1)
    assert 470 < low < 500 < high < 530
    assert (early["probability"], early["quantiles"]) == (0, [None] * 3)
    assert '"rate"' in detail(campaign.post(asked | {"at": {}}, "/crossing"), 422)
    assert "until should" in detail(campaign.post(asked | {"until": -1}, "/crossing"), 422)
