"""A six-fold diffraction pattern, mapped with and without its symmetry. Needs a running server."""

import numpy as np

from nextpoint import Client


def intensity(h, k):
    z = h + 1j * k
    return np.exp(-(abs(z) ** 2) / 2) * (1 + 0.5 * (z**6).real / (1 + abs(z) ** 6))


def run(client):
    places, errors = np.random.default_rng(0).uniform(-2, 2, (300, 2)), {}
    six_fold = {"symmetry": [{"rotation": 6, "parameters": ["h", "k"]}]}
    for name, model in ("plain", {}), ("six-fold", six_fold):
        campaign = client.create(
            name=f"pattern-{name}",
            parameters=[{"name": axis, "min": -2, "max": 2} for axis in "hk"],
            outputs=[{"name": "intensity"}],
            model=model,
            stop={"measurements": 24},
            seed=1,
        )
        campaign.run(intensity)
        mean = campaign.predict([{"h": h, "k": k} for h, k in places])["intensity"]["mean"]
        errors[name] = np.sqrt(np.mean((mean - intensity(*places.T)) ** 2))
    return errors


if __name__ == "__main__":
    for name, error in run(Client()).items():
        print(f"RMSE of the {name} map: {error:.4f}")
