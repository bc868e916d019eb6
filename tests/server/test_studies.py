"""Studies through a real server: their answers in the user's units, and their life as jobs."""

import numpy as np
import pytest
from scipy.stats import qmc

from nextpoint import NextpointError
from tests.support.api import Lab, axis, body, definition, detail, eventually
from tests.support.tokens import holding

GASES = {"Ar": 0.0, "N2": 2.0}


def cost(x, rate, gas):
    return (x - 12) ** 2 + np.log10(rate) + GASES[gas]


@pytest.fixture(scope="module")
def furnace(http):
    """A linear axis, a log axis and a category, and an output that is minimised."""
    gas = {"name": "gas", "type": "categorical", "values": list(GASES)}
    axes = [axis("x", 10, 14), axis("rate", 1, 100, scale="log"), gas]
    lab = Lab(http, definition(axes, "minimize"))
    shares = qmc.Sobol(3, rng=0).random(64).tolist()
    rows = [(10 + 4 * a, 100**b, list(GASES)[c > 0.5]) for a, b, c in shares]
    lab.load(np.array(rows, dtype=object), [cost(*row) for row in rows], std=0.001)
    body(lab.post(route="/train", wait=True))
    return lab


@pytest.fixture
def studies(client, furnace):
    return client.campaign(furnace.definition["name"]).studies


def fixed(value):
    return {"type": "fixed", "value": value}


def test_matching_reports_each_solution_in_each_category(studies):
    found = studies.match({"out": {"value": 4, "tolerance": 0.1}}, fixed={"rate": 10})
    listed = sorted(found["solutions"], key=lambda each: each["parameters"]["x"])
    points = [each["parameters"] for each in listed]
    assert [each["gas"] for each in points] == ["Ar", "N2", "N2", "Ar"]
    assert [cost(**each) for each in points] == pytest.approx([4] * 4, abs=0.05)
    assert listed[2]["ranges"] == {"x": pytest.approx([12.95, 13.05], abs=0.03), "rate": [10, 10]}
    assert (found["found"], found["measurements"], found["closest"]) == (4, 64, None)
    assert min(each["probability"] for each in listed) > 0.9


def test_a_target_out_of_reach_gives_the_closest_miss(studies):
    found = studies.match({"out": -5}, solutions=1)
    assert (found["found"], found["solutions"], len(found["warnings"])) == (0, [], 1)
    closest = {"x": pytest.approx(12, abs=0.05), "rate": 1, "gas": "Ar"}
    assert found["closest"]["parameters"] == closest
    assert found["tolerances"]["out"] == pytest.approx(0.02 * 1.66, rel=0.1)


def test_a_tolerance_is_in_the_users_units(studies):
    found = studies.tolerance({"x": 0.9}, relative_tolerances={"rate": 0.5}, fixed={"rate": 10})
    best = found["best"]
    assert best["parameters"] == {"x": pytest.approx(12, abs=0.05), "rate": 10, "gas": "Ar"}
    expected = 0.9**2 / 3 + np.log10(np.linspace(5, 15, 1001)).mean()
    assert best["expected"]["mean"] == pytest.approx(expected, abs=0.02)
    assert best["worst"]["mean"] == pytest.approx(0.9**2 + np.log10(15), abs=0.03)


def test_propagation_and_inversion_undo_each_other(studies):
    held = {"x": fixed(12), "gas": fixed("N2")}
    rate = {"type": "lognormal", "median": 10, "sigma": 0.5}
    out = studies.propagate(held | {"rate": rate}, samples=1024)["outputs"]["out"]
    assert (out["mean"], out["std"]) == pytest.approx((3, 0.5 / np.log(10)), rel=0.03)
    assert out["std"] ** 2 == pytest.approx(sum(out["variance"].values()))

    back = studies.invert({"out": {"type": "normal", "mean": 3, "std": 0.5 / np.log(10)}}, held)
    logs = np.log(back["samples"]["rate"])
    assert (logs.mean(), logs.std()) == pytest.approx((np.log(10), 0.5), rel=0.06)
    assert (back["diagnostic"], back["warnings"]) == (pytest.approx(1, abs=0.02), [])


def test_an_inversion_out_of_reach_says_so(studies):
    found = studies.invert({"out": {"type": "uniform", "min": 6, "max": 10}}, samples=4096)
    assert found["diagnostic"] < 0.6
    assert "does not reach" in found["warnings"][0]
    assert found["inputs"]["gas"]["shares"]["N2"] > 0.99
    with pytest.raises(NextpointError, match="failed: no input"):
        studies.invert({"out": {"type": "normal", "mean": 99, "std": 1}}, samples=1024)


def test_sobol_indices_come_once_for_one_key(furnace):
    request, key = {"samples": 2048}, {"Idempotency-Key": "once"}
    answer = furnace.post(request, "/studies/sobol", key)
    assert body(answer, 202)["state"] == "running"
    done = body(furnace.http.get(answer.headers["Location"], params={"wait": True}))
    assert body(furnace.post(request, "/studies/sobol", key, wait=True), 200) == done
    assert "another request" in detail(furnace.post({}, "/studies/sobol", key), 422)

    variances = np.array([16 * 4 / 45, 1, 1 / 3])
    totals = {each["parameter"]: each["total"]["value"] for each in done["result"]["indices"]}
    assert list(totals) == ["x", "gas", "rate"]
    assert list(totals.values()) == pytest.approx(variances / variances.sum(), abs=0.02)


def test_running_studies_are_limited_and_can_be_cancelled(furnace, studies):
    def start(http):
        return http.post(f"{furnace.path}/studies/propagate", json={"samples": 65536})

    with holding(furnace.http, "viewer") as viewer:
        first, second, own = (body(start(by))["id"] for by in (furnace.http, furnace.http, viewer))
        assert furnace.one()["parameters"].keys() == {"x", "rate", "gas"}  # The loop goes on.
        assert "at a time" in detail(start(viewer), 429)
        assert "needs the role owner" in detail(
            viewer.delete(f"{furnace.path}/studies/{first}"), 403
        )
        assert body(viewer.delete(f"{furnace.path}/studies/{own}"))["state"] == "cancelled"
    studies.cancel(first), studies.cancel(second)
    with pytest.raises(NextpointError, match="was cancelled"):
        studies.result(first)
    assert [each["state"] for each in studies.list()[:3]] == ["cancelled"] * 3


def test_what_cannot_be_studied_is_refused_at_once(lab, furnace):
    assert "no measurement" in detail(lab().post({}, "/studies/sobol"), 409)
    assert "unknown output" in detail(furnace.post({"output": "z"}, "/studies/sobol"), 422)
    assert "no study" in detail(furnace.get("/studies/999999"), 404)


def test_a_distance_is_measured_in_the_scatter_of_replicates(lab):
    target, image = [2.0, 4.0, 4.0, 6.0, 9.0], np.repeat([[1, 2, 3, 4, 5]], 4, axis=0)
    replicates = [target, [value + 0.5 for value in target], [*target[:4], 14.0]]
    reduce = {"method": "distance", "array": "sizes", "target": target}
    specs = {
        "plain": reduce,
        "relative": reduce | {"take": "relative", "replicates": replicates},
        "grains": reduce | {"array": "image", "grains": {"kind": "labels", "pixel": 10}},
    }
    made = lab(outputs=[{"name": name, "goal": "none", "reduce": r} for name, r in specs.items()])
    arrays = {"sizes": [value + 3 for value in target], "image": image.tolist()}
    body(made.post({"parameters": {"x": 0, "y": 0}, "arrays": arrays}))
    outputs = eventually(lambda: made.rows()[0]["outputs"])
    diameter = 10 * 2 * np.sqrt(4 / np.pi)
    assert outputs == pytest.approx({"plain": 3, "relative": 3 / 1.3, "grains": diameter - 5})


def test_the_loop_meets_two_targets_together(client):
    outputs = [
        {"name": "size", "goal": "target", "value": 0.7**2 + 0.2},
        {"name": "hardness", "goal": "target", "value": 1000 * np.exp(0.7 - 0.2)},
    ]
    campaign = client.create(definition(outputs=outputs, stop={"measurements": 14}))
    campaign.run(lambda x, y: {"size": x**2 + y, "hardness": 1000 * np.exp(x - y)})
    assert campaign.best()["parameters"] == pytest.approx({"x": 0.7, "y": 0.2}, abs=0.005)
