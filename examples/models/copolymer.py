"""The fractions of eight morphologies, over a film and its annealing. Needs a running server."""

import numpy as np

from nextpoint import Client

PHASES = [f"phase{index}" for index in range(8)]
CENTRES = np.random.default_rng(0).uniform(0, 20, (8, 2))


def fractions(x, y, time):
    """Each phase rules its own patch, more sharply as time goes on. Traces read as zero."""
    weights = np.exp(-np.square([x, y] - CENTRES).sum(axis=1) * (0.01 + time / 6000))
    return dict(zip(PHASES, (weights / weights.sum()).round(2).tolist(), strict=True))


def run(client, measurements=40):
    campaign = client.create(
        name="copolymer",
        parameters=[
            {"name": "x", "min": 0, "max": 20, "unit": "mm"},
            {"name": "y", "min": 0, "max": 20, "unit": "mm"},
            {"name": "time", "min": 0, "max": 60, "unit": "min"},
        ],
        outputs=[{"name": name} for name in PHASES],
        model={"sum_to_one": PHASES, "isotropic": [["x", "y"]], "kernel": "matern32"},
        stop={"measurements": measurements},
        seed=1,
    )
    campaign.run(fractions)

    line = [{"x": x, "y": 10, "time": 30} for x in range(21)]
    found = campaign.predict(line, samples=20)
    samples = np.array([found[name]["samples"] for name in PHASES])
    errors = [
        [found[name]["mean"][i] - fractions(**p)[name] for name in PHASES]
        for i, p in enumerate(line)
    ]
    return {
        "error of a fraction": np.sqrt(np.mean(np.square(errors))),
        "lowest fraction in any sample": samples.min(),
        "farthest sum from one in any sample": np.abs(samples.sum(axis=0) - 1).max(),
    }


if __name__ == "__main__":
    for name, value in run(Client()).items():
        print(f"{name}: {value:.3g}")
