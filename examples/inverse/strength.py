"""Infer the distribution of grain size across specimens from that of their strength.

A campaign learns the strength of a simulated polycrystal as a function of its mean grain size.
Data-consistent inversion then finds the sizes that explain the strengths of a batch.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server

GRAINS = 2000
MEDIAN, SIGMA = 12.0, 0.35


def strength(size, rng):
    """In MPa: each grain yields by the law of Hall and Petch, and counts by its volume."""
    diameters = size * rng.lognormal(0, 0.25, GRAINS)
    taylor_factors = rng.normal(3.06, 0.39, GRAINS)
    return np.average(taylor_factors * (25 + 200 / np.sqrt(diameters)), weights=diameters**3)


def infer(client, simulations, specimens):
    """Return the batch's true sizes, the inversion, and the strengths that its result gives."""
    rng = np.random.default_rng(0)
    campaign = client.create(
        name="strength",
        parameters=[{"name": "size", "min": 2, "max": 100, "scale": "log", "unit": "µm"}],
        outputs=[{"name": "strength", "unit": "MPa"}],
        stop={"measurements": simulations},
        seed=1,
    )
    campaign.run(lambda size: strength(size, rng))

    sizes = rng.lognormal(np.log(MEDIAN), SIGMA, specimens)
    observed = {"type": "samples", "values": [strength(size, rng) for size in sizes]}
    found = campaign.studies.invert({"strength": observed})
    inferred = {"type": "samples", "values": found["samples"]["size"]}
    return sizes, found, campaign.studies.propagate({"size": inferred}, samples=1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=30)
    parser.add_argument("--specimens", type=int, default=500)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        client = Client(server.url, server.token)
        sizes, found, forward = infer(client, arguments.simulations, arguments.specimens)
    size, spread = found["inputs"]["size"], forward["outputs"]["strength"]
    print(f"True grain size:     {sizes.mean():.2f} ± {sizes.std():.2f} µm")
    print(f"Inferred grain size: {size['mean']:.2f} ± {size['std']:.2f} µm")
    print(f"The diagnostic is {found['diagnostic']:.3f}; 1 is right.")
    print(f"These sizes give a strength of {spread['mean']:.0f} ± {spread['std']:.0f} MPa.")
    print(f"The model's own error is {spread['variance']['model'] ** 0.5:.1f} MPa of that.")


if __name__ == "__main__":
    main()
