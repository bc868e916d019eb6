"""What each declared kernel buys on held-out data, and training with the same kernel as gpCAM."""

import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from benchmarks import driving, report
from benchmarks.problems import structured
from benchmarks.problems.structured import Case
from benchmarks.problems.timing import TimingCase, Training
from nextpoint import Client

UNEVEN = {
    "Stationary": {"kernel": {"type": "auto"}, "noise": "constant"},
    "Default": {},
    **{
        f"`{kernel}`": {"kernel": kernel, "noise": "constant"}
        for kernel in ("varying_amplitude", "varying_length", "varying")
    },
    "`varying_amplitude`, default noise": {"kernel": "varying_amplitude"},
}
PARABOLA = {
    "formula": "a + b * (x0 - 2000) + c * (x0 - 2000) ** 2",
    "coefficients": {"a": 370, "b": 0, "c": 0},
}
SEASON = {"product": ["periodic", "rbf"]}
FORECASTS = {
    "Default": {},
    "Parabola as the mean; `auto` + `periodic`": {
        "mean": PARABOLA,
        "kernel": {"sum": ["auto", "periodic"]},
    },
    "`rbf` + `periodic` × `rbf` + `auto`": {"kernel": {"sum": ["rbf", SEASON, "auto"]}},
    "`auto` + `periodic`": {"kernel": {"sum": ["auto", "periodic"]}},
}
CENTRES = 9
TIMED = {
    "Matérn 3/2": {"type": "matern32"},
    "Varying amplitude": {"type": "varying_amplitude", "base": "matern32", "centres": CENTRES},
}


class Result(NamedTuple):
    rmse: float
    log_score: float
    coverage: float
    seconds: float


def run(client: Client, data: Path | None) -> None:
    rows = []
    for case in *structured.synthetic_cases(), *(structured.real_cases(data) if data else ()):
        plain, declared = (
            _tried(client, replace(case, fields={}), {}),
            _tried(client, case, case.model),
        )
        rows.append(
            [
                case.family,
                case.data,
                f"**{declared.rmse / plain.rmse:.2f}**",
                f"{declared.log_score - plain.log_score:+.2f}",
                f"{plain.coverage:.0%} / {declared.coverage:.0%}",
                f"{plain.seconds:.2f} / {declared.seconds:.2f}",
            ]
        )
    header = ["Declared", "Data, points", "RMSE ratio", "Log score gain", "Coverage", "Seconds"]
    report.publish("kernel-families", report.table(header, rows))
    if data:
        _uneven(client, data)
        _forecasts(client, structured.co2_case(data))


def training(client: Client, data: Path | None) -> None:
    from benchmarks.peers import gpcam_kernels

    case, rows = TimingCase("map", 2, 500), []
    tested, measured = case.held_out()
    split = structured.Split(*case.data(), tested, measured, measured)
    for name, kernel in TIMED.items():
        model = {"kernel": kernel, "noise": "constant"}
        runs = [_tried(client, Case("", "", driving.box(2), [split]), model) for _ in range(5)]
        ours = sorted(Training(each.seconds, each.log_score) for each in runs)[2]
        theirs = []
        for threads in 1, 2:
            with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
                theirs.append(gpcam_kernels.train(case, kernel.get("centres", 0)))
        cells = [f"{each.seconds:.2f} ({each.log_score:.2f})" for each in (min(theirs), ours)]
        rows.append([name, *cells, f"**{min(theirs).seconds / ours.seconds:.1f}×**"])
    header = ["Kernel", "gpCAM", "nextpoint", "Faster by"]
    report.publish("kernel-training", report.table(header, rows))


def _uneven(client: Client, data: Path) -> None:
    rows, seconds = [], []
    for case in structured.uneven_cases(data):
        results = [_tried(client, case, model) for model in UNEVEN.values()]
        rows.append([case.data, *(f"{r.log_score:.2f} ({r.coverage:.0%})" for r in results)])
        seconds.append([each.seconds for each in results])
    rows.append(["Seconds for a map", *(f"{each:.2f}" for each in np.mean(seconds[1:], axis=0))])
    report.publish("kernel-uneven", report.table(["Data", *UNEVEN], rows))


def _forecasts(client: Client, case: Case) -> None:
    rows = []
    for name, model in FORECASTS.items():
        results = [_tried(client, replace(case, splits=[split]), model) for split in case.splits]
        cells = [f"{each.rmse:.2f} ({each.coverage:.0%})" for each in results]
        rows.append([name, *cells, f"{results[0].seconds:.2f}"])
    decades = [f"{each.tested[0, 0]:.0f} to {each.tested[-1, 0]:.0f}" for each in case.splits]
    report.publish("kernel-co2", report.table(["Model", *decades, "Seconds"], rows))


def _tried(client: Client, case: Case, model: dict[str, Any]) -> Result:
    """Pool the held-out rows of all splits. Storing starts the training, so it is timed too."""
    parameters = [each | case.fields.get(each["name"], {}) for each in case.parameters]
    found, seconds = [], []
    for split in case.splits:
        with driving.temporary(
            client, parameters=parameters, outputs=driving.output("map"), model=model, seed=0
        ) as campaign:
            began = time.perf_counter()
            driving.load(campaign, split.points, split.values)
            campaign.train()
            seconds.append(time.perf_counter() - began)
            said = campaign.predict(driving.as_points(split.tested))["y"]
        found.append([split.truth, split.measured, said["mean"], said["measurement_std"]])
    truth, measured, mean, std = np.concatenate(found, axis=1)
    return Result(
        float(np.sqrt(np.mean((mean - truth) ** 2))),
        float(norm.logpdf(measured, mean, std).mean()),
        float(np.mean(np.abs(measured - mean) < 1.96 * std)),
        float(np.median(seconds)),
    )
