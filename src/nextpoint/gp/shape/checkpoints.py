"""The places where a belief is told of its shape: lines along each shaped column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from nextpoint.gp.arrays import Array
from nextpoint.gp.shape.rules import Rule

_BUDGET = 360
# Points on a line: for each length scale, at least, at most among other lines, and at most alone.
_PER_LENGTH, _FEWEST, _MOST, _MOST_ALONE = 5, 8, 20, 60


class Checkpoints(NamedTuple):
    """The shape holds at the points if `matrix @ values ≥ floors`.

    Differences stand in for derivatives, so that any kernel will do.
    """

    points: Array
    matrix: Array
    floors: Array

    @classmethod
    def through(
        cls, sites: Array, rules: Sequence[Rule], lengths: Array, ends: Array
    ) -> "Checkpoints":
        """Lay lines through the first of the sites. `ends` is the output's range."""
        points, blocks, floors = [], [], []
        for rule in rules:
            most = _MOST if len(lengths) > 1 else _MOST_ALONE
            size = int(min(_FEWEST + _PER_LENGTH / lengths[rule.column], most))
            units = np.linspace(0, 1, size)
            matrix = rule.differences(rule.positions(units))
            least = np.zeros(len(matrix))
            # Clipping cannot give a convex output its ceiling, which it meets at a line's ends.
            if rule.bend and np.isfinite(end := ends[int(rule.bend > 0)]):
                matrix = np.vstack([matrix, -rule.bend * np.eye(size)[[0, -1]]])
                least = np.append(least, [-rule.bend * end] * 2)
            flat = np.where(np.arange(len(lengths)) == rule.column, 0.0, sites)
            for site in np.unique(flat[: _BUDGET // (size * len(rules))], axis=0):
                points.append(site + np.outer(units, np.arange(len(site)) == rule.column))
                blocks.append(matrix)
                floors.append(least)
        return cls(np.concatenate(points), block_diag(*blocks), np.concatenate(floors))
