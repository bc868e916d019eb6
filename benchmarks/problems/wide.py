"""Functions of a few directions, hidden among very many parameters on the unit cube."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.problems import Array, Group
from benchmarks.problems.functions import _branin

BRANIN_MINIMUM = 5 / (4 * np.pi)


class HiddenBranin(NamedTuple):
    """Each seed hides it in two other parameters or, if rotated, along two dense directions."""

    name: str
    group: Group
    dimensions: int
    is_rotated: bool

    def regret(self, seed: int) -> Callable[[Array], float]:
        """Return the value above the minimum, as a function of one point."""
        rng = np.random.default_rng([seed, self.dimensions])
        directions = np.zeros((self.dimensions, 2))
        directions[rng.choice(self.dimensions, 2, replace=False), [0, 1]] = 1.0
        if self.is_rotated:
            directions = np.linalg.qr(rng.normal(size=directions.shape))[0]

        def regret(point: Array) -> float:
            shares = np.clip(0.5 + (point - 0.5) @ directions, 0.0, 1.0)
            return float(_branin((15 * shares - [5, 0])[None])[0] - BRANIN_MINIMUM)

        return regret


def hidden_problems() -> list[HiddenBranin]:
    return [
        HiddenBranin("branin_hidden", "target", 10_000, is_rotated=False),
        HiddenBranin("branin_rotated", "held-out", 10_000, is_rotated=True),
    ]
