"""What coupling outputs and declaring their shape buy, and what they cost."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.problems import Array
from benchmarks.problems import outputs as problems
from benchmarks.problems.outputs import Case
from nextpoint import Campaign, Client

Maker = Callable[[np.random.Generator], Case]

SEEDS = 4
_GRID_POINTS = 1024
_RISES = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
_BOTH = ["x0", "x1"]


def cases(data: Path | None) -> dict[str, Maker]:
    def shaped(function: Callable[[Array], Array], *size: Any, **fields: Any) -> Maker:
        return partial(problems.shaped, function, size[:2], size[2], fields)

    found: dict[str, Maker] = {
        "Correlated: 12 values beside 80": partial(problems.scarce, problems.dear),
        "Declared correlated, but not": partial(problems.scarce, lambda x: x[:, 0] ** 2 - x[:, 1]),
        "Eight fractions, 60 points": partial(problems.copolymer, 60),
        "Gradients at 15 points": problems.gradients,
        "Increasing, from 0 to 1": shaped(
            lambda x: 1 / (1 + np.exp(10 - 20 * x[:, 0])),
            20,
            1,
            0.1,
            increasing=["x0"],
            range=[0, 1],
        ),
        "Increasing and convex": shaped(
            lambda x: np.exp(2 * x[:, 0]), 15, 1, 0.3, increasing=["x0"], convex=["x0"]
        ),
        "Decreasing along one axis of two": shaped(
            lambda x: np.tanh(3 - 6 * x[:, 0] - np.sin(5 * x[:, 1])), 30, 2, 0.1, decreasing=["x0"]
        ),
        "Concave along two axes": shaped(
            lambda x: -2 * np.hypot(x[:, 0] - 0.4, x[:, 1] - 0.6), 25, 2, 0.1, concave=_BOTH
        ),
    }
    if data is not None:
        found |= {
            "Real: STXM energies, 20 values beside 150": partial(problems.stxm, data, 20),
            "Real: STXM energies, none missing": partial(problems.stxm, data, 150),
            "Real: eight shares of a diffraction pattern": partial(
                problems.diffraction_shares, data
            ),
            "Real: reaction yield from 0 to 100": partial(problems.yields, data),
            "Real: increasing isotherm": partial(problems.isotherm, data),
        }
    return found


def run(client: Client, data: Path | None) -> None:
    rows = []
    for title, make in cases(data).items():
        tried = [
            _compared(client, make(np.random.default_rng(seed)), seed) for seed in range(SEEDS)
        ]
        errors, coverages, seconds, breaches = np.transpose(tried, (2, 0, 1))
        ratio = report.geometric_mean(errors[:, 1] / errors[:, 0])
        pairs = coverages.mean(axis=0), np.median(seconds, axis=0), breaches[0]
        forms = "{:.0%}, {:.0%}", "{:.2f}, {:.2f}", "{:.1g}, {:.1g}"
        cells = [
            form.format(*pair).replace("nan, nan", "")
            for form, pair in zip(forms, pairs, strict=True)
        ]
        rows.append([title, f"{ratio:.2f}", *cells])
    header = ["Case", "Error over plain", "Coverage", "Seconds", "Worst breach"]
    report.publish("outputs", report.table(header, rows))
    report.publish("outputs-loop", report.table(["Loop", "Plain", "Declared"], _loops(client)))


def _plain(case: Case) -> Case:
    """The same outputs, each modelled alone and freely."""
    outputs = [{k: v for k, v in each.items() if k in ("name", "goal")} for each in case.outputs]
    model = {k: v for k, v in case.model.items() if k == "isotropic"}
    return case._replace(outputs=outputs, model=model)


def _compared(client: Client, case: Case, seed: int) -> list[list[float]]:
    found = []
    for each in _plain(case), case:
        with driving.temporary(client, **_definition(each, seed)) as campaign:
            _load(campaign, case.rows, case.values)
            started = time.perf_counter()
            campaign.train()
            predicted = campaign.predict(driving.as_points(case.held_rows))
            seconds = time.perf_counter() - started
            names = problems.named(case.truth.shape[1])
            mean, std = (
                np.array([predicted[n][k] for n in names]).T for k in ("mean", "measurement_std")
            )
            errors = np.abs(mean - case.truth)
            breach = _breach(campaign, case) if seed == 0 else np.nan
            found.append(
                [np.sqrt(np.mean(errors**2)), np.mean(errors <= 1.96 * std), seconds, breach]
            )
    return found


def _breach(campaign: Campaign, case: Case) -> float:
    """How far the mean, two quantiles and three samples stray, as a share of the values' spread."""
    output, is_whole = case.outputs[0], "sum_to_one" in case.model
    if not is_whole and output.keys() == {"name"}:
        return np.nan
    ticks = [_ticks(parameter, len(case.parameters)) for parameter in case.parameters]
    grid = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)
    points = driving.as_points(grid.reshape(-1, len(ticks)))
    found = campaign.predict(points, quantiles=[0.05, 0.95], samples=3, seed=0).values()
    curves = np.array([[each["mean"], *each["samples"], *each["quantiles"]] for each in found])
    low, high = output.get("range", [0, 1] if is_whole else [None, None])
    misses = [
        0.0,
        -np.inf if low is None else low - curves.min(),
        -np.inf if high is None else curves.max() - high,
    ]
    if is_whole:
        misses.append(np.abs(curves[:, :4].sum(axis=0) - 1).max())
    for field, (order, sign) in _RISES.items():
        for name in output.get(field, []):
            steps = np.diff(curves[0].reshape(-1, *grid.shape[:-1]), order, axis=1 + int(name[1:]))
            misses.append((-sign * steps).max())
    return float(max(misses) / np.nanstd(case.values))


def _ticks(parameter: dict[str, Any], dimensions: int) -> Array:
    if "values" in parameter:
        return np.array(parameter["values"], dtype=object)
    spaced = np.geomspace if parameter.get("scale") == "log" else np.linspace
    count = int(_GRID_POINTS ** (1 / dimensions)) if dimensions <= 3 else 2
    return spaced(parameter["min"], parameter["max"], count)


def _loops(client: Client) -> list[list[object]]:
    def gaps(make: Maker, measure: Callable[[Array], Array], steps: int) -> list[float]:
        """The median gap to the lowest value, for the plain and the declared campaign."""
        lowest = measure(np.random.default_rng(0).uniform(size=(2_000_000, 2)))[:, 0].min()
        found = np.empty((SEEDS, 2))
        for seed in range(SEEDS):
            case = make(np.random.default_rng(seed))
            goals = ["minimize"] + ["none"] * (len(case.outputs) - 1)
            outputs = [
                each | {"goal": goal} for each, goal in zip(case.outputs, goals, strict=True)
            ]
            case = case._replace(outputs=outputs)
            for column, each in enumerate([_plain(case), case]):
                with driving.temporary(client, **_definition(each, seed)) as campaign:
                    if "correlated" in case.model:
                        _load(campaign, case.rows[12:], case.values[12:])
                    found[seed, column] = _stepped(campaign, measure, steps)[0][:, 0].min() - lowest
        return np.median(np.maximum(found, 0), axis=0).tolist()

    def sloped(rows: Array) -> Array:
        return np.column_stack([problems.wave(rows), problems.wave_slopes(rows)])

    case, waits = problems.copolymer(500, np.random.default_rng(0)), []
    for each in _plain(case), case:
        with driving.temporary(client, **_definition(each, 0)) as campaign:
            _load(campaign, case.rows, case.values)
            started = time.perf_counter()
            campaign.train()
            trained = time.perf_counter() - started
            seconds = _stepped(campaign, problems.phases(np.random.default_rng(0)), 24)[1]
            waits.append([trained, 1000 * float(np.median(seconds))])
    helped = partial(problems.scarce, problems.dear)
    return [
        [
            "Gap to the minimum after 8 measurements, with 68 values of a correlated output",
            *gaps(helped, lambda x: problems.dear(x)[:, None], 8),
        ],
        [
            "Gap to the minimum after 14 measurements with gradients",
            *gaps(problems.gradients, sloped, 14),
        ],
        ["Eight fractions at 500 points: seconds to train and score", *(each[0] for each in waits)],
        ["The same: median milliseconds for a suggestion", *(each[1] for each in waits)],
    ]


def _stepped(
    campaign: Campaign, measure: Callable[[Array], Array], steps: int
) -> tuple[Array, list[float]]:
    """Run the loop, and return the values and the waits."""
    values, waits = [], []
    for _ in range(steps):
        started = time.perf_counter()
        (suggestion,) = campaign.suggest().suggestions
        waits.append(time.perf_counter() - started)
        values.append(measure(driving.row(suggestion))[0])
        campaign.tell(suggestion, _outputs(values[-1]))
    return np.array(values), waits


def _definition(case: Case, seed: int) -> dict[str, Any]:
    return {
        "parameters": case.parameters,
        "outputs": case.outputs,
        "model": case.model,
        "seed": seed,
    }


def _outputs(row: Array) -> dict[str, float]:
    return {f"y{i}": value for i, value in enumerate(row.tolist()) if not np.isnan(value)}


def _load(campaign: Campaign, rows: Array, values: Array) -> None:
    pairs = zip(driving.as_points(rows), values, strict=True)
    campaign.tell_many({"parameters": point, "outputs": _outputs(row)} for point, row in pairs)
