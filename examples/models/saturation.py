"""A coverage that rises with pressure, ever more slowly, from 0 to 1. Needs a running server."""

import numpy as np

from nextpoint import Client


def coverage(pressure):
    return pressure / (pressure + 2)


def run(client):
    shape = {"range": [0, 1], "increasing": ["pressure"], "concave": ["pressure"]}
    campaign = client.create(
        name="saturation",
        parameters=[{"name": "pressure", "min": 0.01, "max": 100, "scale": "log", "unit": "kPa"}],
        outputs=[{"name": "coverage", **shape}],
        stop={"measurements": 16},
        seed=1,
    )
    rng = np.random.default_rng(0)
    campaign.run(lambda pressure: coverage(pressure) + rng.normal(0, 0.08))

    pressures = np.geomspace(0.01, 100, 300)
    found = campaign.predict([{"pressure": p} for p in pressures], quantiles=[0.05, 0.95])[
        "coverage"
    ]
    curves = np.array([found["mean"], *found["quantiles"]])
    return {
        "error": np.sqrt(np.mean((curves[0] - coverage(pressures)) ** 2)),
        "lowest of the mean and its band": curves.min(),
        "highest": curves.max(),
        "deepest fall": max(-np.diff(curves).min(), 0),
    }


if __name__ == "__main__":
    for name, value in run(Client()).items():
        print(f"{name}: {value:.3g}")
