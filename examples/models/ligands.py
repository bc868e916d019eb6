"""Learn which ligands act alike, over a blend of three solvents. Needs a running server."""

import numpy as np

from nextpoint import Client

# Two families, which the server is not told of.
FAMILY = {"PPh3": 1, "XPhos": -1, "dppf": 1, "SPhos": -1, "BINAP": 1, "RuPhos": -1}
SOLVENTS = ["water", "ethanol", "toluene"]


def conversion(ligand, water, ethanol, toluene):
    return 50 + 30 * FAMILY[ligand] * np.cos(4 * np.sqrt(water)) + 10 * (ethanol - toluene)


def run(client):
    campaign = client.create(
        name="ligands",
        parameters=[
            {"name": "ligand", "type": "categorical", "values": list(FAMILY)},
            *({"name": name, "min": 0, "max": 1} for name in SOLVENTS),
        ],
        constraints=["water + ethanol + toluene == 1"],
        outputs=[{"name": "conversion"}],
        model={"embedded": ["ligand"], "simplices": [SOLVENTS]},
        seed=1,
    )
    blends = np.random.default_rng(0).dirichlet([0.7] * 3, 48)
    points = [
        {"ligand": ligand} | dict(zip(SOLVENTS, blend, strict=True))
        for ligand, blend in zip(8 * list(FAMILY), blends, strict=True)
    ]
    campaign.tell_many(
        {"parameters": p, "outputs": {"conversion": conversion(**p)}} for p in points
    )
    found = campaign.train()["outputs"]["conversion"]["hyperparameters"]["values"]
    return {name: [found[f"place_ligand_{name}_{axis}"] for axis in "uv"] for name in FAMILY}


if __name__ == "__main__":
    for name, (u, v) in run(Client()).items():
        print(f"{name:8} {u:6.2f} {v:6.2f}")
