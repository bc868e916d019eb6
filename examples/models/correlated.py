"""A quick optical reading stands in for a slow hardness test. Needs a running server."""

import numpy as np

from nextpoint import Client


def colour(power, speed):
    return np.sin(power / 60) * np.cos(speed / 200)


def hardness(power, speed):
    return 400 - 80 * colour(power, speed) + 0.01 * speed


def run(client):
    campaign = client.create(
        name="correlated",
        parameters=[
            {"name": "power", "min": 0, "max": 400},
            {"name": "speed", "min": 0, "max": 900},
        ],
        outputs=[{"name": "hardness", "unit": "HV"}, {"name": "colour", "goal": "none"}],
        model={"correlated": [["hardness", "colour"]]},
    )
    settings = np.random.default_rng(0).uniform(0, [400, 900], (160, 2)).tolist()
    points = [{"power": power, "speed": speed} for power, speed in settings]
    campaign.tell_many({"parameters": p, "outputs": {"colour": colour(**p)}} for p in points[:60])
    campaign.tell_many(
        {"parameters": p, "outputs": {"hardness": hardness(**p)}} for p in points[:8]
    )

    predicted = campaign.predict(points[60:])["hardness"]["mean"]
    errors = np.subtract(predicted, [hardness(**point) for point in points[60:]])
    return {
        "correlation": campaign.model()["outputs"]["hardness"]["notes"]["correlations"]["colour"],
        "error in HV, from 8 tests": np.sqrt(np.mean(errors**2)),
    }


if __name__ == "__main__":
    for name, value in run(Client()).items():
        print(f"{name}: {value:.3g}")
