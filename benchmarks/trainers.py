"""What each method of training finds and costs, where the likelihood has several optima."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.driving import box, load, output, predicted, temporary
from benchmarks.problems import Array
from nextpoint import Client

_METHODS = "auto", "hgdl", "global", "mcmc"
_SEEDS, _ROWS, _SPAN, _NOISE = range(2), 40, 10.0, 0.1
_PERIOD = 1.7
_RANGE = {"min": 0.7, "max": 3.0}


def _sine(x: Array) -> Array:
    return np.sin(2 * np.pi * x[:, 0] / _PERIOD)


def _overtones(x: Array) -> Array:
    """Most of its power lies in the second overtone, and none in the fundamental."""
    return 0.6 * _sine(2 * x) + _sine(3 * x)


_CASES = {
    "sine": (_sine, _RANGE),
    "sine, started at 2.6": (_sine, _RANGE | {"start": 2.6}),
    "overtones alone": (_overtones, _RANGE),
}


def _runs(client: Client, case: str, method: str) -> Iterator[dict[str, Any]]:
    truth, stated = _CASES[case]
    model = {"kernel": "periodic", "hyperparameters": {"period_x0": stated}, "training": method}
    parameters, grid = box(np.array([[0.0, _SPAN]])), np.linspace(0, _SPAN, 400)[:, None]
    for seed in _SEEDS:
        rng = np.random.default_rng(seed)
        x = _SPAN * rng.random((_ROWS, 1))
        with temporary(client, parameters=parameters, outputs=output("map"), model=model) as made:
            load(made, x, truth(x) + _NOISE * rng.normal(size=_ROWS))
            found = made.train()["outputs"]["y"]
            error = np.sqrt(np.mean((predicted(made, grid) - truth(grid)) ** 2))
        period = found["hyperparameters"]["values"]["period_x0"]
        is_right = abs(period / _PERIOD - 1) < 0.02
        yield found["notes"].get("training", {}) | {"error": error, "is_right": is_right}


def run(client: Client, data: Path | None) -> None:
    rows = []
    for case in _CASES:
        for method in _METHODS:
            runs = list(_runs(client, case, method))
            means = [
                float(np.mean([each[key] for each in runs])) if key in runs[0] else None
                for key in ("error", "gain", "found", "seconds")
            ]
            right = f"{sum(each['is_right'] for each in runs)} of {len(runs)}"
            rows.append([case, f"`{method}`", right, *means])
    header = ["Case", "Training", "Right period", "RMSE", "Gain, nats", "Optima", "Extra seconds"]
    report.publish("trainers", report.table(header, rows))
