"""Find the ternary alloy with the highest bulk modulus, from a cheap and a costly model.

Both give the energy of a random solid solution at several volumes. The server fits the equation
of state of Birch and Murnaghan to each curve, and chooses the next composition and the model.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextpoint import Client
from nextpoint.demo.launch import running_server

ELEMENTS = "A", "B", "C"
COSTS = {"pairs": 1, "many-body": 12}
GPA = 160.2177  # In an eV per cubic ångström.
# Morse potentials between made-up elements: the depth in eV, and the distance in ångströms.
DEPTHS = np.array([[0.42, 0.56, 0.50], [0.56, 0.46, 0.58], [0.50, 0.58, 0.40]])
DISTANCES = np.array([[2.55, 2.60, 2.64], [2.60, 2.70, 2.70], [2.64, 2.70, 2.76]])
STIFFNESS = 1.5
# The electron density that each element gives its neighbours.
DENSITIES = np.array([2.2, 0.4, 1.0])
VOLUMES = np.linspace(11, 15.5, 10)


def energies(shares, model):
    """In eV an atom of a face-centred cubic crystal, at each of the volumes."""
    distances = (np.sqrt(2) * VOLUMES) ** (1 / 3)
    decay = np.exp(-STIFFNESS * (distances[:, None, None] - DISTANCES))
    pairs = 6 * (DEPTHS * (decay**2 - 2 * decay)) @ shares @ shares
    if model == "pairs":
        return pairs
    density = shares @ DENSITIES * np.exp(-2 * (distances - 2.6))
    return pairs + 0.5 * (density - 1) ** 2 - 0.3 * np.sqrt(density)


def search(client, budget):
    """Return the best measurement, and how often each model ran."""
    level = {"name": "model", "type": "fidelity", "values": [*COSTS], "costs": [*COSTS.values()]}
    modulus = {"array": "energy", "method": "birch_murnaghan"}
    campaign = client.create(
        name="alloy",
        parameters=[*({"name": name, "min": 0, "max": 1} for name in ELEMENTS), level],
        constraints=["A + B + C == 1"],
        outputs=[{"name": "modulus", "goal": "maximize", "unit": "GPa", "reduce": modulus}],
        stop={"cost": budget},
        seed=1,
    )
    runs = dict.fromkeys(COSTS, 0)
    for point in campaign:
        *shares, model = point.parameters.values()
        curve = GPA * energies(np.array(shares), model)
        campaign.tell(point, arrays={"energy": {"axis": VOLUMES, "values": curve}})
        runs[model] += 1
    return campaign.best(), runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=100)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        best, runs = search(Client(server.url, server.token), arguments.budget)
    shares = ", ".join(f"{best['parameters'][name]:.1%} {name}" for name in ELEMENTS)
    print(f"The stiffest alloy has {shares}, and {best['outputs']['modulus']:.1f} GPa.")
    print("It took", " and ".join(f"{count} runs of {model}" for model, count in runs.items()))


if __name__ == "__main__":
    main()
