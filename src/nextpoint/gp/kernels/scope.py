"""What a kernel is told when it is made for a campaign."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.dials import Label
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.lengths import LengthScales
from nextpoint.gp.kernels.stationary import Stationary
from nextpoint.gp.priors import Shifted


@dataclass(frozen=True)
class Axis:
    """Columns that share a length scale.

    Attributes:
        unit: A distance of 1 along it, in the user's units.
        is_straight: Whether each column is just one of the user's numbers, scaled.
        reach: Its length starts at this many times the usual.
    """

    name: str
    unit: float = 1.0
    is_straight: bool = True
    reach: float = 1.0


@dataclass(frozen=True)
class Scope:
    """The columns that one kernel sees. Each runs over a range of about 1.

    Attributes:
        columns: The axis of each column, or −1 for one that needs no length scale.
        points: The measured points, shape (n, d), and `values` their standardised values.
        probes: Points spread over the whole space, shape (m, d).
        plain: The strategy's own untrained kernel.
        prefix: For the names of its hyperparameters.
        ranges: What users allow of each named hyperparameter, in their units.
        periods: Those that the campaign's other kernels have taken, by axis.
    """

    axes: tuple[Axis, ...]
    columns: Indices
    points: Array
    values: Array
    probes: Array
    plain: LengthScales
    prefix: str = ""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    periods: dict[str, list[float]] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.columns)

    def base(self, profile: str = "auto") -> Stationary:
        return Stationary(self.plain.title) if profile == "auto" else Stationary(profile, True)

    def scaled(self, inner: Kernel, spare: int = 0) -> LengthScales:
        """Put length scales round a kernel, which may see so many more columns unscaled."""
        # The strategy's lengths grow with the root of the number of axes.
        share = np.sqrt(len(self.axes) / len(self.plain.log_lengths))
        shift = np.log([share * axis.reach for axis in self.axes])
        return LengthScales(
            inner,
            self.plain.log_lengths.mean() + shift,
            np.append(self.columns, np.full(spare, -1)),
            Shifted(self.plain.prior, shift),
            tuple(Label(f"{self.prefix}length_{axis.name}", axis.unit) for axis in self.axes),
        )


def numbered(name: str, count: int) -> list[str]:
    return [f"{name}_{number}" for number in range(1, count + 1)]
