"""Heaton et al.'s satellite temperatures: fill in the clouds, beside GPBoost in the same run."""

import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks import driving, report
from benchmarks.problems import Array
from benchmarks.scale import import_rows
from benchmarks.usage import measured
from nextpoint import Client
from nextpoint.gp.analysis.validation import score
from nextpoint.gp.prediction import Prediction


def run(client: Client, data: Path | None) -> None:
    if data is None:
        print("heaton: skipped, since it needs --data")
        return
    with np.load(data / "regression/heaton_satellite.npz") as file:
        places = np.stack(np.meshgrid(file["lon"], file["lat"]), axis=-1).astype(float)
        temperatures, train, test = file["temp"].astype(float), file["train"], file["test"]
    task = places[train], temperatures[train], places[test]

    def row(name: str, mean: Array, std: Array, *seconds: float | None) -> list[object]:
        found = score(temperatures[test], Prediction(mean, std, std))
        return [name, f"{found.rmse:.3f}", f"{found.crps:.3f}", f"{found.coverage:.1%}", *seconds]

    rows = [row("nextpoint", *ours(client, *task))]
    if find_spec("gpboost"):
        peer, began = import_module("benchmarks.peers.gpboost"), time.perf_counter()
        found = peer.predict(*task)
        rows.append(row("GPBoost", *found, None, None, None, time.perf_counter() - began))
    header = ["Method", "RMSE", "CRPS", "Coverage", "Import", "Training", "Prediction", "In all"]
    report.publish("heaton", report.table(header, rows))


def ours(
    client: Client, points: Array, values: Array, wanted: Array
) -> tuple[Array, Array, float, float, float, float]:
    """Return the mean and std of readings, and the seconds for each stage and in all."""
    both = np.concatenate([points, wanted])
    box = driving.box(np.column_stack([both.min(axis=0), both.max(axis=0)]))
    with driving.temporary(client, parameters=box, outputs=driving.output("map")) as campaign:
        with measured() as importing:
            import_rows(campaign, points, values)
        with measured() as training:
            model = campaign.train()["outputs"]["y"]
        with measured() as predicting:
            found = campaign.predict(driving.as_points(wanted))["y"]
    stages = importing, training, predicting
    print(model["inference"], model["hyperparameters"], model["notes"], *stages, sep="\n")
    seconds = importing.seconds, training.seconds, predicting.seconds
    return np.array(found["mean"]), np.array(found["measurement_std"]), *seconds, sum(seconds)
