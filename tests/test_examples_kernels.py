"""The examples of kernels, means and symmetries do what they say."""

import math

import pytest

from examples.models import directions, ligands, seasons, symmetry, uneven


def test_symmetry_cuts_the_error(client):
    errors = symmetry.run(client)
    assert errors["six-fold"] < errors["plain"] / 3


def test_a_direction_is_found_across_the_seam(client):
    assert directions.alignment(**directions.run(client)) > math.cos(math.radians(2))


def test_a_trend_and_a_cycle_are_forecast(client):
    found = seasons.run(client)
    assert [found["period"], found["b"]] == pytest.approx([7, 0.002], rel=0.03)
    assert found["error of the forecast"] < 0.6


def test_a_varying_length_suits_a_ringing_trace(client):
    errors = uneven.run(client)
    assert errors["varying_length"] < 0.5 * errors["auto"]


def test_ligands_of_one_family_end_up_together(client):
    places = ligands.run(client)
    assert 10 * math.dist(places["PPh3"], places["dppf"]) < math.dist(
        places["PPh3"], places["XPhos"]
    )
