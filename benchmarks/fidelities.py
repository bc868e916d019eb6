"""Regret at a given cost, with cheaper levels that track the truth, or do not."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.peers.cache import stored_results
from benchmarks.problems import Array
from benchmarks.problems.fidelities import FidelityProblem, fidelity_problems
from nextpoint import Client, Suggestion

SEEDS = 10
# Of a problem's budget. With the costly level alone, each is doubled.
SHARES = 0.5, 0.75, 1.0
MISLED_SHARE = 2.5


def run(client: Client, data: Path | None) -> None:
    peers, halves, harms = [], [], []
    for problem in fidelity_problems():
        alone = np.array([costly_alone(client, problem, seed) for seed in range(SEEDS)])
        for share in SHARES:
            budget = int(share * problem.budget)
            ours = [regret(client, problem, budget, seed) for seed in range(SEEDS)]
            both = [_at(problem, alone, times * budget) for times in (1, 2)]
            halves.append([problem.name, budget, float(np.median(ours)), *both])
        theirs = stored_results("botorch", problem.name)
        medians = [np.median([t[name] for t in theirs]) for name in ("regret", "measured_regret")]
        figures = [*map(float, medians), float(np.median(ours)), max(ours)]
        peers.append([problem.name, problem.group, problem.budget, *figures])
        if problem.group == "target":
            budget = int(MISLED_SHARE * problem.budget)
            ours = [regret(client, misleading(problem), budget, seed) for seed in range(SEEDS // 2)]
            both = [_at(problem, alone, int(share * budget)) for share in (0.7, 1)]
            harms.append([problem.name, budget, float(np.median(ours)), *both])
    header = ["Problem", "Group", "Cost", "BoTorch, predicted", "BoTorch, measured", "nextpoint"]
    report.publish("fidelities", report.table([*header, "Ours, worst"], peers))
    header = [
        "Problem",
        "Cost",
        "With cheap levels",
        "Costly alone",
        "Alone, at twice the cost",
    ]
    report.publish("fidelities-half", report.table(header, halves))
    header = ["Problem", "Cost", "Misled", "Costly alone, 70% of the cost", "Costly alone"]
    report.publish("fidelities-misled", report.table(header, harms))


def definition(problem: FidelityProblem) -> dict[str, Any]:
    names = list(map(str, range(len(problem.costs))))
    level = {"name": "level", "type": "fidelity", "values": names, "costs": list(problem.costs)}
    return {
        "parameters": [*driving.box(problem.bounds), level],
        "outputs": driving.output("minimize"),
    }


def result(problem: FidelityProblem, suggestion: Suggestion) -> dict[str, float]:
    row = driving.row(suggestion)
    return {"y": problem.measure(row[:, :-1], int(row[0, -1])).item()}


def regret(client: Client, problem: FidelityProblem, budget: int, seed: int) -> float:
    """That of the measurement which the server calls best."""
    fields = definition(problem) | {"stop": {"cost": budget}, "seed": seed}
    with driving.temporary(client, **fields) as campaign:
        for point in campaign:
            campaign.tell(point, result(problem, point))
        return float(campaign.best()["outputs"]["y"] - problem.minimum)


def costly_alone(client: Client, problem: FidelityProblem, seed: int) -> Array:
    """The regret after each measurement."""
    fields = {"parameters": driving.box(problem.bounds), "outputs": driving.output("minimize")}
    stop, values = {"measurements": int(MISLED_SHARE * problem.budget) // problem.costs[-1]}, []
    with driving.temporary(client, **fields, stop=stop, seed=seed) as campaign:
        for point in campaign:
            values.append(problem.measure(driving.row(point), -1).item())
            campaign.tell(point, {"y": values[-1]})
    return np.minimum.accumulate(values) - problem.minimum


def misleading(problem: FidelityProblem) -> FidelityProblem:
    """Its cheap level is a wave of the truth's size, which has nothing to do with it."""
    low, high = problem.bounds.T
    sample = np.random.default_rng(0).uniform(low, high, (256, problem.dimensions))
    values = problem.measure(sample, -1)

    def wave(points: Array) -> Array:
        waves = np.cos(9 * (points - low) / (high - low) + 1).prod(axis=1)
        return values.mean() + 2 * values.std() * waves

    return replace(problem, levels=(wave, problem.levels[-1]))


def _at(problem: FidelityProblem, regrets: Array, cost: int) -> float:
    return float(np.median(regrets[:, cost // problem.costs[-1] - 1]))
