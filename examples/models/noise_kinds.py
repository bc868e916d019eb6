"""One table with four kinds of noise: uneven, heavy-tailed, in proportion, and on a share."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server

OUTPUTS = [
    {"name": "strain", "noise": "varying"},
    {"name": "height", "noise": "student-t"},
    {"name": "resistance", "transform": "log"},
    {"name": "fraction", "transform": "logit"},
]


def measure(x, rng):
    return {
        "strain": np.sin(6 * x) + rng.normal(0, 0.02 + 0.4 * x**2),
        "height": x**2 + 0.02 * rng.standard_t(2),
        "resistance": 10 ** (6 * x) * rng.lognormal(0, 0.1),
        "fraction": 1 / (1 + np.exp(rng.normal(8 - 16 * x, 0.3))),
    }


def learn(client):
    """Return the predictions at x = 0.1 and 0.9."""
    rng = np.random.default_rng(0)
    campaign = client.create(
        name="noises", parameters=[{"name": "x", "min": 0, "max": 1}], outputs=OUTPUTS
    )
    campaign.tell_many(
        {"parameters": {"x": x}, "outputs": measure(x, rng)} for x in rng.random(100)
    )
    return campaign.predict([{"x": 0.1}, {"x": 0.9}])


def show(client):
    for name, found in learn(client).items():
        pairs = zip(found["mean"], found["measurement_std"], strict=True)
        print(f"{name}:", " and ".join(f"{mean:.4g} ± {std:.2g}" for mean, std in pairs))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        show(Client(server.url, server.token))
