"""Find the one coordinate behind spectra whose peak moves, with a GP-LVM."""

import time

import numpy as np

from nextpoint import Client

ANGLES = np.linspace(40, 46, 120)


def main(client):
    campaign = client.create(
        name="latent",
        parameters=[{"name": "strain", "min": 0, "max": 1}],
        outputs=[{"name": "state", "reduce": {"method": "gplvm", "components": 1}}],
    )
    strains = np.random.default_rng(0).uniform(size=40)
    patterns = np.exp(-(((ANGLES - 42 - 2 * strains[:, None]) / 0.7) ** 2))
    campaign.tell_many(
        {"parameters": {"strain": strain}, "arrays": {"spectrum": pattern}}
        for strain, pattern in zip(strains, patterns, strict=True)
    )
    # The server learns the coordinates in the background.
    while None in (states := [row["outputs"].get("state") for row in campaign.measurements()]):
        time.sleep(0.1)
    return abs(np.corrcoef(states, strains)[0, 1])


if __name__ == "__main__":
    with Client() as connected:
        print(f"The learned coordinate has a correlation of {main(connected):.3f} with the strain.")
