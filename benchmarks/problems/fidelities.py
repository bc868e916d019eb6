"""Functions to be minimised with the help of cheaper, biased versions of themselves."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.problems import Array, Field, Group
from benchmarks.problems.fronts import currin
from benchmarks.problems.functions import _branin, _cube, _forrester


@dataclass(frozen=True)
class FidelityProblem:
    """Noise-free levels on a box of shape (d, 2), from the cheapest to the truth.

    The budget is a total cost, starting points included.
    """

    name: str
    group: Group
    bounds: Array
    levels: tuple[Field, ...]
    costs: tuple[int, ...]
    minimum: float
    budget: int

    @property
    def dimensions(self) -> int:
        return len(self.bounds)

    def measure(self, points: Array, level: int) -> Array:
        """The values at points of shape (n, d), at the level with this index."""
        return self.levels[level](points)

    def regret(self, point: Array) -> float:
        """The top level's value above its minimum, at the point (d,) reported as best."""
        return float(self.levels[-1](np.atleast_2d(point))[0] - self.minimum)


def fidelity_problems() -> list[FidelityProblem]:
    """After Forrester et al. (2007), Xiong et al. (2013), and Kandasamy et al. (2016, 2017)."""
    forrester = (_cheap_forrester, _forrester)
    currins = (_cheap_currin, _negated_currin)
    hartmann = tuple(partial(_hartmann3, steps_down=steps) for steps in (2, 1, 0))
    branin = (_cheap_branin, _branin)
    branin_box = np.array([[-5.0, 10.0], [0.0, 15.0]])
    rows: list[tuple[str, Group, Array, tuple[Field, ...], tuple[int, ...], float, int]] = [
        ("forrester_levels", "target", _cube(1), forrester, (1, 10), -6.02074005576708, 80),
        ("currin_levels", "target", _cube(2), currins, (1, 10), -13.7987220447284, 80),
        ("branin_levels", "target", branin_box, branin, (1, 10), 5 / (4 * np.pi), 80),
        ("hartmann_levels", "held-out", _cube(3), hartmann, (1, 3, 10), -3.86277978733266, 70),
    ]
    return [FidelityProblem(*row) for row in rows]


def _cheap_forrester(points: Array) -> Array:
    """Its minimum lies in the truth's other basin."""
    return 0.5 * _forrester(points) + 10 * (points[:, 0] - 0.5) - 5


def _negated_currin(points: Array) -> Array:
    return -currin(points)


def _cheap_currin(points: Array) -> Array:
    """The mean over four neighbouring points."""
    shifts = 0.05 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    return -np.mean([currin(points + shift) for shift in shifts], axis=0)


def _hartmann3(points: Array, steps_down: int) -> Array:
    """Each step down from the truth changes the depths of the four wells."""
    depths = np.array([1.0, 1.2, 3.0, 3.2]) + steps_down * np.array([0.01, -0.01, -0.1, 0.1])
    sharpness = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array(
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    )
    return -np.exp(-np.sum(sharpness * (points[:, None] - centres) ** 2, axis=2)) @ depths


def _cheap_branin(points: Array) -> Array:
    """Shifted, scaled and tilted."""
    return 0.8 * _branin(points - (0.4, -0.5)) + points[:, 0] + 5
