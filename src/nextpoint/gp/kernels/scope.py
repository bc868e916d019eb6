"""What a kernel is told when it is made for a campaign."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.dials import Label, Ranges
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.lengths import LengthScales
from nextpoint.gp.kernels.stationary import Stationary
from nextpoint.gp.priors import Shifted

_CENTRES_PER_AXIS, _FEWEST_CENTRES, _MOST_CENTRES = 5, 10, 30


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
        periods: Those that the campaign's other kernels have taken, by axis.
    """

    axes: tuple[Axis, ...]
    columns: Indices
    points: Array
    values: Array
    probes: Array
    plain: LengthScales
    prefix: str = ""
    ranges: Ranges = field(default_factory=dict)
    periods: dict[str, list[float]] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def placed(self) -> Mask:
        """The columns in which points stay put during training."""
        return self.columns >= 0

    def centres(self, count: int | None) -> tuple[Array, float]:
        """Return centres spread over the placed columns, and their usual spacing."""
        probes = np.unique(self.probes[:, self.placed], axis=0)
        usual = np.clip(
            _CENTRES_PER_AXIS ** min(probes.shape[1], 3), _FEWEST_CENTRES, _MOST_CENTRES
        )
        centres = probes[spread_subset(probes, min(count or int(usual), len(probes)))]
        if len(centres) < 2:
            raise ValueError("its parameters leave it nowhere to vary")
        return centres, float(np.median(np.sort(cdist(centres, centres), axis=1)[:, 1]))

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
