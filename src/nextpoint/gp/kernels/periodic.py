"""The periodic kernel, exp(−2 Σ sin²(πΔ_j/p_j) / l_j²), as an RBF on circles."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.analysis.periodogram import likeliest_period
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.dials import Dials, Label
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.lengths import LengthScales
from nextpoint.gp.kernels.maps import InputMap, Mapped, Pullback
from nextpoint.gp.kernels.scope import Scope
from nextpoint.gp.priors import Normal

# A step of 1 shifts the last cycle of the data by this share of a period.
_PHASE_STEP = 0.2


@dataclass(frozen=True)
class Circles(InputMap):
    """The cosines, and then the sines, of 2π x / p, where p = start × exp(step × dial).

    Attributes:
        starts, steps: One for each axis.
        axes: The axis of each column.
    """

    periods: Dials
    starts: Array
    steps: Array
    axes: Indices

    def forward(self, points: Array) -> tuple[Array, Pullback]:
        rates = (2 * np.pi / self.starts * np.exp(-self.steps * self.parameters))[self.axes]
        cosines, sines = np.cos(rates * points), np.sin(rates * points)

        def pullback(by: Array) -> tuple[Array, Array]:
            by_points = rates * (by[:, len(rates) :] * cosines - by[:, : len(rates)] * sines)
            own = np.bincount(self.axes, np.einsum("ij,ij->j", by_points, points))
            return -self.steps * own, by_points

        return np.hstack([cosines, sines]), pullback


def periodic(scope: Scope, base: str = "rbf") -> Kernel:
    labels, widths, starts = [], [], []
    for index, axis in enumerate(scope.axes):
        if not axis.is_straight:
            raise ValueError(f"{axis.name} is a category or lies in a curved space")
        name = f"{scope.prefix}period_{axis.name}"
        places = scope.points[:, np.argmax(scope.columns == index)]
        low, high = np.divide(scope.ranges.get(name, (0.0, np.inf)), axis.unit).tolist()
        low = max(low, 0.0)
        taken = scope.periods.setdefault(axis.name, [])
        taken.append(start := likeliest_period(places, scope.values, low, high, taken))
        starts.append(start)
        labels.append(
            Label(name, start * axis.unit, _PHASE_STEP * start / max(np.ptp(places), start))
        )
        widths.append(Label(f"{scope.prefix}width_{axis.name}"))
    zeros, steps = np.zeros(len(starts)), np.array([label.step for label in labels])
    periods = Dials(zeros, Normal(0.0, 10.0), tuple(labels))
    axes = np.tile(scope.columns, 2)
    inner = LengthScales(scope.base(base), zeros, axes, Normal(0.0, 1.0), tuple(widths))
    return Mapped(Circles(periods, np.array(starts), steps, scope.columns), inner, "periodic")
