"""A simulation gives a bond's energy and its slope at once. Needs a running server."""

import numpy as np

from nextpoint import Client


def morse(length):
    decay = np.exp(-1.9 * (length - 0.74))
    return {"energy": 4.7 * (1 - decay) ** 2, "slope": 4.7 * 3.8 * decay * (1 - decay)}


def run(client):
    campaign = client.create(
        name="gradients",
        parameters=[{"name": "length", "min": 0.5, "max": 3, "unit": "Å"}],
        outputs=[
            {"name": "energy", "unit": "eV"},
            {"name": "slope", "unit": "eV/Å", "derivative": {"of": "energy", "by": "length"}},
        ],
    )
    lengths = [0.5, 0.7, 1.0, 1.4, 1.9, 2.4, 3.0]
    campaign.tell_many({"parameters": {"length": r}, "outputs": morse(r)} for r in lengths)

    fine = np.linspace(0.5, 3, 251)
    energies = campaign.predict([{"length": r} for r in fine])["energy"]["mean"]
    return {
        "bond length, truly 0.74": fine[np.argmin(energies)],
        "error in eV, from 7 runs": np.sqrt(np.mean((energies - morse(fine)["energy"]) ** 2)),
    }


if __name__ == "__main__":
    for name, value in run(Client()).items():
        print(f"{name}: {value:.3g}")
