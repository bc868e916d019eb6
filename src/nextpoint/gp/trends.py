"""Prior means that vary over the space."""

from abc import ABC, abstractmethod
from typing import Self

from nextpoint.gp.arrays import Array
from nextpoint.gp.warps import Warp


class Trend(ABC):
    """An immutable prior mean, whose coefficients are trained with the kernel's parameters."""

    @abstractmethod
    def forward(self, points: Array, warp: Warp) -> tuple[Array, Array]:
        """Return the mean on the warped scale, shape (n,), and its Jacobian, shape (n, p)."""

    @property
    @abstractmethod
    def parameters(self) -> Array:
        """The coefficients, flat, unconstrained, and scaled so that 1 is a fair step."""

    @abstractmethod
    def with_parameters(self, parameters: Array) -> Self: ...

    @abstractmethod
    def log_prior(self) -> tuple[float, Array]:
        """Return the log prior of the parameters, and its gradient."""
