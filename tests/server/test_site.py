"""A site's own methods, from the example package."""

import json

import numpy as np
import pytest

from nextpoint.app.campaign.definition import stored_definition
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, axis, body, connect, coordinates, definition, detail
from tests.support.site import environment

CENTROID = {"method": "site", "name": "centroid", "options": {"background": 1}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Makes a campaign on a server that has the package."""
    installed = environment(tmp_path_factory.mktemp("packages"))
    with (
        running_server(tmp_path_factory.mktemp("data"), environment=installed) as server,
        connect(server) as http,
    ):
        yield lambda *arguments, **fields: Lab(http, definition(*arguments, **fields))


def test_a_sites_reduction_computes_an_output(site):
    campaign = site(outputs=[{"name": "out", "reduce": CENTROID}])
    spectrum = {"axis": [10, 20, 30, 40], "values": [1, 4, 2, 0]}

    body(campaign.post({"parameters": {"x": 0, "y": 0}, "arrays": {"spectrum": spectrum}}))

    assert campaign.rows()[0]["outputs"] == {"out": 22.5}


@pytest.mark.parametrize("name", ["centroid", "os:system"])
def test_only_what_is_installed_can_be_named(http, name):
    defined = definition(outputs=[{"name": "out", "reduce": CENTROID | {"name": name}}])

    assert "nextpoint.reductions" in detail(http.post("/campaigns", json=defined), 422)


def test_a_stored_campaign_opens_after_its_package_has_gone():
    text = json.dumps(definition(outputs=[{"name": "out", "reduce": CENTROID}]))

    assert stored_definition(text).outputs[0].reduce.name == "centroid"


def test_a_sites_kernel_extrapolates_with_its_options(site):
    campaign = site(model={"kernel": {"type": "polynomial", "options": {"degree": 3}}})
    points = np.random.default_rng(0).random((20, 2))
    campaign.load(points, points[:, 0] ** 2 * points[:, 1])

    assert campaign.predict([[2, -1]])["mean"] == pytest.approx(-4, abs=0.1)
    assert "from 1 to 5" in detail(
        campaign.patch(model={"kernel": {"type": "polynomial", "options": {"degree": 9}}}), 422
    )
    assert campaign.ask()


def test_a_sites_mean_has_its_coefficients_trained(site):
    mean = {"site": "arrhenius", "coefficients": {"rate": 1, "energy": 0.1}, "options": {"of": "T"}}
    campaign = site([axis("T", 250, 400)], model={"mean": mean})
    kelvins = np.linspace(250, 400, 15)
    campaign.load(kelvins[:, None], 3 * np.exp(0.2 * 11604.5 * (1 / 300 - 1 / kelvins)))

    found = body(campaign.get("/model"))["outputs"]["out"]["hyperparameters"]["values"]

    assert [found["rate"], found["energy"]] == pytest.approx([3, 0.2], rel=0.01)
    assert "KeyError" in detail(campaign.patch(model={"mean": mean | {"options": {}}}), 422)


def test_a_sites_acquisition_chooses_with_its_options(site):
    gaps = []
    for risk in 3, -3:
        strategy = {"acquisition": "cautious", "options": {"risk": risk}}
        campaign = site(goal="maximize", strategy=strategy)
        points = np.random.default_rng(0).random((10, 2)) / 2
        campaign.load(points, np.sin(9 * points).sum(axis=1))
        (suggestion,) = coordinates(campaign.ask())
        gaps.append(np.linalg.norm(points - suggestion, axis=1).min())
        assert body(campaign.get("/suggestions"))["suggestions"][0]["reason"] == "cautious out"

    assert gaps[0] < 0.05 < gaps[1]
