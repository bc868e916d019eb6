"""Every named acquisition and batch rule beside the default, on a few problems."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import driving, report
from benchmarks.problems.functions import FunctionProblem, function_problems
from benchmarks.problems.maps import MapProblem, map_problems
from nextpoint import Campaign, Client

SEEDS = 3
MAP_BUDGET, TARGET_BUDGET, BATCH, BATCHES = 100, 20, 6, 7
MONTE_CARLO = "ei", "noisy_ei", "pi", "ucb", "minimum", "entropy_search", "knowledge_gradient"
SEARCH = *MONTE_CARLO, "thompson", "max_value_entropy"
MAP = "variance", "integrated_variance", "gradient", "relative_entropy", "total_correlation"

Strategy = dict[str, Any]
Trial = Callable[[Strategy, int], float]


def run(client: Client, data: Path | None) -> None:
    functions = {problem.name: problem for problem in function_problems()}
    maps = {problem.name: problem for problem in map_problems(None)}
    searches = {
        name: partial(_regret, client, functions[name], 1)
        for name in ("branin", "gramacy_lee_1d", "beam_noisy_2d")
    }
    _publish("search", _named(*SEARCH), searches)
    batches = [{"batch": "monte_carlo", "acquisition": name} for name in MONTE_CARLO]
    batches += [{"batch": "pbo"}, {"batch": "aphbo"}]
    _publish("batch", batches, {"branin": partial(_regret, client, functions["branin"], BATCH)})
    errors = {name: partial(_error, client, maps[name]) for name in ("smooth_2d", "domains_2d")}
    _publish("map", _named(*MAP, {"variance": 1, "gradient": 1}), errors)
    contours = {f"Contour, {name}": partial(_misplaced, client, maps[name]) for name in errors}
    target = {"Target, smooth_2d": partial(_miss, client, maps["smooth_2d"])}
    _publish("value", _named("level_set", "target_probability", "variance"), contours | target)


def _named(*acquisitions: Any) -> list[Strategy]:
    return [{"acquisition": each} for each in acquisitions]


def _publish(section: str, strategies: Sequence[Strategy], trials: dict[str, Trial]) -> None:
    rows = [
        [", ".join(f"`{each}`" for each in strategy.values()) or "**Default**"]
        + [
            float(np.median([trial(strategy, s) for s in range(SEEDS)]))
            for trial in trials.values()
        ]
        for strategy in ({}, *strategies)
    ]
    report.publish(f"acquisitions {section}", report.table(["Strategy", *trials], rows))


def _regret(
    client: Client, problem: FunctionProblem, size: int, strategy: Strategy, seed: int
) -> float:
    rng, box, outputs = np.random.default_rng(seed), problem.bounds, driving.output("minimize")
    with driving.temporary(
        client, parameters=driving.box(box), outputs=outputs, strategy=strategy, seed=seed
    ) as campaign:
        for _ in range(problem.budget if size == 1 else BATCHES):
            for point in campaign.next(size).suggestions:
                campaign.tell(point, {"y": problem.measure(driving.row(point), rng).item()})
        return problem.regret(np.array(list(campaign.best()["parameters"].values())))


@contextmanager
def _measured(
    client: Client, problem: MapProblem, goal: str, strategy: Strategy, seed: int
) -> Iterator[Campaign]:
    rng, (output,) = np.random.default_rng(seed), driving.output(goal)
    outputs = [output if goal == "map" else output | {"value": _value(problem)}]
    with driving.temporary(
        client, parameters=driving.box(2), outputs=outputs, strategy=strategy, seed=seed
    ) as campaign:
        budget = {"map": MAP_BUDGET, "level": MAP_BUDGET // 2, "target": TARGET_BUDGET}[goal]
        for _, point in zip(range(budget), campaign, strict=False):
            campaign.tell(point, {"y": problem.measure(driving.row(point), rng).item()})
        yield campaign


def _everywhere() -> np.ndarray:
    return np.random.default_rng(987_654).uniform(size=(10_000, 2))


def _value(problem: MapProblem) -> float:
    """Two thirds of the way from the lowest value to the highest."""
    truth = problem.truth(_everywhere())
    return float(truth.min() + 2 * np.ptp(truth) / 3)


def _error(client: Client, problem: MapProblem, strategy: Strategy, seed: int) -> float:
    with _measured(client, problem, "map", strategy, seed) as campaign:
        return problem.error(partial(driving.predicted, campaign))


def _misplaced(client: Client, problem: MapProblem, strategy: Strategy, seed: int) -> float:
    points, value = _everywhere(), _value(problem)
    with _measured(client, problem, "level", strategy, seed) as campaign:
        is_above = driving.predicted(campaign, points) > value
    return float(np.mean(is_above != (problem.truth(points) > value)))


def _miss(client: Client, problem: MapProblem, strategy: Strategy, seed: int) -> float:
    with _measured(client, problem, "target", strategy, seed) as campaign:
        return abs(campaign.best()["outputs"]["y"] - _value(problem))
