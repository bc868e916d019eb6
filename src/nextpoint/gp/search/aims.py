"""What is wanted of the columns of a table. Values are as the strategies see them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from nextpoint.gp.arrays import Array, Mask
from nextpoint.gp.inference.belief import Belief

LEAST_VARIANCE = 1e-18


@dataclass(frozen=True)
class Goal:
    """Raise a column, or learn it; or, given a value, get close to that, or trace its contour.

    Attributes:
        is_sought: Whether some points are better than others.
    """

    column: int
    is_sought: bool = True
    value: float | None = None

    def merit(self, values: Array) -> Array:
        return values if self.value is None else -np.abs(values - self.value)


@dataclass(frozen=True)
class Limit:
    """The range in which a column must lie."""

    column: int
    low: float = -np.inf
    high: float = np.inf

    def is_broken_by(self, values: Array) -> Mask:
        return (values < self.low) | (values > self.high)

    def log_chance(self, belief: Belief, mean: Array, variance: Array) -> Array:
        ends = (warped(belief, end) if np.isfinite(end) else end for end in (self.low, self.high))
        return log_chance_between(mean, variance, *ends)


def warped(belief: Belief, value: float) -> float:
    return float(np.clip(belief.model.warp.forward(np.array([value])), -1e8, 1e8).item())


def deviation(variance: Array) -> Array:
    return np.sqrt(np.maximum(variance, LEAST_VARIANCE))


def log_chance_between(mean: Array, variance: Array, low: float, high: float) -> Array:
    """Return log(Φ((high − μ)/σ) − Φ((low − μ)/σ)), with all its digits in both tails."""
    std = deviation(variance)
    above, below = (mean - low) / std, (high - mean) / std
    near = log_ndtr(np.minimum(above, below))
    if np.isinf(low) or np.isinf(high):
        return near
    beyond = log_ndtr(-np.maximum(above, below))
    return near + np.log(-np.expm1(np.minimum(beyond - near, -1e-15)))
