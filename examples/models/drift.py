"""Keep a beam aligned while its best angle drifts through a shift."""

import numpy as np

from nextpoint import Client


def flux(pitch, hours):
    return np.exp(-(((pitch - 0.2 - 0.07 * hours) / 0.2) ** 2))


def main(client):
    campaign = client.create(
        name="drifting-beam",
        parameters=[
            {"name": "pitch", "min": 0, "max": 1, "unit": "mrad"},
            {"name": "t", "min": 0, "max": 8, "clock": "hours"},
        ],
        outputs=[{"name": "flux", "goal": "maximize"}],
        seed=1,
    )
    readings = []
    for hours, point in zip(np.linspace(0, 8, 40), campaign, strict=False):
        readings.append(flux(point["pitch"], hours))
        # A simulation brings its own time. A real instrument leaves `t` to the server.
        campaign.tell(point, {"flux": readings[-1]}, parameters={"t": hours})
    return float(np.median(readings[-15:]))


if __name__ == "__main__":
    with Client() as connected:
        print(f"Late in the shift, the flux is {main(connected):.0%} of the best.")
