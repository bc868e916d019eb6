"""Prior means that vary over the space."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Composite, Dials, Label
from nextpoint.gp.priors import Normal
from nextpoint.gp.warps import Linear, Warp

# A step of 1 in a coefficient moves the mean by about the spread of the values.
COEFFICIENT_PRIOR = Normal(0.0, 10.0)


class Trend(Composite, ABC):
    """A frozen dataclass: a prior mean, whose `Dials` are trained with the kernel's parameters."""

    @abstractmethod
    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """Return the mean in the output's units, shape (n,), and its Jacobian, shape (n, p)."""

    def forward(self, points: Array, warp: Warp) -> tuple[Array, Array]:
        """Return the same on the warped scale. It stops short of where that scale ends."""
        values, jacobian = self.evaluate(points)
        inside = np.clip(values, *warp.reach)
        return warp.forward(inside), (warp.slope(inside) * (inside == values))[:, None] * jacobian


@dataclass(frozen=True)
class Plane(Trend):
    """A level at the middle of the cube, and a slope along each of some columns.

    Attributes:
        scale: Standardises the values.
        start: The standardised coefficients that the dials count from.
    """

    coefficients: Dials
    columns: Indices
    scale: Linear
    start: Array

    @classmethod
    def through(
        cls, data: Data, columns: Indices, names: Sequence[tuple[str, float]] = ()
    ) -> "Plane":
        """Start from least squares.

        Args:
            names: For the level and each slope, its name and the factor to the user's units.
        """
        scale, basis = Linear.standardising(data.values), _basis(data.points, columns)
        ridge = 1e-3 * np.eye(basis.shape[1])
        start = np.linalg.solve(
            basis.T @ basis + ridge, basis.T @ scale.forward(data.values)
        ).astype(float)
        origins = scale.scale * start + scale.centre * (np.arange(len(start)) == 0)
        labels = tuple(
            Label(name, factor * scale.scale, origin=factor * origin)
            for (name, factor), origin in zip(names, origins.tolist(), strict=False)
        )
        return cls(Dials(np.zeros(len(start)), COEFFICIENT_PRIOR, labels), columns, scale, start)

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        basis = _basis(points, self.columns)
        return self.scale.inverse(basis @ (self.start + self.parameters)), self.scale.scale * basis


def _basis(points: Array, columns: Indices) -> Array:
    return np.column_stack([np.ones(len(points)), points[:, columns] - 0.5])


def slopes_of(function: Callable[[Array], Array], points: Array, step: float = 1e-4) -> Array:
    """Return central differences of a function of each point, with the columns on a first axis."""
    count, width = points.shape
    moves = step * np.array([1.0, -1.0])[:, None, None, None] * np.eye(width)[:, None]
    values = function((points + moves).reshape(-1, width))
    above, below = values.reshape(2, width, count, *values.shape[1:])
    return (above - below) / (2 * step)
