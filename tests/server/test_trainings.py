"""Thorough training behind the live loop: watching it, using it and cancelling it."""

import numpy as np
import pytest

from tests.support.api import axis, body, definition, detail, eventually

MISLED = {"kernel": "periodic", "hyperparameters": {"period_x": {"min": 1, "max": 3, "start": 2.6}}}


def wave(x):
    return np.sin(2 * np.pi * x / 1.7)


def loaded(lab, **model):
    campaign, rng = lab([axis("x", 0, 10)], model=model), np.random.default_rng(0)
    x = 10 * rng.random((36, 1))
    campaign.load(x, wave(x[:, 0]) + 0.1 * rng.normal(size=len(x)))
    return campaign


def period(campaign):
    return body(campaign.get("/model"))["outputs"]["out"]["hyperparameters"]["values"]["period_x"]


def test_the_best_so_far_serves_while_hgdl_runs_and_after_it_is_cancelled(lab, client):
    campaign = loaded(lab, training="hgdl", training_effort=100, **MISLED)
    remote = client.campaign(campaign.definition["name"])
    assert campaign.post(route="/train").status_code == 202
    eventually(
        lambda: any(r["findings"].get("out", {}).get("gain", 0) > 10 for r in remote.trainings())
    )
    eventually(lambda: abs(period(campaign) - 1.7) < 0.03)
    campaign.run(wave, 1)
    assert not body(campaign.get("/studies"))["studies"]

    (run,) = remote.cancel_trainings()
    assert (run["state"], run["measurements"]) == ("cancelled", 36)
    assert 0 < run["progress"] < 1
    assert campaign.get(f"/studies/{run['id']}").status_code == 404
    eventually(lambda: "training" in body(campaign.get("/model"))["outputs"]["out"]["notes"])
    x = np.linspace(0, 10, 20)
    np.testing.assert_allclose(campaign.predict(x[:, None])["mean"], wave(x), atol=0.25)
    assert [each["state"] for each in remote.trainings()] == ["cancelled"]
    assert remote.cancel_trainings() == []


def test_waiting_for_a_training_waits_for_its_chains(lab):
    campaign = loaded(lab, training="mcmc", training_effort=0.25)
    model = body(campaign.post(route="/train", wait=True))["outputs"]["out"]
    note = model["notes"]["training"]
    assert (note["progress"], note["draws"], note["cut_short"]) == (1, 600, False)
    assert 0.1 < note["acceptance"] < 0.45
    assert note["intervals"].keys() == {"signal_std", "noise_std", "length_x"}
    for name, (low, high) in note["intervals"].items():
        assert low < model["hyperparameters"]["values"][name] < high
    (run,) = body(campaign.get("/trainings"))["trainings"]
    assert (run["state"], run["findings"]) == ("done", {"out": note})


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"training": "newton"}, "model.training"),
        ({"training_effort": 2}, "needs model.training"),
        ({"training": "hgdl", "inference": "gp2scale"}, "needs a gradient"),
        ({"training": "global", "correlated": [["a", "b"]]}, "modelled together"),
    ],
)
def test_what_cannot_work_is_refused(http, model, reason):
    outputs = [{"name": name, "goal": "map"} for name in "ab"]
    defined = definition(outputs=outputs, model=model)
    assert reason in detail(http.post("/campaigns", json=defined), 422)
