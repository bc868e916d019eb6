import numpy as np
import pytest

from examples.inverse import alloy
from nextpoint.gp.spectra.formulas import birch_murnaghan


def test_the_stiffest_alloy_is_found_with_few_costly_runs(client):
    best, runs = alloy.search(client, budget=75)

    grid = [np.array([a, b, 20 - a - b]) / 20 for a in range(21) for b in range(21 - a)]
    curves = [alloy.GPA * alloy.energies(shares, "many-body") for shares in grid]
    highest = np.nanmax([birch_murnaghan(alloy.VOLUMES, curve)[2] for curve in curves])
    assert best["parameters"]["model"] == "many-body"
    assert best["outputs"]["modulus"] == pytest.approx(highest, rel=0.005)
    assert runs["many-body"] <= 4 < runs["pairs"]
