"""BoTorch's default `SingleTaskGP`: log expected improvement, or the deviation for maps."""

from functools import partial

import numpy as np
import torch
from botorch.acquisition import (
    AcquisitionFunction,
    LogExpectedImprovement,
    PosteriorStandardDeviation,
)
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.peers import Goal, minimise, time_steps, time_training
from benchmarks.problems import RANDOM_STARTS, Array
from benchmarks.problems.fronts import FrontTable
from benchmarks.problems.functions import FunctionProblem
from benchmarks.problems.tables import TableProblem

# The acquisition optimiser has no defaults for these.
RESTARTS = 10
RAW_SAMPLES = 512


class BotorchLearner:
    """Fits a fresh model each time, and in between conditions the last one on new results."""

    def __init__(self, points: Array, values: Array) -> None:
        self._points, self._values = torch.tensor(points), torch.tensor(values)[:, None]
        self._bounds = torch.tensor(np.full((points.shape[1], 2), (0.0, 1.0)).T)
        self._model: SingleTaskGP
        self._modelled = 0

    def fit(self) -> None:
        self._model = SingleTaskGP(self._points, self._values)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(self._model.likelihood, self._model))
        self._modelled = len(self._points)

    def ask(self, goal: Goal) -> Array:
        point, _ = optimize_acqf(
            self._acquisition(goal), self._bounds, 1, RESTARTS, raw_samples=RAW_SAMPLES
        )
        return point[0].numpy()

    def choose(self, candidates: Array) -> int:
        """The index of the candidate with the highest expected improvement."""
        with torch.no_grad():
            return int(self._acquisition("maximise")(torch.tensor(candidates)[:, None]).argmax())

    def tell(self, points: Array, values: Array) -> None:
        self._points = torch.cat([self._points, torch.tensor(points)])
        self._values = torch.cat([self._values, torch.tensor(values)[:, None]])

    def predict(self, points: Array) -> tuple[Array, Array]:
        with torch.no_grad():
            posterior = self._model.posterior(torch.tensor(points), observation_noise=True)
            return posterior.mean[:, 0].numpy(), posterior.variance[:, 0].numpy()

    def _acquisition(self, goal: Goal) -> AcquisitionFunction:
        if self._modelled < len(self._points):
            new = slice(self._modelled, None)
            with torch.no_grad():
                self._model = self._model.condition_on_observations(
                    self._points[new], self._values[new]
                )
            self._modelled = len(self._points)
        if goal == "map":
            return PosteriorStandardDeviation(self._model)
        return LogExpectedImprovement(self._model, best_f=self._values.max())


def optimise(problem: FunctionProblem, seed: int) -> dict[str, float]:
    """The regret, refitting at each step."""
    torch.manual_seed(seed)
    return minimise(BotorchLearner, problem, seed, fit_every=1)


def pick_rows(problem: TableProblem, seed: int) -> dict[str, float]:
    """The number of best rows found, refitting at each pick and never repeating a row."""
    torch.manual_seed(seed)
    features = table_features(problem)
    picks = np.random.default_rng(seed).choice(len(features), RANDOM_STARTS, replace=False)
    while len(picks) < problem.budget:
        learner = BotorchLearner(features[picks], problem.values[picks])
        learner.fit()
        unpicked = np.setdiff1d(np.arange(len(features)), picks)
        picks = np.append(picks, unpicked[learner.choose(features[unpicked])])
    return {"finds": problem.finds(picks.tolist())}


def table_features(problem: TableProblem | FrontTable) -> Array:
    """The rows as points on the unit cube."""
    return np.hstack([_encode([row[name] for row in problem.rows]) for name in problem.parameters])


def _encode(cells: list[float | str]) -> Array:
    """One-hot columns for a category, or one column scaled to [0, 1] for a number."""
    column = np.array(cells)[:, None]
    if isinstance(cells[0], str):
        return (column == np.unique(column)).astype(float)
    return (column - column.min()) / np.ptp(column)


step_seconds = partial(time_steps, BotorchLearner)
train = partial(time_training, BotorchLearner)
