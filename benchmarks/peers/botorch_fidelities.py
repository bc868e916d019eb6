"""BoTorch's multi-fidelity GP with GIBBON, its max-value entropy search, divided by cost.

Its tutorial's knowledge gradient takes about five times as long. A point's last column is its
fidelity, spread from 0.5 to 1 as in the tutorial on discrete fidelities.
"""

import time
from functools import partial

import numpy as np
import torch
from botorch.acquisition import PosteriorMean
from botorch.acquisition.cost_aware import InverseCostWeightedUtility
from botorch.acquisition.max_value_entropy_search import qMultiFidelityLowerBoundMaxValueEntropy
from botorch.acquisition.utils import project_to_target_fidelity
from botorch.models import GenericDeterministicModel, SingleTaskMultiFidelityGP
from botorch.optim import optimize_acqf_mixed

from benchmarks.peers.botorch import RAW_SAMPLES, RESTARTS
from benchmarks.peers.botorch_loop import best_point, fitted, in_box, unit_cube
from benchmarks.problems import RANDOM_STARTS, Array
from benchmarks.problems.fidelities import FidelityProblem

COSTLY_STARTS = 2  # At each level but the cheapest, which has `RANDOM_STARTS`.
MAX_VALUE_CANDIDATES = 1000


def suggest(
    points: Array, levels: list[int], values: Array, costs: tuple[int, ...], left: float = np.inf
) -> tuple[Array, int]:
    """Fit, and give the next point and its level, among those that cost no more than is left."""
    axis, fidelities = points.shape[1], _fidelities(costs)
    relative_costs = torch.tensor(costs, dtype=torch.double) / costs[-1]

    def level_of(settings: torch.Tensor) -> torch.Tensor:
        return (settings[..., -1:] - fidelities).abs().argmin(dim=-1, keepdim=True)

    cost_model = GenericDeterministicModel(lambda settings: relative_costs[level_of(settings)])
    acquisition = qMultiFidelityLowerBoundMaxValueEntropy(
        _model(points, levels, values, costs),
        torch.rand(MAX_VALUE_CANDIDATES, axis + 1, dtype=torch.double),
        cost_aware_utility=InverseCostWeightedUtility(cost_model),
        project=partial(project_to_target_fidelity, target_fidelities={axis: 1.0}, d=axis + 1),
    )
    choices = [{axis: float(fidelities[level])} for level, cost in enumerate(costs) if cost <= left]
    setting, _ = optimize_acqf_mixed(
        acquisition, unit_cube(axis + 1), 1, RESTARTS, choices, raw_samples=RAW_SAMPLES
    )
    return setting[0, :-1].numpy(), int(level_of(setting))


def optimise(problem: FidelityProblem, seed: int) -> dict[str, float]:
    """The regret at the top level's best posterior mean, and at its best measurement."""
    torch.manual_seed(seed)
    costs, top = problem.costs, len(problem.costs) - 1
    levels = [0] * RANDOM_STARTS + list(range(1, top + 1)) * COSTLY_STARTS
    points = np.random.default_rng(seed).uniform(size=(len(levels), problem.dimensions))

    def measure(point: Array, level: int) -> float:
        return problem.measure(in_box(point[None], problem.bounds), level).item()

    values = np.array(list(map(measure, points, levels)))
    seconds = []
    while (left := problem.budget - np.take(costs, levels).sum()) >= costs[0]:
        began = time.process_time()
        point, level = suggest(points, levels, values, costs, left)
        seconds.append(time.process_time() - began)
        points, values = np.vstack([points, point]), np.append(values, measure(point, level))
        levels.append(level)
    mean = PosteriorMean(_model(points, levels, values, costs))
    predicted = best_point(mean, problem.dimensions + 1, {problem.dimensions: 1.0})[:-1]
    return {
        "regret": problem.regret(in_box(predicted, problem.bounds)),
        "measured_regret": float(values[np.equal(levels, top)].min() - problem.minimum),
        "measurements": len(levels),
        "top_measurements": levels.count(top),
        "seconds": float(np.median(seconds)),
    }


def _fidelities(costs: tuple[int, ...]) -> torch.Tensor:
    return torch.linspace(0.5, 1, len(costs), dtype=torch.double)


def _model(
    points: Array, levels: list[int], values: Array, costs: tuple[int, ...]
) -> SingleTaskMultiFidelityGP:
    settings = torch.column_stack([torch.tensor(points), _fidelities(costs)[levels]])
    gains = torch.tensor(-values)[:, None]
    return fitted(SingleTaskMultiFidelityGP(settings, gains, data_fidelities=[points.shape[1]]))
