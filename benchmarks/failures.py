"""Searching where some measurements fail, with failures learned and with them ignored."""

import csv
from pathlib import Path

import numpy as np

from benchmarks import driving, report
from benchmarks.constrained import regret_of_best
from benchmarks.problems.constrained import ConstrainedProblem
from benchmarks.problems.failing import failing_problems
from nextpoint import Client

SEEDS = 10
WAYS = {"learned": {}, "ignored": {"failures": "ignore"}}
SYNTHESES, PARTS = 40, ("template_name", "alkyne_name")


def run(client: Client, data: Path | None) -> None:
    rows = []
    for problem in failing_problems():
        runs = [[_minimise(client, problem, way, seed) for seed in range(SEEDS)] for way in WAYS]
        figures = np.median(runs, axis=1).T.ravel().tolist()
        rows.append([problem.name, problem.group, problem.budget, *figures])
    header = [f"{figure}, {way}" for figure in ("Regret", "Failed") for way in WAYS]
    report.publish("failures", report.table(["Problem", "Group", "Budget", *header], rows))
    if data is not None:
        report.publish("syntheses", _syntheses(client, data))


def _minimise(
    client: Client, problem: ConstrainedProblem, way: str, seed: int
) -> tuple[float, float]:
    """The regret, and the share that failed. Rechecks use up the budget, but flatter no share."""
    failures = {}
    with driving.temporary(
        client,
        parameters=driving.box(problem.bounds),
        outputs=driving.output("minimize"),
        strategy=WAYS[way],
        seed=seed,
    ) as campaign:
        for _, point in zip(range(problem.budget), campaign, strict=False):
            value, *limited = problem.measure(driving.row(point))[0].tolist()
            has_failed = max(limited) > 0
            campaign.tell(point, None if has_failed else {"y": value}, failed=has_failed)
            failures[tuple(point.parameters.values())] = has_failed
        return regret_of_best(problem, campaign), float(np.mean(list(failures.values())))


def _syntheses(client: Client, data: Path) -> str:
    with (data / "tables" / "abl_synthesis_failures.csv").open(newline="") as file:
        potencies = {
            tuple(row[part] for part in PARTS): float(row["abl1_pIC50"] or "nan")
            for row in csv.DictReader(file)
        }
    good = np.nanquantile(list(potencies.values()), 0.9)
    rows = []
    for way in WAYS:
        runs = np.array([_synthesise(client, potencies, way, seed) for seed in range(SEEDS)])
        failures, finds = np.isnan(runs).sum(axis=1), (runs >= good).sum(axis=1)
        figures = np.median(failures), failures.mean(), np.median(finds), np.nanmax(runs, axis=1)
        rows.append([way, *map(float, figures[:3]), float(np.median(figures[3]))])
    header = ["Failures", "Failed", "Failed, mean", "Finds in the best tenth", "Best pIC50"]
    return report.table(header, rows)


def _synthesise(
    client: Client, potencies: dict[tuple[str, ...], float], way: str, seed: int
) -> list[float]:
    """The potency of each molecule that was tried, or NaN if it could not be made."""
    tried: dict[tuple[str, ...], float] = {}
    with driving.temporary(
        client,
        parameters=[
            {"name": part, "type": "categorical", "values": sorted(set(values))}
            for part, values in zip(PARTS, zip(*potencies, strict=True), strict=True)
        ],
        candidates=[dict(zip(PARTS, pair, strict=True)) for pair in potencies],
        outputs=driving.output("maximize"),
        strategy=WAYS[way],
        seed=seed,
    ) as campaign:
        for point in campaign:
            pair = tuple(point.parameters.values())
            tried[pair] = potency = potencies[pair]
            has_failed = bool(np.isnan(potency))
            campaign.tell(point, None if has_failed else {"y": potency}, failed=has_failed)
            if len(tried) == SYNTHESES:
                break
    return list(tried.values())
