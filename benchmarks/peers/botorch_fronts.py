"""BoTorch's `qLogNEHVI`. As in its tutorial, it is told the reference point of the score."""

import time
from functools import partial

import numpy as np
import torch
from botorch.acquisition import AcquisitionFunction
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.models import SingleTaskGP

from benchmarks.peers.botorch import table_features
from benchmarks.peers.botorch_loop import best_point, fitted, spend_budget
from benchmarks.problems import RANDOM_STARTS, Array
from benchmarks.problems.fronts import FrontProblem, FrontTable, Pair

ROWS_AT_ONCE = 256  # Quicker than scoring the whole table in one call.


def suggest(points: Array, outputs: Array, reference: Pair) -> Array:
    """Fit, and give the next point."""
    return best_point(_acquisition(points, outputs, reference), points.shape[1])


def choose(problem: FrontTable, picks: list[int]) -> int:
    """Fit to the picked rows, and give the index of the best other row."""
    features = table_features(problem)
    acquisition = _acquisition(features[picks], problem.outputs[picks], problem.reference)
    unpicked = np.setdiff1d(np.arange(len(features)), picks)
    with torch.no_grad():
        batches = torch.tensor(features[unpicked])[:, None].split(ROWS_AT_ONCE)
        return int(unpicked[torch.cat([acquisition(batch) for batch in batches]).argmax()])


def optimise(problem: FrontProblem, seed: int) -> dict[str, float]:
    """The share of the best hypervolume."""
    points, seconds = spend_budget(problem, seed, partial(suggest, reference=problem.reference))
    return {"share": problem.share(points), "seconds": seconds}


def pick_rows(problem: FrontTable, seed: int) -> dict[str, float]:
    """The share of the table's hypervolume."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    picks = rng.choice(len(problem.rows), RANDOM_STARTS, replace=False).tolist()
    seconds = []
    while len(picks) < problem.budget:
        began = time.process_time()
        picks.append(choose(problem, picks))
        seconds.append(time.process_time() - began)
    return {"share": problem.share(picks), "seconds": float(np.median(seconds))}


def _acquisition(points: Array, outputs: Array, reference: Pair) -> AcquisitionFunction:
    measured = torch.tensor(points)
    model = fitted(SingleTaskGP(measured, torch.tensor(-outputs)))  # BoTorch maximises.
    return qLogNoisyExpectedHypervolumeImprovement(
        model, [-float(value) for value in reference], measured, prune_baseline=True
    )
