"""Find the temperature at which a film crystallises half of the time, from yes or no alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server

TEMPERATURES = 380, 420, 460


def anneal(client, films=40):
    """Return the chance of crystals at each of the temperatures."""
    rng = np.random.default_rng(0)
    campaign = client.create(
        name="crystals",
        parameters=[{"name": "temperature", "min": 300, "max": 500, "unit": "K"}],
        outputs=[{"name": "crystalline", "noise": "yes-no", "goal": "level", "value": 0.5}],
        stop={"measurements": films},
        seed=1,
    )
    campaign.run(lambda temperature: {"crystalline": bool(temperature > rng.normal(420, 10))})
    return campaign.predict([{"temperature": each} for each in TEMPERATURES])["crystalline"]["mean"]


def show(client):
    for temperature, chance in zip(TEMPERATURES, anneal(client), strict=True):
        print(f"At {temperature} K, {chance:.0%} of films crystallise.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        show(Client(server.url, server.token))
