"""Parallel workers with uneven run times, on a simulated clock."""

import heapq
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import driving, report
from benchmarks.problems.functions import FunctionProblem, function_problems
from nextpoint import Client, Suggestion

SEEDS, WORKERS = 10, 20
# The regret to reach on each problem.
GOALS = {"branin": 0.01, "hartmann_6d": 0.2}
# A run time's logarithm has this standard deviation, so a tenth differ sixfold from another tenth.
UNEVENNESS = 0.7
MOST_MEASUREMENTS = 300


class Outcome(NamedTuple):
    """The time is in median runs. It is infinite if the goal was not reached."""

    time: float
    measurements: int
    refusals: int


def run(client: Client, data: Path | None) -> None:
    rows = []
    for problem in (each for each in function_problems() if each.name in GOALS):
        alone = None
        for workers, batch in (1, "auto"), (WORKERS, "auto"), (WORKERS, "aphbo"):
            runs = np.array([_race(client, problem, workers, batch, s) for s in range(SEEDS)])
            time, measurements, _ = np.median(runs, axis=0).tolist()
            alone = alone or time
            setting = problem.name, GOALS[problem.name], workers, f"`{batch}`"
            rows.append([*setting, time, measurements, int(runs[:, 2].sum()), alone / time])
    header = [
        "Problem",
        "Regret",
        "Workers",
        "Batch",
        "Time",
        "Measurements",
        "Left idle",
        "Sooner",
    ]
    report.publish("workers", report.table(header, rows))


def _race(client: Client, problem: FunctionProblem, workers: int, batch: str, seed: int) -> Outcome:
    rng, refusals = np.random.default_rng(seed), 0
    running: list[tuple[float, int, Suggestion]] = []
    with driving.temporary(
        client,
        parameters=driving.box(problem.bounds),
        outputs=driving.output("minimize"),
        strategy={"batch": batch},
        seed=seed,
    ) as campaign:
        crew = [client.campaign(campaign.name, instrument=f"w{i}") for i in range(workers)]
        now, free = 0.0, list(range(workers))
        for count in range(1, MOST_MEASUREMENTS + 1):
            for worker in list(free):
                for point in crew[worker].next().suggestions:
                    heapq.heappush(running, (now + rng.lognormal(0, UNEVENNESS), worker, point))
                    free.remove(worker)
            refusals += len(free)
            now, worker, point = heapq.heappop(running)
            crew[worker].tell(point, {"y": problem.measure(driving.row(point), rng).item()})
            free.append(worker)
            if problem.regret(driving.row(point)) <= GOALS[problem.name]:
                return Outcome(now, count, refusals)
    return Outcome(np.inf, MOST_MEASUREMENTS, refusals)
