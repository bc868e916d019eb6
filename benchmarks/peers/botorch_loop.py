"""What BoTorch's methods for limits, fronts and fidelities share. Points are on the unit cube."""

import time
from collections.abc import Callable

import numpy as np
import torch
from botorch.acquisition import AcquisitionFunction
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.peers.botorch import RAW_SAMPLES, RESTARTS
from benchmarks.problems import RANDOM_STARTS, Array
from benchmarks.problems.constrained import ConstrainedProblem
from benchmarks.problems.fronts import FrontProblem


def fitted(model: SingleTaskGP) -> SingleTaskGP:
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model


def unit_cube(dimensions: int) -> torch.Tensor:
    return torch.tensor(np.full((dimensions, 2), (0.0, 1.0)).T)


def in_box(points: Array, bounds: Array) -> Array:
    low, high = bounds.T
    return low + points * (high - low)


def best_point(
    acquisition: AcquisitionFunction, dimensions: int, fixed: dict[int, float] | None = None
) -> Array:
    point, _ = optimize_acqf(
        acquisition, unit_cube(dimensions), 1, RESTARTS, RAW_SAMPLES, fixed_features=fixed
    )
    return point[0].numpy()


def spend_budget(
    problem: ConstrainedProblem | FrontProblem,
    seed: int,
    suggest: Callable[[Array, Array], Array],
) -> tuple[Array, float]:
    """The measured points in the problem's units, and the median CPU seconds a suggestion."""
    torch.manual_seed(seed)
    points = np.random.default_rng(seed).uniform(size=(RANDOM_STARTS, problem.dimensions))
    seconds = []
    while len(points) < problem.budget:
        outputs = problem.measure(in_box(points, problem.bounds))
        began = time.process_time()
        points = np.vstack([points, suggest(points, outputs)])
        seconds.append(time.process_time() - began)
    return in_box(points, problem.bounds), float(np.median(seconds))


def suggestion_seconds(suggest: Callable[[], object], repeats: int = 3) -> list[float]:
    """Wall seconds of a module's `suggest` or `choose`, bound to its data, with the fit."""
    torch.manual_seed(0)
    suggest()  # Lazy imports and compilation are not part of a suggestion.
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        suggest()
        seconds.append(time.perf_counter() - began)
    return seconds
