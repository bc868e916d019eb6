"""BoTorch's log constrained expected improvement, with a default GP for each output."""

import numpy as np
import torch
from botorch.acquisition.analytic import (
    LogConstrainedExpectedImprovement,
    LogProbabilityOfFeasibility,
)
from botorch.models import SingleTaskGP

from benchmarks.peers.botorch_loop import best_point, fitted, spend_budget
from benchmarks.problems import Array
from benchmarks.problems.constrained import ConstrainedProblem


def suggest(points: Array, outputs: Array) -> Array:
    """Fit, and give the next point: the likeliest to be feasible, until one has been."""
    model = fitted(SingleTaskGP(torch.tensor(points), torch.tensor(outputs)))
    limits = dict.fromkeys(range(1, outputs.shape[1]), (None, 0.0))
    feasible = np.all(outputs[:, 1:] <= 0, axis=1)
    if feasible.any():
        best = torch.tensor(outputs[feasible, 0].min())
        acquisition = LogConstrainedExpectedImprovement(model, best, 0, limits, maximize=False)
    else:
        acquisition = LogProbabilityOfFeasibility(model, limits)
    return best_point(acquisition, points.shape[1])


def optimise(problem: ConstrainedProblem, seed: int) -> dict[str, float]:
    """The regret of the best feasible measurement."""
    points, seconds = spend_budget(problem, seed, suggest)
    return {"regret": problem.regret(points), "seconds": seconds}
