"""Mixed spaces, and those of very many parameters."""

import numpy as np
import pytest

from benchmarks.problems.wide import HiddenBranin
from tests.support.api import axis, body, coordinates, definition, detail

LEVEL = {"name": "level", "type": "fidelity", "values": ["md", "dft"], "costs": [1, 4]}
KIND = {"name": "kind", "type": "categorical", "values": ["a", "b", "c"]}


def many(count):
    return [axis(f"p{n}") for n in range(count)]


def lengths(campaign):
    return body(campaign.get("/model"))["outputs"]["out"]["hyperparameters"]["length_scales"]


def test_branin_hidden_in_ten_thousand_dimensions_nears_its_minimum(lab):
    regret = HiddenBranin("", "target", 10_000, is_rotated=False).regret(0)
    campaign = lab(many(10_000), "minimize", stop={"value": 0.1, "measurements": 40})

    while asked := campaign.ask():
        campaign.tell(asked[0], regret(coordinates(asked)[0]))

    assert campaign.best()["outputs"]["out"] < 0.1
    assert len(lengths(campaign)) < 10


def test_imports_and_readback_are_kept_while_the_embedding_grows(lab):
    def measure(p5, p100, kind, **others):
        return (p5 - 0.3) ** 2 + (p100 - 0.8) ** 2 + 0.2 * (kind != "b")

    campaign, rng = lab([*many(210), KIND], "minimize"), np.random.default_rng(0)
    imports = [dict(zip(campaign.names, [*row, "a"], strict=True)) for row in rng.random((12, 210))]
    body(campaign.post([{"parameters": p, "outputs": {"out": measure(**p)}} for p in imports]))
    for _ in range(11):
        for each in campaign.ask(4):
            read = {f"p{n}": each["parameters"][f"p{n}"] + rng.normal(0, 1e-3) for n in range(210)}
            campaign.tell(each, measure(**each["parameters"] | read), parameters=read)

    assert campaign.best()["outputs"]["out"] < 0.01
    assert {"kind", "(direction 8)", "(other directions)"} <= lengths(campaign).keys()
    found = body(campaign.post({"points": imports}, "/predict"))["outputs"]["out"]["mean"]
    assert found == pytest.approx([measure(**point) for point in imports], abs=0.03)
    assert "gradients" in detail(
        campaign.post({"points": imports, "gradients": True}, "/predict"), 422
    )


def test_an_embedding_goes_with_a_start_a_fidelity_a_sparse_model_and_workers(lab):
    parameters = [axis("heat", controlled=False), LEVEL, *many(40)]
    campaign = lab(
        parameters,
        "maximize",
        start={"level": "dft"} | {f"p{n}": 0.9 for n in range(40)},
        frozen={"p0": 0.9},
        model={"inference": "vfe"},
        strategy={"method": "embedding", "batch": "aphbo"},
    )
    made = []
    for _ in range(5):
        made += campaign.ask(3)
        for each in made[-3:]:
            campaign.tell(each, -((each["parameters"]["p7"] - 0.7) ** 2), parameters={"heat": 0.5})

    assert {each["parameters"]["p0"] for each in made} == {0.9}
    assert {each["parameters"]["level"] for each in made} == {"md", "dft"}
    assert max(abs(each["parameters"]["p9"] - 0.9) for each in made[:4]) < 0.1
    assert min(each["parameters"]["p7"] for each in made) < 0.85


def test_a_gaussian_embedding_suggests_clipped_points_of_rank_ten(lab):
    campaign = lab(many(400), "minimize", strategy={"method": "rembo"})
    made = coordinates(campaign.run(lambda *x: (x[3] - 0.4) ** 2, 22))
    assert 0.5 < np.isin(made, [0, 1]).mean() < 0.95
    assert len(lengths(campaign)) == 10 + 1


@pytest.mark.parametrize("method", ["trust_region", "mixture"])
def test_a_named_method_finds_a_mixed_optimum(lab, method):
    parameters = [axis("x"), axis("n", 0, 5, type="integer"), KIND]
    campaign = lab(parameters, "minimize", strategy={"method": method})

    campaign.run(lambda x, n, kind: 4 * (x - 0.3) ** 2 + 0.1 * abs(n - 2) + (kind != "b"), 24)

    assert campaign.best()["outputs"]["out"] < 0.15


@pytest.mark.parametrize(
    ("parameters", "fields", "words"),
    [
        (many(201), {"goal": "map"}, '"map" or "level" cannot be used with over 200'),
        (many(201), {"constraints": ["p1 < p2"]}, "constraints cannot"),
        (many(201), {"model": {"mean": "linear"}}, "model.mean cannot"),
        ([each | {"step": 0.5} for each in many(201)], {}, "100 may be so"),
        (many(8), {"strategy": {"method": "embedding"}}, "needs 32"),
        (many(2), {"strategy": {"method": "mixture"}}, "100 values or fewer"),
        ([KIND], {"strategy": {"method": "trust_region"}}, "numbers to move"),
    ],
)
def test_what_cannot_work_is_refused(http, parameters, fields, words):
    sent = definition(parameters, **{"goal": "maximize"} | fields)
    assert words in detail(http.post("/campaigns", json=sent), 422)
