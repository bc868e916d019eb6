"""Faults that optimisers are known for, each tried through the server."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.support.api import axis, body, coordinates, detail, eventually

GOALS = ["map", "maximize"]
POINTS = np.random.default_rng(0).uniform(size=(25, 2))
PROBES = np.random.default_rng(1).uniform(size=(20, 2))


def peak(x, y):
    return np.exp(-((x - 0.3) ** 2 + (y - 0.6) ** 2) / 0.1)


def integers(names, high):
    return [axis(name, 1, high, type="integer") for name in names]


@pytest.mark.parametrize("goal", GOALS)
def test_no_point_of_a_mixed_grid_comes_twice(lab, goal):
    choice = {"name": "d", "type": "categorical", "values": ["p", "q"]}
    grid = lab([*integers("abc", 4), choice], goal)
    made = grid.run(lambda a, b, c, d: -((a - 2) ** 2) - abs(b - c) + (d == "p"), 40)
    assert len({tuple(each["parameters"].values()) for each in made}) == 40


@pytest.mark.parametrize("goal", GOALS)
def test_open_points_and_batches_keep_their_distance(lab, goal):
    film = lab(goal=goal)
    film.load(POINTS, peak(*POINTS.T))
    made = [film.one(instrument=number) for number in range(4)] + film.ask(8)
    assert pdist(coordinates(made)).min() >= 0.01


def test_a_batch_stays_whole_and_legal_after_rounding(lab):
    grid = lab(integers("abc", 10), "maximize", constraints=["a + b + c <= 10"])
    rows = coordinates(grid.run(lambda a, b, c: a * b * c, 15) + grid.ask(10))
    assert len(np.unique(rows, axis=0)) == 25
    assert rows.sum(axis=1).max() <= 10
    assert (rows == rows.round()).all()


def test_an_optimum_at_a_log_bound_is_reached_and_never_overshot(lab):
    line = lab([axis("x", 0.0001, 0.2, scale="log")], "maximize")
    values = coordinates(line.run(np.log, 20))
    assert values.max() == 0.2
    assert values.min() >= 0.0001


def test_crowding_a_minimum_breaks_no_fit(lab):
    def ackley(x, y):
        waves = np.exp((np.cos(2 * np.pi * x) + np.cos(2 * np.pi * y)) / 2)
        return 20 + np.e - 20 * np.exp(-0.2 * np.hypot(x, y) / np.sqrt(2)) - waves

    film = lab([axis("x", -2, 3), axis("y", -3, 2)], "minimize")
    made = coordinates(film.run(ackley, 100))
    assert film.best()["outputs"]["out"] < 0.5
    assert np.isfinite(list(film.predict(made).values())).all()


def test_a_converged_search_still_gives_new_points(lab):
    values = coordinates(lab([axis("x")], "maximize").run(lambda x: x, 100))
    assert len(np.unique(values)) == 100
    assert (values.min() >= 0, values.max()) == (True, 1)


@pytest.mark.parametrize("goal", GOALS)
def test_replicates_are_all_used(lab, goal):
    film = lab(goal=goal)
    film.load([[0.5, 0.5]] * 3, [1.0, 1.2, 0.8])
    prediction = film.predict([[0.5, 0.5]])
    assert prediction["mean"] == pytest.approx(1, abs=0.05)
    assert prediction["measurement_std"] > max(prediction["std"], 0.08)


@pytest.mark.parametrize("goal", GOALS)
def test_constant_values_give_finite_predictions_and_spread_points(lab, goal):
    film = lab(goal=goal)
    assert "no measured value" in detail(
        film.post({"points": film.points(PROBES)}, "/predict"), 409
    )
    made = film.run(lambda x, y: 2, 1)
    assert film.predict(PROBES)["mean"] == pytest.approx(2)
    made += film.run(lambda x, y: 2, 24)
    assert film.predict(PROBES)["mean"] == pytest.approx(2)
    assert np.isfinite(film.predict(PROBES)["std"]).all()
    assert pdist(coordinates(made)).min() > 0.03
    assert body(film.get("/model"))["outputs"]["out"]["scores"]["r2"] is None


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("std", [None, 0.02])
@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1e-9), (1, 1e9), (5e-3, 10), (5e3, 1)])
def test_units_change_nothing(lab, goal, std, inputs, outputs):
    plain, scaled = lab(goal=goal), lab([axis("x", 0, inputs), axis("y", 0, inputs)], goal)
    plain.load(POINTS, peak(*POINTS.T), std)
    scaled.load(inputs * POINTS, outputs * peak(*POINTS.T), std and outputs * std)

    np.testing.assert_allclose(
        coordinates(scaled.ask()) / inputs, coordinates(plain.ask()), atol=1e-3
    )
    for name, expected in plain.predict(PROBES).items():
        found = scaled.predict(inputs * PROBES)[name] / outputs
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("acquisition", ["auto", "variance"])
def test_minimising_is_maximising_the_negative(lab, acquisition):
    up, down = (
        lab(goal=g, strategy={"acquisition": acquisition}) for g in ("maximize", "minimize")
    )
    np.testing.assert_array_equal(
        coordinates(up.run(peak, 25)), coordinates(down.run(lambda x, y: -peak(x, y), 25))
    )
    np.testing.assert_allclose(up.predict(PROBES)["mean"], -down.predict(PROBES)["mean"])


@pytest.mark.parametrize("goal", ["map", "minimize"])
def test_a_huge_penalty_leaves_the_ordinary_points_ranked(lab, goal):
    line, x = lab([axis("x")], goal), np.linspace(0, 1, 31)
    line.load(x[:, None], [*(1 + 0.2 * x[:30]), 1e50])
    mean = line.predict([[0.1], [0.4], [0.7]])["mean"]
    assert mean == pytest.approx([1.02, 1.08, 1.14], abs=0.025)
    assert line.rows()[-1]["outputs"]["out"] == 1e50
    assert len(line.ask(2)) == 2


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("comparison", ["<=", "=="])
def test_a_tiny_feasible_region_never_runs_out(lab, goal, comparison):
    names = "abcdefghij"
    mix = lab(
        [axis(name) for name in names], goal, constraints=[f"{'+'.join(names)} {comparison} 1"]
    )
    rows = coordinates(mix.run(lambda *parts: parts[0] - parts[1] ** 2, 30) + mix.ask(5))
    assert len(np.unique(rows, axis=0)) == 35
    assert rows.min() >= 0
    assert rows.sum(axis=1).max() <= 1 + 1e-9
    assert comparison == "<=" or rows.sum(axis=1).min() >= 1 - 1e-9


def test_the_best_is_not_a_lucky_draw(lab):
    line, rng = lab([axis("x")], "maximize"), np.random.default_rng(0)
    x = np.linspace(0, 1, 120)
    values = np.sin(3 * x) + 0.3 * rng.normal(size=120)
    values[110] = values.max() + 0.05
    line.load(x[:, None], values)
    assert line.best()["parameters"]["x"] == pytest.approx(np.pi / 6, abs=0.15)
    assert line.best()["predicted"]["out"]["mean"] == pytest.approx(1, abs=0.2)


def test_a_best_that_reads_back_just_past_its_bound_still_counts(lab):
    line = lab([axis("x", step=0.5)], "maximize")
    for point in line.ask(3):
        x = point["parameters"]["x"]
        line.tell(point, x, parameters={"x": x + 0.001})
    assert line.best()["parameters"] == {"x": 1.001}


def test_outputs_take_turns_and_may_lack_values(lab):
    outputs = [{"name": "out", "goal": "maximize"}, {"name": "b"}, {"name": "c", "goal": "none"}]
    film = lab(outputs=outputs)
    for turn in range(30):
        x, y = (point := film.one())["parameters"].values()
        values = {"out": peak(x, y), "b": x, "c": y if turn % 2 else None}
        body(film.post({"suggestion": point["id"], "outputs": values}))
    reasons = [each["reason"] for each in body(film.get("/suggestions"))["suggestions"]]
    assert reasons[0] == "space-filling"
    assert reasons[-4:] == ["maximize out", "map b"] * 2
    assert film.predict(PROBES, "c")["mean"] == pytest.approx(PROBES[:, 1], abs=0.1)


def test_a_failing_region_does_not_trap_the_campaign(lab):
    film = lab()
    for _ in range(80):
        x, y = (point := film.one())["parameters"].values()
        film.tell(point, None if x > 0.75 else np.sin(9 * x * y))
    assert np.mean([row["failed"] for row in film.rows()]) < 0.5


def test_the_model_reports_itself_in_the_users_units_and_honestly(lab):
    film = lab([axis("x", 0, 2000), axis("y", 0, 2)], model={"kernel": "matern52"})
    rng = np.random.default_rng(0)

    def truth(x, y):
        return 50 + 10 * np.sin(x / 200) * np.cos(5 * y)

    film.run(lambda x, y: truth(x, y) + rng.normal(), 200)

    report = body(film.post(route="/train", wait=True))
    model = report["outputs"]["out"]
    assert report["trained_on"] == model["trained_on"] == 200
    found, scores = model["hyperparameters"], model["scores"]
    assert found["kernel"] == "matern52"
    assert 500 < found["length_scales"]["x"] / found["length_scales"]["y"] < 2000
    assert found["noise_std"] == pytest.approx(1, abs=0.35)
    assert 0.88 <= scores["coverage"] <= 0.99
    probes = rng.uniform(size=(500, 2)) * [2000, 2]
    error = np.sqrt(np.mean((film.predict(probes)["mean"] - truth(*probes.T)) ** 2))
    assert 0.6 < scores["estimated_error"] / error < 1.6
    history = eventually(lambda: body(film.get("/model"))["outputs"]["out"]["history"][:-1])
    assert history[0]["estimated_error"] > scores["estimated_error"]
    assert film.post(route="/train").status_code == 202


def test_an_exact_campaign_past_its_limit_stores_all_and_says_what_it_models(lab):
    film = lab(model={"inference": "exact"})
    points = np.random.default_rng(0).uniform(size=(3600, 2))
    film.load(points, peak(*points.T), 0.01)
    film.run(peak, 2)
    report = body(film.get("/model"))
    assert len(film.rows()) == report["outputs"]["out"]["measurements"] == 3602
    assert 3000 <= report["outputs"]["out"]["modelled"] <= 3002
    assert "subset" in report["warnings"][0]
    assert film.predict(PROBES)["mean"] == pytest.approx(peak(*PROBES.T), abs=0.01)


def test_many_placeholders_do_not_hide_the_best(lab):
    film = lab([axis("x")], "minimize")
    x = np.linspace(0, 1, 41)
    film.load(x[:, None], np.where(x > 0.4, 1e50, 1 + (x - 0.2) ** 2))
    assert film.best()["parameters"]["x"] == pytest.approx(0.2, abs=0.06)


def test_a_candidate_that_reads_back_a_little_off_is_used_up(lab):
    film = lab(candidates=[{"x": x, "y": 0.5} for x in (0.1, 0.5, 0.9)])
    for _ in range(3):
        point = film.one()["parameters"]
        body(film.post({"parameters": point | {"x": point["x"] + 0.004}, "outputs": {"out": 1}}))
    assert body(film.get("/next"))["status"] == "finished"
