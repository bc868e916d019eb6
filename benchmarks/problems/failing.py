"""Functions whose minimum lies on the edge of a region where measuring fails."""

import numpy as np

from benchmarks.problems import Array
from benchmarks.problems.constrained import ConstrainedProblem, constrained_problems
from benchmarks.problems.functions import _cube

_CENTRE_2D, _CENTRE_4D = np.array([0.75, 0.65]), np.array([0.8, 0.7, 0.6, 0.7])


def failing_problems() -> list[ConstrainedProblem]:
    """A measurement fails wherever a limited output would be above zero."""
    known = {problem.name: problem for problem in constrained_problems()}
    return [
        ConstrainedProblem("bowl_in_a_hole", "target", _cube(2), _bowl_2d, (_hole,), 0.04, 1, 40),
        ConstrainedProblem("bowl_cut_4d", "target", _cube(4), _bowl_4d, (_plane,), 0.0625, 2, 60),
        known["gramacy_toy"],
        known["townsend"],
    ]


def _bowl_2d(points: Array) -> Array:
    return np.sum((points - _CENTRE_2D) ** 2, axis=1)


def _hole(points: Array) -> Array:
    """A disc whose nearest edge lies 0.2 from the bowl's bottom."""
    return 0.3 - np.linalg.norm(points - _CENTRE_2D - [0.06, 0.08], axis=1)


def _bowl_4d(points: Array) -> Array:
    return np.sum((points - _CENTRE_4D) ** 2, axis=1)


def _plane(points: Array) -> Array:
    return points.sum(axis=1) - 2.3
