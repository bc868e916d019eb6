"""What the thorough methods of training explore: a function, and where it may be explored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.training.ascent import Bounds, Objective, Summit, ascend
from nextpoint.gp.training.constrained import Slack, ascend_within

_FIRST_DOUBT = 0.05
_NUDGE = 1e-4


class Spot(NamedTuple):
    position: Array
    value: float


def highest(*spots: Spot) -> Spot:
    return max(spots, key=lambda spot: spot.value)


@dataclass(frozen=True)
class Terrain:
    """A function to maximise, in coordinates where 1 is a fair step.

    Attributes:
        limits: What is never passed.
        box: Where to start looking.
    """

    objective: Objective
    limits: Bounds
    box: Bounds
    slack: Slack | None = None

    def allows(self, position: Array) -> bool:
        lows, highs = self.limits
        is_inside = bool(((lows <= position) & (position <= highs)).all())
        return is_inside and (self.slack is None or bool((self.slack(position) >= 0).all()))

    def height(self, position: Array) -> float:
        """It is −∞ where a limit or a constraint is broken."""
        return self.objective(position)[0] if self.allows(position) else -np.inf

    def scattered(self, count: int, rng: np.random.Generator) -> Array:
        return rng.uniform(*self.box, (count, len(self.box[0])))

    def climb(self, start: Array, tolerance: float = 1e-3, evaluations: int = 100) -> Spot:
        """Go up to a local summit: by SLSQP under constraints, and otherwise by BFGS."""

        # Both keep to a range around 0, which is put at the start.
        def shifted(move: Array) -> tuple[float, Array]:
            return self.objective(start + move)

        slack, bounds = self.slack, (self.limits[0] - start, self.limits[1] - start)
        here, doubt = np.zeros(len(start)), _FIRST_DOUBT * np.eye(len(start))
        if slack is None:
            top = ascend(
                shifted, here, doubt, tolerance=tolerance, evaluations=evaluations, bounds=bounds
            )
        else:
            first = Summit(here, -np.inf, doubt)
            top = ascend_within(
                shifted, lambda move: slack(start + move), first, bounds, tolerance, evaluations
            )
        end = np.clip(start + top.parameters, *self.limits)
        return Spot(end, top.value if self.allows(end) else -np.inf)


def curvature(objective: Objective, position: Array, gradient: Array, axes: Array) -> Array:
    """Return minus the Hessian along the orthonormal columns of `axes`, by differences."""
    falls = [gradient - objective(position + _NUDGE * axis)[1] for axis in axes.T]
    matrix = np.reshape(falls, axes.T.shape) @ axes / _NUDGE
    return (matrix + matrix.T) / 2
