"""gpCAM's default training, of kernels that are given to it as callables."""

from functools import partial

import numpy as np
from gpcam import GPOptimizer
from scipy.spatial.distance import cdist

from benchmarks.peers import time_training
from benchmarks.peers.gpcam import GpcamLearner
from benchmarks.problems import Array
from benchmarks.problems.timing import TimingCase, Training

# The start and the bounds of the signal's variance, the noise's and two lengths; of w; of a height.
_STATIONARY = [(1.0, 0.01, 100.0), (0.01, 1e-5, 1.0), (0.3, 0.01, 10.0), (0.3, 0.01, 10.0)]
_W, _HEIGHT = (2.0, 0.1, 10.0), (1.0, 0.01, 10.0)


class _Learner(GpcamLearner):
    """Matérn 3/2 in the unit square, times Noack's amplitude if it has centres."""

    def __init__(self, centres: int, points: Array, values: Array) -> None:
        side = np.linspace(0, 1, round(centres**0.5))
        self._centres = np.reshape(np.meshgrid(side, side), (2, -1)).T
        ranges = np.array(_STATIONARY + [_W] * bool(centres) + [_HEIGHT] * centres)
        self._ranges = ranges[:, 1:]
        self._optimiser = GPOptimizer(
            points,
            values,
            init_hyperparameters=ranges[:, 0],
            kernel_function=self._kernel,
            noise_function=lambda x, hyperparameters: np.full(len(x), hyperparameters[1]),
        )

    def fit(self) -> None:
        self._optimiser.train(hyperparameter_bounds=self._ranges)

    def _kernel(self, a: Array, b: Array, hyperparameters: Array) -> Array:
        s = np.sqrt(3) * cdist(a / hyperparameters[2:4], b / hyperparameters[2:4])
        matrix = hyperparameters[0] * (1 + s) * np.exp(-s)
        if len(self._centres):
            w, heights = hyperparameters[4], hyperparameters[5:]
            matrix *= np.outer(
                *(0.02 + np.exp(-(w**2) * cdist(x, self._centres)) @ heights for x in (a, b))
            )
        return matrix


def train(case: TimingCase, centres: int) -> Training:
    np.random.seed(0)  # gpCAM draws from the global generator.
    return time_training(partial(_Learner, centres), case)
