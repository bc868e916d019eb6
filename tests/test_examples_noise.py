import pytest

from examples.models import cosmic_ray, counts, noise_kinds, yes_no


@pytest.mark.parametrize("is_real", [False, True])
def test_one_repeat_tells_a_ray_from_a_line(client, is_real):
    rechecked, height = cosmic_ray.scan(client, f"scan-{is_real}", is_real)
    assert len(rechecked) == 1
    assert height == pytest.approx(80 * is_real, abs=1.1 + 8 * is_real)


def test_counts_give_the_rates(client):
    assert counts.count(client, 20)["mean"] == pytest.approx([0.2, 6.2], abs=0.5, rel=0.4)


def test_labels_give_the_chances(client):
    cold, _, hot = yes_no.anneal(client, 16)
    assert cold < 0.2 < 0.8 < hot


def test_each_kind_of_noise_is_learned(client):
    found = noise_kinds.learn(client)
    assert found["strain"]["measurement_std"] == pytest.approx([0.024, 0.34], rel=0.6)
    assert found["height"]["mean"] == pytest.approx([0.01, 0.81], abs=0.02)
    assert found["resistance"]["mean"] == pytest.approx([10**0.6, 10**5.4], rel=0.1)
    assert 1 - found["fraction"]["mean"][1] == pytest.approx(0.0017, rel=0.3)
