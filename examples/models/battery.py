"""Predict a cell's life from its first 300 cycles, with a law for its fade."""

import numpy as np

from nextpoint import Client

END_OF_LIFE = 0.8
FADE = {"formula": "start - rate * (cycle / 1000) ** power"}
FADE["coefficients"] = {"start": 1, "rate": 0.1, "power": 1}


def capacity(cycle):
    """It reaches 80% at cycle 870."""
    return 1 - 0.2 * (cycle / 870) ** 1.4


def main(client):
    campaign = client.create(
        name="battery",
        parameters=[{"name": "cycle", "type": "integer", "min": 1, "max": 2000}],
        outputs=[{"name": "capacity"}],
        model={"mean": FADE},
    )
    rng = np.random.default_rng(0)
    campaign.tell_many(
        {"parameters": {"cycle": n}, "outputs": {"capacity": capacity(n) + rng.normal(0, 0.001)}}
        for n in range(5, 301, 5)
    )
    return campaign.crossing("capacity", along="cycle", threshold=END_OF_LIFE)["quantiles"]


if __name__ == "__main__":
    with Client() as connected:
        print("5%, median and 95% of the cycle at which it wears out:", main(connected))
