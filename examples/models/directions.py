"""Find a crystal's easy axis, a direction on the sphere. Needs a running server."""

import numpy as np

from nextpoint import Client


def alignment(theta, phi):
    """The cosine of the angle to the easy axis, which lies on the seam of phi."""
    theta, phi, tilt = np.radians([theta, phi - 355, 50])
    return np.sin(theta) * np.sin(tilt) * np.cos(phi) + np.cos(theta) * np.cos(tilt)


def run(client):
    campaign = client.create(
        name="easy-axis",
        parameters=[
            {"name": "theta", "min": 0, "max": 180, "unit": "deg"},
            {"name": "phi", "min": 0, "max": 360, "unit": "deg", "period": 360},
        ],
        outputs=[{"name": "moment", "goal": "maximize"}],
        model={"spheres": [{"polar": "theta", "azimuth": "phi"}]},
        stop={"measurements": 16},
        seed=1,
    )
    campaign.run(alignment)
    return campaign.best()["parameters"]


if __name__ == "__main__":
    print("The easy axis is at", run(Client()))
