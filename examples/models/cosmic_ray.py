"""On defaults, a cosmic ray is set aside and a narrow line is kept. Each costs one repeat."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server


def scan(client, name, is_real):
    """Return the rechecked energies, and the map at the place of one huge reading."""
    rng, line = np.random.default_rng(0), None
    campaign = client.create(
        name=name,
        parameters=[{"name": "energy", "min": 700, "max": 730, "unit": "eV"}],
        outputs=[{"name": "intensity"}],
        seed=1,
    )
    for step, point in zip(range(20), campaign, strict=False):
        energy = point.parameters["energy"]
        line = energy if step == 14 else line
        share = np.exp(-(((energy - line) / 0.1) ** 2)) if is_real and line else step == 14
        campaign.tell(point, {"intensity": np.sin(energy / 5) + 80 * share + rng.normal(0, 0.02)})
    rechecked = [
        s["parameters"]["energy"] for s in campaign.suggestions() if s["reason"] == "recheck"
    ]
    return rechecked, campaign.predict([{"energy": line}])["intensity"]["mean"][0]


def show(client):
    for name, is_real in ("ray", False), ("line", True):
        rechecked, height = scan(client, name, is_real)
        print(f"The {name}: measured again at {np.round(rechecked, 2)} eV, mapped as {height:.1f}.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        show(Client(server.url, server.token))
