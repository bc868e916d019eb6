"""Functions to be minimised under limits on other measured outputs."""

from dataclasses import dataclass

import numpy as np

from benchmarks.problems import Array, Field, Group
from benchmarks.problems.functions import _cube, _hartmann6


@dataclass(frozen=True)
class ConstrainedProblem:
    """An objective on a box of shape (d, 2), feasible where no limited output is above zero.

    `minimum` is the best feasible value, and no value in the box is above `ceiling`.
    """

    name: str
    group: Group
    bounds: Array
    objective: Field
    limited: tuple[Field, ...]
    minimum: float
    ceiling: float
    budget: int

    @property
    def dimensions(self) -> int:
        return len(self.bounds)

    def measure(self, points: Array) -> Array:
        """A row for each point, without noise: the objective, then the limited outputs."""
        return np.column_stack([output(points) for output in (self.objective, *self.limited)])

    def regret(self, points: Array) -> float:
        """The best feasible value at these points above the minimum; the ceiling's if none is."""
        outputs = self.measure(points)
        feasible = np.all(outputs[:, 1:] <= 0, axis=1)
        return float(outputs[feasible, 0].min(initial=self.ceiling) - self.minimum)


def constrained_problems() -> list[ConstrainedProblem]:
    """Those of Gramacy et al. (2016), Gardner et al. (2014), Letham et al. (2019) and Townsend."""
    townsend_box = np.array([[-2.25, 2.25], [-2.5, 1.75]])
    rows: list[tuple[str, Group, Array, Field, tuple[Field, ...], float, float, int]] = [
        ("gramacy_toy", "target", _cube(2), _total, (_wave, _disc), 0.59978805201, 2, 30),
        ("gardner", "target", _cube(2, 0, 6), _gardner, (_islands,), np.arcsin(0.95) - 1, 7, 30),
        ("hartmann_ball_6d", "target", _cube(6), _hartmann6, (_ball,), -3.32236801141551, 0, 50),
        ("townsend", "held-out", townsend_box, _townsend, (_heart,), -2.02398836233, 2.25, 30),
    ]
    return [ConstrainedProblem(*row) for row in rows]


def _total(points: Array) -> Array:
    return points.sum(axis=1)


def _wave(points: Array) -> Array:
    x, y = points.T
    return 1.5 - x - 2 * y - 0.5 * np.sin(2 * np.pi * (x**2 - 2 * y))


def _disc(points: Array) -> Array:
    return np.sum(points**2, axis=1) - 1.5


def _gardner(points: Array) -> Array:
    x, y = points.T
    return np.sin(x) + y


def _islands(points: Array) -> Array:
    """Two feasible patches that cover under 2% of the box."""
    return np.prod(np.sin(points), axis=1) + 0.95


def _ball(points: Array) -> Array:
    return np.linalg.norm(points, axis=1) - 1


def _townsend(points: Array) -> Array:
    x, y = points.T
    return -(np.cos((x - 0.1) * y) ** 2) - x * np.sin(3 * x + y)


def _heart(points: Array) -> Array:
    x, y = points.T
    angle = np.arctan2(x, y)
    along = np.cos(np.outer(angle, (1, 2, 3, 4))) @ (2, -0.5, -0.25, -0.125)
    return x**2 + y**2 - along**2 - 4 * np.sin(angle) ** 2
