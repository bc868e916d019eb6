"""Regret on test functions, and finds in real tables."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import driving, report
from benchmarks.peers.cache import stored_results
from benchmarks.problems.fronts import FrontTable
from benchmarks.problems.functions import FunctionProblem, function_problems
from benchmarks.problems.tables import TableProblem, table_problems
from nextpoint import Client

SEEDS = 10
PEERS = {"gpcam": "gpCAM", "botorch": "BoTorch", "optuna": "Optuna"}
# Added to each regret before a ratio is taken, so that digits nobody needs do not decide it.
FLOOR = 0.001


def run(client: Client, data: Path | None) -> None:
    problems = function_problems()
    regrets = {p.name: [_minimise(client, p, seed) for seed in range(SEEDS)] for p in problems}
    for group in "target", "tuning", "held-out":
        chosen = [problem for problem in problems if problem.group == group]
        report.publish(f"functions {group}", _regret_table(chosen, regrets))
    _plot([problem for problem in problems if problem.group == "target"], regrets)
    if tables := table_problems(data):
        report.publish("tables", _finds_table(client, tables))


def _minimise(client: Client, problem: FunctionProblem, seed: int) -> float:
    rng = np.random.default_rng(seed)
    with driving.temporary(
        client,
        parameters=driving.box(problem.bounds),
        outputs=driving.output("minimize"),
        seed=seed,
    ) as campaign:
        for _, point in zip(range(problem.budget), campaign, strict=False):
            campaign.tell(point, {"y": problem.measure(driving.row(point), rng).item()})
        return problem.regret(np.array(list(campaign.best()["parameters"].values())))


def _pick(client: Client, problem: TableProblem, seed: int) -> int:
    picks = []
    with driving.temporary(
        client,
        parameters=table_parameters(problem),
        candidates=problem.rows,
        outputs=driving.output("maximize"),
        seed=seed,
    ) as campaign:
        for _, point in zip(range(problem.budget), campaign, strict=False):
            picks.append(problem.rows.index(point.parameters))
            campaign.tell(point, {"y": problem.values[picks[-1]]})
    return problem.finds(picks)


def table_parameters(problem: TableProblem | FrontTable) -> list[dict[str, Any]]:
    return [_parameter(problem, name) for name in problem.parameters]


def _parameter(problem: TableProblem | FrontTable, name: str) -> dict[str, Any]:
    values = sorted({row[name] for row in problem.rows})
    if isinstance(values[0], str):
        return {"name": name, "type": "categorical", "values": values}
    return {"name": name, "min": values[0], "max": values[-1]}


def _peer(peer: str, problem: str, figure: str) -> list[float]:
    return [result[figure] for result in stored_results(peer, problem)]


def _regret_table(problems: list[FunctionProblem], regrets: dict[str, list[float]]) -> str:
    rows = []
    for problem in problems:
        peers = [float(np.median(_peer(peer, problem.name, "regret"))) for peer in PEERS]
        ours = float(np.median(regrets[problem.name]))
        rows.append(
            [problem.name, problem.budget, *peers, ours, (ours + FLOOR) / (min(peers) + FLOOR)]
        )
    mean = f"**{report.geometric_mean(row[-1] for row in rows):.2f}**"
    header = ["Problem", "Budget", *PEERS.values(), "nextpoint", "÷ best peer"]
    return report.table(header, [*rows, ["Geometric mean", *[""] * 5, mean]])


def _finds_table(client: Client, problems: list[TableProblem]) -> str:
    rows = []
    for problem in problems:
        theirs = float(np.mean(_peer("botorch", problem.name, "finds")))
        ours = float(np.mean([_pick(client, problem, seed) for seed in range(SEEDS)]))
        sizes = len(problem.rows), len(problem.best)
        rows.append([problem.name, problem.group, *sizes, theirs, ours, ours / theirs])
    mean = f"**{np.mean([row[-1] for row in rows if row[1] == 'target']):.2f}**"
    header = ["Table", "Group", "Rows", "Best 5%", "BoTorch finds", "nextpoint finds", "Ratio"]
    return report.table(header, [*rows, ["Mean of the targets", *[""] * 5, mean]])


def _plot(problems: list[FunctionProblem], regrets: dict[str, list[float]]) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, problem in zip(figure.subplots(1, len(problems)), problems, strict=True):
        runs = {label: _peer(peer, problem.name, "regret") for peer, label in PEERS.items()}
        for label, values in (runs | {"nextpoint": regrets[problem.name]}).items():
            axes.semilogy([label] * len(values), np.add(values, FLOOR), "o", alpha=0.5)
            axes.semilogy([label], [np.median(values) + FLOOR], "k_", markersize=24)
        axes.set(title=problem.name, xmargin=0.15)
    figure.axes[0].set_ylabel(f"regret + {FLOOR}, by seed")
    report.save(figure, "optimisation")
