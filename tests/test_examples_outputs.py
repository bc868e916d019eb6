import pytest

from examples.models import copolymer, correlated, gradients, saturation


def test_colour_stands_in_for_hardness(client):
    correlation, error = correlated.run(client).values()
    assert correlation < -0.9
    assert error < 5


def test_the_copolymer_s_fractions_make_a_whole(client):
    error, lowest, off = copolymer.run(client, measurements=14).values()
    assert error < 0.1
    assert lowest >= 0
    assert off < 1e-9


def test_coverage_saturates(client):
    error, lowest, highest, fall = saturation.run(client).values()
    assert error < 0.07
    assert 0 <= lowest < highest <= 1
    assert fall < 1e-9


def test_seven_energies_with_slopes_give_the_bond_length(client):
    length, error = gradients.run(client).values()
    assert length == pytest.approx(0.74, abs=0.03)
    assert error < 0.05
