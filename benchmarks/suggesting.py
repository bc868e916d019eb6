"""The time of a suggestion, its fit included, beside BoTorch's on the same measurements."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import constrained, driving, fidelities, fronts, report
from benchmarks.peers import botorch_constrained, botorch_fidelities, botorch_fronts
from benchmarks.peers.botorch_loop import suggestion_seconds
from benchmarks.problems import Array
from benchmarks.problems.constrained import constrained_problems
from benchmarks.problems.fidelities import fidelity_problems
from benchmarks.problems.fronts import front_problems
from nextpoint import Client, Suggestion

# The last steps of so many are timed, and the peer is given the rows before their middle one.
STEPS, TIMED = 36, 9


def run(client: Client, data: Path | None) -> None:
    rows = []
    for kind, timed in ("Limits", limited), ("Two objectives", paired), ("Fidelities", levelled):
        name, ours, suggest = timed(client)
        (theirs,) = suggestion_seconds(suggest, repeats=1)
        median = float(np.median(ours))
        rows.append([kind, name, 1e3 * theirs, 1e3 * median, 1e3 * max(ours), median / theirs])
    header = ["Kind", "Problem", "BoTorch, ms", "nextpoint, ms", "Ours, slowest", "Ratio"]
    report.publish("suggesting", report.table(header, rows))


def limited(client: Client) -> tuple[str, list[float], Callable[[], object]]:
    problem = constrained_problems()[0]
    seconds, points = steps(
        client,
        constrained.definition(problem),
        lambda point: constrained.result(problem, driving.row(point)),
    )
    given = _in_cube(points, problem.bounds), problem.measure(points)
    return problem.name, seconds, partial(botorch_constrained.suggest, *given)


def paired(client: Client) -> tuple[str, list[float], Callable[[], object]]:
    problem = front_problems()[0]
    seconds, points = steps(
        client,
        fronts.definition(problem),
        lambda point: fronts.result(problem.measure(driving.row(point))[0]),
    )
    given = _in_cube(points, problem.bounds), problem.measure(points), problem.reference
    return problem.name, seconds, partial(botorch_fronts.suggest, *given)


def levelled(client: Client) -> tuple[str, list[float], Callable[[], object]]:
    (problem,) = (each for each in fidelity_problems() if each.name == "branin_levels")
    seconds, rows = steps(
        client, fidelities.definition(problem), partial(fidelities.result, problem)
    )
    points, levels = rows[:, :-1], rows[:, -1].astype(int).tolist()
    values = np.concatenate(list(map(problem.measure, points[:, None], levels)))
    given = _in_cube(points, problem.bounds), levels, values, problem.costs
    return problem.name, seconds, partial(botorch_fidelities.suggest, *given)


def steps(
    client: Client, definition: dict[str, Any], measure: Callable[[Suggestion], dict[str, float]]
) -> tuple[list[float], Array]:
    """From posting a result to holding the next point, with no pause for the server to use."""
    times, rows = [], []
    with driving.temporary(client, **definition, seed=0) as campaign:
        for _, point in zip(range(STEPS + 1), campaign, strict=False):
            times.append(time.perf_counter())
            rows.append(driving.row(point)[0])
            campaign.tell(point, measure(point))
    return np.diff(times)[-TIMED:].tolist(), np.array(rows[: STEPS - TIMED // 2])


def _in_cube(points: Array, bounds: Array) -> Array:
    return (points - bounds[:, 0]) / np.ptp(bounds, axis=1)
