"""Forecast a rising signal with a cycle of unknown period. Needs a running server."""

import numpy as np

from nextpoint import Client


def level(day):
    return 20 + 0.002 * day**2 + 3 * np.sin(2 * np.pi * day / 7)


def run(client):
    campaign = client.create(
        name="seasons",
        parameters=[{"name": "day", "min": 0, "max": 130}],
        outputs=[{"name": "level"}],
        model={
            "mean": {"formula": "a + b * day**2", "coefficients": {"a": 0, "b": 0}},
            "kernel": {"sum": ["auto", {"type": "periodic", "name": "cycle"}]},
            "hyperparameters": {"b": {"min": 0}, "noise_std": {"prior": {"mean": 0.3, "std": 0.1}}},
        },
    )
    rng = np.random.default_rng(0)
    campaign.tell_many(
        {"parameters": {"day": day}, "outputs": {"level": level(day) + rng.normal(0, 0.3)}}
        for day in rng.uniform(0, 100, 80)
    )
    found = campaign.train()["outputs"]["level"]["hyperparameters"]["values"]
    ahead = np.arange(100.0, 130.0)
    mean = campaign.predict([{"day": day} for day in ahead])["level"]["mean"]
    error = np.sqrt(np.mean((mean - level(ahead)) ** 2))
    return {"period": found["cycle_period_day"], "b": found["b"], "error of the forecast": error}


if __name__ == "__main__":
    for name, value in run(Client()).items():
        print(f"{name}: {value:.3g}")
