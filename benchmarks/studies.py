"""Each study's error against a known answer, and its time, on Ishigami's function."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import qmc

from benchmarks import driving, report
from benchmarks.problems import Array
from nextpoint import Client
from nextpoint.client.studies import Studies

SIZES = 64, 256, 2048
_BOUNDS = np.array([[-np.pi, np.pi]] * 3)
_SOBOL = {"x0": (0.3139, 0.5576), "x1": (0.4424, 0.4424), "x2": (0.0, 0.2437)}
_WIDTH = 0.4


def ishigami(x: Array) -> Array:
    return np.sin(x[..., 0]) * (1 + 0.1 * x[..., 2] ** 4) + 7 * np.sin(x[..., 1]) ** 2


def _fixed(**values: float) -> dict[str, Any]:
    return {name: {"type": "fixed", "value": value} for name, value in values.items()}


def _sobol(studies: Studies) -> str:
    pairs = [
        (each[order], exact)
        for each in studies.sobol()["indices"]
        for order, exact in zip(("first_order", "total"), _SOBOL[each["parameter"]], strict=True)
    ]
    inside = sum(found["interval"][0] <= exact <= found["interval"][1] for found, exact in pairs)
    error = max(abs(found["value"] - exact) for found, exact in pairs)
    return f"{error:.4f}; {inside} of 6 in their intervals"


def _propagate(studies: Studies) -> str:
    variance = 7**2 / 8 + 0.1 * np.pi**4 / 5 + 0.1**2 * np.pi**8 / 18 + 0.5
    return f"{abs(studies.propagate()['outputs']['y']['std'] / np.sqrt(variance) - 1):.2%}"


def _invert(studies: Studies) -> str:
    """Along this stretch the function rises, so only one distribution explains the outputs."""
    truth = np.random.default_rng(0).normal(0.8, 0.1, 5000)
    observed = {"type": "samples", "values": (7 * np.sin(truth) ** 2).tolist()}
    inputs = _fixed(x0=0, x2=0) | {"x1": {"type": "uniform", "min": 0.1, "max": 1.5}}
    found = studies.invert({"y": observed}, inputs)
    mean, std = (found["inputs"]["x1"][field] for field in ("mean", "std"))
    error = max(abs(mean - truth.mean()), abs(std - truth.std())) / truth.std()
    return f"{error:.2%}; diagnostic {found['diagnostic']:.3f}"


def _match(studies: Studies) -> str:
    found = studies.match({"y": 3.5}, fixed={"x0": 0, "x2": 0})["solutions"]
    roots = np.pi / 4 * np.array([-3, -1, 1, 3])
    error = max((np.abs(roots - each["parameters"]["x1"]).min() for each in found), default=np.nan)
    return f"{error:.4f}; {len(found)} of 4 found"


def _tolerance(studies: Studies) -> str:
    best = studies.tolerance({"x0": _WIDTH, "x1": _WIDTH}, goal="maximize")["best"]
    offsets = _WIDTH * (2 * qmc.Sobol(2, rng=0).random(4096) - 1) @ np.eye(2, 3)
    found, optimum = np.array([*best["parameters"].values()]), np.pi * np.array([0.5, 0.5, 1])
    return f"{1 - ishigami(found + offsets).mean() / ishigami(optimum + offsets).mean():.3%}"


_STUDIES: dict[tuple[str, str], Callable[[Studies], str]] = {
    ("`sobol`", "largest error of an index"): _sobol,
    ("`propagate`", "error of the standard deviation"): _propagate,
    ("`invert`", "error of the mean or std, over the true std"): _invert,
    ("`match`", "largest error of a root"): _match,
    ("`tolerance`", "true expected output, short of the best"): _tolerance,
}


def run(client: Client, data: Path | None) -> None:
    rows: dict[tuple[str, str], list[object]] = {labels: [*labels] for labels in _STUDIES}
    for size in SIZES:
        points = qmc.scale(qmc.Sobol(3, rng=1).random(size), *_BOUNDS.T)
        parameters, outputs = driving.box(_BOUNDS), driving.output("none")
        with driving.temporary(client, parameters=parameters, outputs=outputs) as campaign:
            driving.load(campaign, points, ishigami(points))
            campaign.train()
            campaign.studies.propagate(samples=1024)  # Starts the studies' process.
            for labels, study in _STUDIES.items():
                started = time.perf_counter()
                rows[labels] += [study(campaign.studies), time.perf_counter() - started]
    heads = [head for size in SIZES for head in (f"{size:,} measurements", "Seconds")]
    report.publish("studies", report.table(["Study", "Error", *heads], rows.values()))
