import pytest

from examples.inverse import grain_growth, strength


def test_parallel_workers_recover_the_hidden_settings_of_grain_growth(client):
    info, best, matches = grain_growth.recover(client, workers=3, budget=120)
    assert info["reason"] == "distance reached the value 1"
    assert best["outputs"]["distance"] < 3
    # The workers' order varies, and with it how well the models know the valley of matches.
    for name, hidden in grain_growth.HIDDEN.items():
        ends = [end for each in matches["solutions"] for end in each["ranges"][name]]
        assert 0.7 * min(ends) < hidden < 1.3 * max(ends)


def test_grain_sizes_are_inferred_from_strengths(client):
    sizes, found, forward = strength.infer(client, simulations=14, specimens=300)
    size = found["inputs"]["size"]
    assert (size["mean"], size["std"]) == pytest.approx((sizes.mean(), sizes.std()), rel=0.05)
    assert found["diagnostic"] == pytest.approx(1, abs=0.03)
    given = found["outputs"]["strength"]["mean"]
    assert forward["outputs"]["strength"]["mean"] == pytest.approx(given, rel=0.01)
