"""The hypervolume reached with two objectives."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.optimisation import table_parameters
from benchmarks.peers.cache import stored_results
from benchmarks.problems import Array
from benchmarks.problems.fronts import FrontProblem, FrontTable, front_problems, front_tables
from nextpoint import Client

SEEDS, FEWER_SEEDS = 10, 3
OUTPUTS = [{"name": name, "goal": "minimize"} for name in ("first", "second")]


def run(client: Client, data: Path | None) -> None:
    rows = []
    for problem in [*front_problems(), *front_tables(data)]:
        theirs = [each["share"] for each in stored_results("botorch", problem.name)]
        ours = [share(client, problem, seed) for seed in range(SEEDS)]
        scalarised = [
            share(client, problem, seed, strategy={"acquisition": "srmo"})
            for seed in range(FEWER_SEEDS)
        ]
        medians = [float(np.median(each)) for each in (theirs, ours, scalarised)]
        rows.append([problem.name, problem.group, problem.budget, *medians, min(theirs), min(ours)])
    header = ["Problem", "Group", "Budget", "BoTorch", "nextpoint", "`srmo`"]
    report.publish("fronts", report.table([*header, "BoTorch, worst", "Ours, worst"], rows))


def definition(problem: FrontProblem | FrontTable) -> dict[str, Any]:
    if isinstance(problem, FrontProblem):
        return {"parameters": driving.box(problem.bounds), "outputs": OUTPUTS}
    return {"parameters": table_parameters(problem), "candidates": problem.rows, "outputs": OUTPUTS}


def result(values: Array) -> dict[str, float]:
    return {each["name"]: value for each, value in zip(OUTPUTS, values.tolist(), strict=True)}


def share(client: Client, problem: FrontProblem | FrontTable, seed: int, **more: Any) -> float:
    """That of all measured points, as for the peer."""
    taken: list[Any] = []
    with driving.temporary(client, **definition(problem), seed=seed, **more) as campaign:
        for _, point in zip(range(problem.budget), campaign, strict=False):
            if isinstance(problem, FrontTable):
                taken.append(problem.rows.index(point.parameters))
                campaign.tell(point, result(problem.outputs[taken[-1]]))
            else:
                taken.append(driving.row(point)[0])
                campaign.tell(point, result(problem.measure(driving.row(point))[0]))
    return problem.share(np.array(taken))
