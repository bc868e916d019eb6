"""A full metric, for features that run at an angle to the axes."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.dials import Dials
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.maps import InputMap, Mapped, Pullback
from nextpoint.gp.kernels.scope import Scope, numbered
from nextpoint.gp.priors import Normal

MOST_COLUMNS = 12


@dataclass(frozen=True)
class Shear(InputMap):
    """x (I + U), where U is strictly upper triangular. After length scales, that is any metric."""

    shears: Dials

    def forward(self, points: Array) -> tuple[Array, Pullback]:
        matrix = np.eye(points.shape[1])
        upper = ~np.tri(len(matrix), dtype=bool)
        matrix[upper] = self.shears.parameters
        return points @ matrix, lambda by: ((points.T @ by)[upper], by @ matrix.T)


def sheared(inner: Kernel, columns: int, prefix: str = "") -> Mapped:
    """Return what `LengthScales` must hold to give `inner` a full metric. It starts unrotated."""
    names = numbered(prefix + "shear", columns * (columns - 1) // 2)
    return Mapped(Shear(Dials.signed(names, Normal(0.0, 2.0))), inner, "rotated")


def rotated(scope: Scope, base: str = "auto") -> Kernel:
    if not 2 <= scope.width <= MOST_COLUMNS:
        raise ValueError(f"it needs from 2 to {MOST_COLUMNS} columns, and has {scope.width}")
    return scope.scaled(sheared(scope.base(base), scope.width, scope.prefix))
