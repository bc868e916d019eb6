"""What uncertain inputs do to an output."""

from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.inverse.surface import Surface
from nextpoint.gp.inverse.work import Work

_DRAWS = 128


class Propagated(NamedTuple):
    """The output's variance is the sum of the inputs' share, Var μ(x), and the model's, E σ²(x).

    Attributes:
        draws: A row for each function that the model thinks possible, a column for each input.
    """

    mean: float
    inputs_variance: float
    model_variance: float
    draws: Array


def propagate(surface: Surface, points: Array, rng: np.random.Generator) -> Work[Propagated]:
    draws, (means, stds, _) = yield from surface.draw_widely(points[:, None], _DRAWS, rng)
    return Propagated(float(means.mean()), means.var(), float(np.mean(stds**2)), draws[:, :, 0])
