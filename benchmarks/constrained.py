"""Regret under limits on other outputs."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.peers.cache import stored_results
from benchmarks.problems import Array
from benchmarks.problems.constrained import ConstrainedProblem, constrained_problems
from nextpoint import Campaign, Client, NextpointError

SEEDS = 10


def run(client: Client, data: Path | None) -> None:
    rows = []
    for problem in constrained_problems():
        theirs = [each["regret"] for each in stored_results("botorch", problem.name)]
        ours = [minimise(client, problem, seed) for seed in range(SEEDS)]
        figures = [float(f(each)) for f in (np.median, np.max) for each in (theirs, ours)]
        rows.append([problem.name, problem.group, problem.budget, *figures])
    header = ["Problem", "Group", "Budget", "BoTorch", "nextpoint", "BoTorch, worst", "Ours, worst"]
    report.publish("constrained", report.table(header, rows))


def definition(problem: ConstrainedProblem) -> dict[str, Any]:
    limited = [
        {"name": f"c{index}", "goal": "none", "require": {"max": 0}}
        for index in range(len(problem.limited))
    ]
    return {
        "parameters": driving.box(problem.bounds),
        "outputs": driving.output("minimize") + limited,
    }


def result(problem: ConstrainedProblem, points: Array) -> dict[str, float]:
    """The outputs at one point, shape (1, d)."""
    objective, *limited = problem.measure(points)[0].tolist()
    return {"y": objective} | {f"c{index}": value for index, value in enumerate(limited)}


def minimise(client: Client, problem: ConstrainedProblem, seed: int, **more: Any) -> float:
    with driving.temporary(client, **definition(problem), seed=seed, **more) as campaign:
        for _, point in zip(range(problem.budget), campaign, strict=False):
            campaign.tell(point, result(problem, driving.row(point)))
        return regret_of_best(problem, campaign)


def regret_of_best(problem: ConstrainedProblem, campaign: Campaign) -> float:
    """That of the point which the server calls best."""
    try:
        best = campaign.best()["parameters"]
    except NextpointError:
        return problem.ceiling - problem.minimum
    return problem.regret(np.array([list(best.values())]))
