"""A weak diffraction peak, from a few counts a point at unequal exposures."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server


def rate(angle):
    return 0.2 + 6 * np.exp(-(((angle - 31) / 1.5) ** 2))


def count(client, measurements=40):
    """Return the rates predicted on the background and on the peak."""
    rng = np.random.default_rng(0)
    campaign = client.create(
        name="counts",
        parameters=[{"name": "angle", "min": 25, "max": 35, "unit": "deg"}],
        outputs=[{"name": "counts", "noise": "poisson"}],
        stop={"measurements": measurements},
        seed=1,
    )
    for point in campaign:
        seconds = rng.uniform(0.5, 4)
        counts = rng.poisson(seconds * rate(**point.parameters))
        campaign.tell(point, {"counts": counts}, seconds=seconds)
    return campaign.predict([{"angle": 26}, {"angle": 31}])["counts"]


def show(client):
    found = count(client)
    for angle, mean, std in zip((26, 31), found["mean"], found["std"], strict=True):
        print(f"At {angle}°: {mean:.2f} ± {std:.2f} counts a second; truly {rate(angle):.2f}.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        show(Client(server.url, server.token))
