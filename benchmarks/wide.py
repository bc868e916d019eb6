"""Very many parameters, and the named methods for mixed and wide spaces beside the default."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.problems import Array
from benchmarks.problems.functions import _branin, _hartmann6, _levy
from benchmarks.problems.wide import BRANIN_MINIMUM, HiddenBranin, hidden_problems
from nextpoint import Client

SEEDS, FEWER_SEEDS = 10, 3
GOOD_ENOUGH, BUDGET = 0.1, 200
COMPARED_BUDGET = 60
HARTMANN_MINIMUM = -3.32236801141551

Regret = Callable[[Array], float]


def run(client: Client, data: Path | None) -> None:
    rows = []
    for problem in hidden_problems():
        seeds = SEEDS if problem.group == "target" else FEWER_SEEDS
        runs = [hidden(client, problem, seed) for seed in range(seeds)]
        counts, regrets = [len(each) for each in runs], [min(each) for each in runs]
        found = f"{sum(regret <= GOOD_ENOUGH for regret in regrets)} of {seeds}"
        figures = float(np.median(regrets)), found, float(np.median(counts)), max(counts)
        rows.append([problem.name, problem.group, *figures])
    header = ["Problem", "Group", "Regret", "Under 0.1", "Measurements", "At most"]
    report.publish("wide", report.table(header, rows))

    rows = []
    for name, parameters, regret, method in comparisons():
        medians = [
            np.median(
                [
                    min(search(client, parameters, regret, seed, strategy={"method": each}))
                    for seed in range(FEWER_SEEDS)
                ]
            ).item()
            for each in ("auto", method)
        ]
        rows.append([name, f"`{method}`", *medians])
    report.publish("wide-methods", report.table(["Problem", "Method", "Default", "Named"], rows))


def hidden(client: Client, problem: HiddenBranin, seed: int) -> list[float]:
    stop = {"value": GOOD_ENOUGH, "measurements": BUDGET}
    return search(client, driving.box(problem.dimensions), problem.regret(seed), seed, stop=stop)


def comparisons() -> list[tuple[str, list[dict[str, Any]], Regret, str]]:
    def stepped(count: int, of: int, values: int) -> list[dict[str, Any]]:
        return driving.box(of, step=1 / (values - 1))[:count] + driving.box(of)[count:]

    def hartmann(x: Array) -> float:
        return _hartmann6(x[None, :6]).item() - HARTMANN_MINIMUM

    def levy(x: Array) -> float:
        return _levy(15 * x[None] - 5).item()

    def branin(x: Array) -> float:
        return _branin(15 * x[None, 2:] - [5, 0] + 4 * x[:2]).item() - BRANIN_MINIMUM + 5 * x[0]

    return [
        ("Hartmann-6 among 20", driving.box(20), hartmann, "trust_region"),
        ("Levy in 20", driving.box(20), levy, "trust_region"),
        ("Branin, shifted by 2 steps of 4 values", stepped(2, 4, 4), branin, "mixture"),
        ("Levy in 5, with 3 of 6 values", stepped(3, 5, 6), levy, "mixture"),
        ("Hartmann-6 among 50", driving.box(50), hartmann, "embedding"),
        ("Hartmann-6 among 500", driving.box(500), hartmann, "rembo"),
    ]


def search(
    client: Client, parameters: list[dict[str, Any]], regret: Regret, seed: int, **more: Any
) -> list[float]:
    """The regret of each measurement."""
    fields = {"outputs": driving.output("minimize"), "stop": {"measurements": COMPARED_BUDGET}}
    regrets = []
    with driving.temporary(client, parameters=parameters, seed=seed, **fields | more) as campaign:
        for point in campaign:
            regrets.append(regret(driving.row(point)[0]))
            campaign.tell(point, {"y": regrets[-1]})
    return regrets
