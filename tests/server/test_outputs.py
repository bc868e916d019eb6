"""Several outputs, ranges and shapes, as a user meets them."""

import numpy as np
import pytest

from tests.support.api import axis, body, definition, detail

LEVELS = [0.05, 0.5, 0.95]
CATEGORY = {"name": "c", "type": "categorical", "values": ["p", "q"]}


def load(campaign, rows, **columns):
    results = [
        {
            "parameters": point,
            "outputs": {k: v[i] for k, v in columns.items() if not np.isnan(v[i])},
        }
        for i, point in enumerate(campaign.points(rows))
    ]
    body(campaign.post(results))


def predicted(campaign, rows, **extras):
    found = body(campaign.post({"points": campaign.points(rows)} | extras, "/predict"))["outputs"]
    return {
        name: {k: np.array(list(v.values()) if isinstance(v, dict) else v) for k, v in each.items()}
        for name, each in found.items()
    }


def curves(found):
    """The mean, the quantiles and the samples, one in each row."""
    return np.vstack([found["mean"], found["quantiles"], found["samples"]])


def run(campaign, measure, rounds):
    for _ in range(rounds):
        suggestion = campaign.one()
        outputs = measure(*suggestion["parameters"].values())
        body(campaign.post({"suggestion": suggestion["id"], "outputs": outputs}))


def next_reason(campaign):
    made = campaign.one()
    listed = body(campaign.get("/suggestions"))["suggestions"]
    return next(each["reason"] for each in listed if each["id"] == made["id"])


def model_of(campaign):
    found = body(campaign.get("/model"))
    assert not found["warnings"]
    return found["outputs"]


def grid(*ticks):
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, len(ticks))


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("goal", ["map", "minimize"])
def test_a_range_and_shapes_hold_together_on_a_log_axis_with_readings_outside(lab, goal):
    rng = np.random.default_rng(0)
    shape = {"range": [0, 1], "increasing": ["dose"], "concave": ["dose"], "decreasing": ["t"]}
    parameters = [axis("dose", 0.1, 100, scale="log"), axis("t", 20, 80)]
    campaign = lab(parameters, outputs=[{"name": "out", "goal": goal} | shape])

    def truth(rows):
        return np.minimum(rows[:, 0] / (rows[:, 0] + rows[:, 1] / 20) * 1.1, 1)

    rows = np.column_stack([10 ** rng.uniform(-1, 2, 30), rng.uniform(20, 80, 30)])
    values = truth(rows) + 0.08 * rng.normal(size=30)
    load(campaign, rows, out=values)
    doses = np.geomspace(0.1, 100, 70)
    asked = grid(doses, np.linspace(20, 80, 7))

    found = predicted(campaign, asked, quantiles=LEVELS, samples=5, gradients=True)["out"]

    surfaces = curves(found).reshape(-1, 70, 7)
    slopes = np.diff(surfaces, axis=1) / np.diff(doses)[:, None]
    assert 0 <= surfaces.min() <= surfaces.max() <= 1
    assert slopes.min() > -1e-9
    assert np.diff(slopes, axis=1).max() < 1e-9
    assert np.diff(surfaces, axis=2).max() < 1e-9
    assert rms(found["mean"] - truth(asked)) < 0.06
    assert np.ptp(found["samples"], axis=0).mean() > 0.02
    low, _, high = found["quantiles"]
    assert ((low <= found["mean"] + 1e-3) & (found["mean"] <= high + 1e-3)).all()
    outside = ((values < 0) | (values > 1)).sum()
    assert model_of(campaign)["out"]["notes"]["readings_outside_range"] == outside > 0
    assert next_reason(campaign) == f"{goal} out"


def test_a_shape_holds_for_each_category_even_where_the_data_deny_it(lab):
    campaign = lab([CATEGORY, axis("x")], outputs=[{"name": "out", "increasing": ["x"]}])
    points = [{"c": c, "x": x} for c in "pq" for x in np.linspace(0, 1, 12).tolist()]
    body(campaign.post([{"parameters": p, "outputs": {"out": np.sin(8 * p["x"])}} for p in points]))
    points = [{"c": c, "x": x} for c in "pq" for x in np.linspace(-0.2, 1.2, 200).tolist()]

    found = body(campaign.post({"points": points}, "/predict"))["outputs"]["out"]

    means = np.reshape(found["mean"], (2, 200))
    assert np.diff(means).min() > -1e-9
    assert np.abs(means).max() < 3


def test_a_one_sided_range_holds_in_the_loop_and_leaves_the_noise_alone(lab):
    rng = np.random.default_rng(0)
    campaign = lab([axis("x")], outputs=[{"name": "out", "range": [0, None]}])
    campaign.run(lambda x: max(np.sin(9 * x), 0) + 0.1 * rng.normal(), 25)

    found = predicted(campaign, np.linspace(0, 1, 200)[:, None], quantiles=LEVELS, samples=5)["out"]

    assert curves(found).min() == 0
    assert found["measurement_std"].min() > 0.04


def wave(x, y):
    return np.sin(7 * x) * np.cos(5 * y) + x


def test_a_cheap_output_guides_the_search_for_a_dear_one(lab):
    rng = np.random.default_rng(0)
    outputs = [{"name": "cheap", "goal": "none"}, {"name": "dear", "goal": "minimize"}]
    campaign = lab(outputs=outputs, model={"correlated": [["cheap", "dear"]]})
    rows = rng.uniform(size=(50, 2))
    load(campaign, rows, cheap=wave(*rows.T))

    def dear(x, y):
        return 5 - 2 * wave(x, y) + 0.3 * y

    run(campaign, lambda x, y: {"dear": dear(x, y)}, 10)

    asked = grid(*[np.linspace(0, 1, 30)] * 2)
    assert next_reason(campaign) == "minimize dear"
    assert campaign.best()["outputs"]["dear"] < dear(*asked.T).min() + 0.05
    assert rms(predicted(campaign, asked)["dear"]["mean"] - dear(*asked.T)) < 0.3
    assert model_of(campaign)["dear"]["notes"]["correlations"]["cheap"] < -0.9


def test_a_noisy_output_leans_on_a_clean_one_which_keeps_its_own_model(lab):
    rng, outputs = np.random.default_rng(0), [{"name": "noisy"}, {"name": "clean"}]
    campaign = lab(outputs=outputs, model={"correlated": [["noisy", "clean"]]})
    rows, asked = rng.uniform(size=(2, 40, 2))
    load(campaign, rows, clean=wave(*rows.T), noisy=wave(*rows.T) + 0.3 * rng.normal(size=40))

    found, reported = predicted(campaign, asked, samples=1000, seed=0), model_of(campaign)

    assert [reported[name]["notes"]["predicted_alone"] for name in found] == [False, True]
    assert rms(found["noisy"]["mean"] - wave(*asked.T)) < 0.18
    widest = found["clean"]["std"].argmax()
    assert np.corrcoef([each["samples"][:, widest] for each in found.values()])[0, 1] > 0.12


def test_a_limit_on_a_correlated_output_is_searched_within(lab):
    outputs = [
        {"name": "a", "goal": "maximize"},
        {"name": "b", "goal": "none", "require": {"max": 1.2}, "increasing": ["x"]},
    ]
    campaign = lab([axis("x")], outputs=outputs, model={"correlated": [["a", "b"]]})

    run(campaign, lambda x: {"a": np.sin(2 * x), "b": 2 * x}, 12)

    assert campaign.best()["parameters"]["x"] == pytest.approx(0.58, abs=0.025)
    assert model_of(campaign).keys() == {"a", "b"}


def test_eight_fractions_stay_on_the_simplex_with_zeros_gaps_and_rounding(lab):
    rng, names = np.random.default_rng(0), [f"phase{k}" for k in range(8)]
    centres, rates = rng.uniform(size=(8, 2)), rng.normal(size=8)
    outputs = [{"name": name} for name in names]
    model = {"sum_to_one": names, "isotropic": [["x", "y"]]}
    campaign = lab([axis("x"), axis("y"), axis("time")], outputs=outputs, model=model)

    def truth(rows):
        logs = rows[:, 2:] * rates - np.square(rows[:, None, :2] - centres).sum(axis=2) / 0.2
        weights = np.maximum(np.exp(logs - logs.max(axis=1, keepdims=True)) - 0.05, 0)
        return weights / weights.sum(axis=1, keepdims=True)

    rows = rng.uniform(size=(30, 3))
    values = np.where(rng.uniform(size=(30, 8)) < 0.05, np.nan, truth(rows).round(2))
    load(campaign, rows, **dict(zip(names, values.T, strict=True)))
    run(campaign, lambda *x: dict(zip(names, truth(np.array([x]))[0], strict=True)), 3)
    asked = grid(*[np.linspace(0, 1, 5)] * 3)

    found = predicted(campaign, asked, quantiles=LEVELS, samples=4, gradients=True)

    everything = np.array([curves(found[name]) for name in names])
    assert (values == 0).any()
    assert 0 <= everything.min() <= everything.max() <= 1
    np.testing.assert_allclose(everything[:, [0, 4, 5, 6, 7]].sum(axis=0), 1, atol=1e-9)
    np.testing.assert_allclose(sum(found[name]["gradients"] for name in names), 0, atol=1e-6)
    assert rms(everything[:, 0].T - truth(asked)) < 0.07
    reported = model_of(campaign)["phase0"]
    lengths = reported["hyperparameters"]["length_scales"]
    assert lengths["x"] == pytest.approx(lengths["y"]) != lengths["time"]
    assert reported["notes"]["measured_sum"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("goal", ["map", "minimize"])
def test_measured_gradients_are_in_the_user_s_units_on_any_scale(lab, goal):
    outputs = [
        {"name": "by_p", "goal": "none", "derivative": {"of": "e", "by": "p"}},
        {"name": "e", "goal": goal},
        {"name": "by_t", "goal": "none", "derivative": {"of": "e", "by": "t"}},
    ]
    campaign = lab([axis("p", 10, 1000, scale="log"), axis("t", 300, 700)], outputs=outputs)

    def truth(p, t):
        a, b = np.log(p), t / 100
        slopes = {"by_p": 50 * np.cos(a) * np.cos(b) / p, "by_t": -0.5 * np.sin(a) * np.sin(b)}
        return {"e": 900 + 50 * np.sin(a) * np.cos(b)} | slopes

    run(campaign, truth, 12)
    asked = grid(np.geomspace(15, 800, 8), np.linspace(320, 680, 8))

    found, expected = predicted(campaign, asked, gradients=True), truth(*asked.T)

    assert rms(found["e"]["mean"] - expected["e"]) < 0.03 * expected["e"].std()
    for index, name in enumerate(["by_p", "by_t"]):
        assert rms(found[name]["mean"] - expected[name]) < 0.1 * expected[name].std()
        np.testing.assert_allclose(found["e"]["gradients"][index], found[name]["mean"], atol=1e-3)


def test_symmetry_varying_noise_a_range_and_several_outputs_compose(lab):
    rng = np.random.default_rng(0)
    outputs = [{"name": "a", "noise": "varying"}, {"name": "b", "range": [None, 2]}]
    model = {"correlated": [["a", "b"]], "symmetry": [{"mirror": "x"}]}
    campaign = lab([axis("x", -1, 1), axis("y")], outputs=outputs, model=model)

    def truth(rows):
        return np.cos(5 * rows[:, 0]) * np.cos(3 * rows[:, 1])

    rows = rng.uniform(size=(90, 2))  # None lies at a negative x.
    a = truth(rows) + (0.01 + 0.3 * rows[:, 1] ** 2) * rng.normal(size=90)
    load(campaign, rows, a=a, b=np.where(np.arange(90) < 10, -2 * truth(rows), np.nan))
    asked = grid(np.linspace(-0.9, -0.1, 9), np.linspace(0.05, 0.95, 9))

    found, mirrored = predicted(campaign, asked), predicted(campaign, asked * [-1, 1])

    np.testing.assert_allclose(found["b"]["mean"], mirrored["b"]["mean"], atol=1e-6)
    assert rms(found["b"]["mean"] + 2 * truth(asked)) < 0.2
    noise = found["a"]["measurement_std"].reshape(9, 9)
    assert noise[:, -1].mean() > 2 * noise[:, 0].mean()
    assert model_of(campaign)["a"]["noise"] == "varying"
    assert next_reason(campaign) == "map a, map b"


def test_a_group_answers_from_its_first_value_on(lab):
    outputs = [{"name": "a"}, {"name": "b"}, {"name": "s", "derivative": {"of": "a", "by": "x"}}]
    campaign = lab(outputs=outputs, model={"sum_to_one": ["a", "b"]})
    for value in {"s": 0.5}, {"b": 0.25}, {"a": 0.75, "b": 0.25}:
        body(campaign.post({"parameters": {"x": 0.5, "y": 0.5}, "outputs": value}))
        found = predicted(campaign, [[0.5, 0.5]], samples=2)
        for name, expected in value.items():
            assert found[name]["mean"] == pytest.approx(expected, abs=0.05)
            assert name in model_of(campaign)


FRACTIONS = {"sum_to_one": ["a", "b"]}


@pytest.mark.parametrize(
    ("fields", "model", "reason"),
    [
        ({"range": [1, 0]}, {}, "from low to high"),
        ({"range": [None, None]}, {}, "at least one end"),
        ({"range": [0, 1], "goal": "target", "value": 2}, {}, "outside its"),
        ({"increasing": ["z"]}, {}, '"z"'),
        ({"increasing": ["c"]}, {}, "not a number"),
        ({"convex": ["phi"]}, {}, "has a period"),
        ({"increasing": ["x"], "decreasing": ["x"]}, {}, "both increasing and decreasing"),
        ({"convex": ["x"], "transform": "log"}, {}, "linear scale"),
        ({"convex": ["x"]}, {"kernel": "matern32"}, "too rough"),
        ({"increasing": ["x"]}, {"symmetry": [{"mirror": "x"}]}, "rise into a fall"),
        ({}, {"correlated": [["a", "z"]]}, '"z"'),
        ({}, {"correlated": [["a", "a"]]}, "2 times"),
        ({}, {"coupling": {"terms": 2}}, "no effect"),
        ({}, FRACTIONS | {"inference": "vecchia"}, '"exact"'),
        ({"increasing": ["x"]}, FRACTIONS, "keeping the sum"),
        ({"range": [2, 3]}, FRACTIONS, "outside 0 to 1"),
        ({"noise": "poisson"}, FRACTIONS, "linear scale"),
        ({"derivative": {"of": "a", "by": "x"}}, {}, "its own"),
        ({"derivative": {"of": "b", "by": "c"}}, {}, "not a number"),
        ({"derivative": {"of": "b", "by": "x"}}, {"kernel": "matern12"}, "too rough"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(http, fields, model, reason):
    parameters = [axis("x", -1, 1), axis("phi", 0, 360, period=360), CATEGORY]
    defined = definition(parameters, outputs=[{"name": "a"} | fields, {"name": "b"}], model=model)

    assert reason in detail(http.post("/campaigns", json=defined), 422)
