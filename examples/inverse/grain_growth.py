"""Recover a grain-growth model's settings from its grain sizes, with parallel workers.

The model grows grains from random nuclei, some of which start late. Its two settings are the
number of nuclei and the longest delay: the first sets the grains' size, the second their spread.
Workers post images, and the server measures how far their grain sizes are from the target's.
A study then says how well the sizes' mean and spread pin the settings down.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree

from nextpoint import Client
from nextpoint.demo.launch import running_server
from nextpoint.gp.spectra.grains import grain_sizes

SIDE = 192
HIDDEN = {"nuclei": 700, "delay": 12.0}
PIXELS = np.indices((SIDE, SIDE)).reshape(2, -1).T + 0.5


def micrograph(nuclei, delay, rng):
    """Label each pixel by the grain that reaches it first. A delay is a depth below the plane."""
    seeds = rng.uniform(0, [SIDE, SIDE, delay], (round(nuclei), 3))
    first = KDTree(seeds).query(np.column_stack([PIXELS, np.zeros(len(PIXELS))]))[1]
    return first.reshape(SIDE, SIDE).astype(np.int16)


def sizes_in(image):
    """The target must be measured as the server measures the images, slivers and all."""
    return grain_sizes(image, "labels").round(2).tolist()


def definition(target, replicates, budget):
    grains = {"method": "grains", "array": "image", "kind": "labels"}
    distance = {
        "method": "distance",
        "array": "image",
        "grains": {"kind": "labels"},
        "target": target,
        "take": "relative",
        "replicates": replicates,
    }
    return {
        "name": "grain-growth",
        "parameters": [
            {"name": "nuclei", "min": 100, "max": 2000, "scale": "log"},
            {"name": "delay", "min": 0, "max": 20},
        ],
        "outputs": [
            {"name": "distance", "goal": "minimize", "reduce": distance},
            {"name": "mean", "goal": "none", "reduce": grains | {"take": "mean"}},
            {"name": "std", "goal": "none", "reduce": grains | {"take": "std"}},
        ],
        # At 1, an image is as like the target as replicates are like each other.
        "stop": {"value": 1, "measurements": budget},
        "seed": 1,
    }


def recover(client, workers, budget):
    """Return the campaign's state, its best measurement, and the settings that match."""
    rng = np.random.default_rng(0)
    target, *replicates = (sizes_in(micrograph(**HIDDEN, rng=rng)) for _ in range(7))
    campaign = client.create(definition(target, replicates, budget))

    def work(number, own_rng):
        worker = client.campaign(campaign.name, instrument=f"worker-{number}")
        for point in worker:
            worker.tell(point, arrays={"image": micrograph(**point.parameters, rng=own_rng)})

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers), rng.spawn(workers)))

    def descriptor(statistic):
        scatter = np.std([statistic(each) for each in replicates], ddof=1)
        return {"value": statistic(target), "tolerance": 2 * scatter}

    matches = campaign.studies.match({"mean": descriptor(np.mean), "std": descriptor(np.std)})
    return campaign.info(), campaign.best(), matches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--budget", type=int, default=120, help="the most simulations")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        client = Client(server.url, server.token)
        info, best, matches = recover(client, arguments.workers, arguments.budget)
    print(f"After {info['measurements']} simulations, {info['reason']}.")
    print(f"Hidden: {HIDDEN}")
    print(f"Best:   {best['parameters']}, at the distance {best['outputs']['distance']:.2f}")
    for solution in matches["solutions"]:
        ranges = (
            f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in solution["ranges"].items()
        )
        print("The mean and std of the sizes match for", ", ".join(ranges))
    for warning in matches["warnings"]:
        print(f"Note: {warning}.")


if __name__ == "__main__":
    main()
