"""Finding readings that stand alone, far above or below all that lie around them.

No model is asked: a cosmic ray would have bent it, and it is often too sure of itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.data import Data
from nextpoint.gp.mapping.neighbours import Neighbours

FEWEST_ROWS = 8
_MOST_NEIGHBOURS = 12
# A lone reading lies beyond its neighbours by this many times their range, and of its stated std.
_RANGES, _STDS = 3.0, 6.0
# A peak's flank lies within this many nearest distances, and has this share of its height.
_FLANK_REACH, _FLANK_SHARE = 1.5, 0.01
# A repeat lies within this share of the neighbours' distance, and confirms by this of the height.
_REPEAT_REACH, _REPEAT_SHARE = 0.02, 0.3
# It matters if it leaps this much farther than any other, or sets a record by this many deviations.
_LEAPS, _RECORD = 1.2, 0.25
# Whole numbers may be counts, of which a few in one place are common.
_FEW_COUNTS = 10.0
# Repeats are taken to agree to this share of their height at best.
_FINEST = 1e-3


class Contrast(NamedTuple):
    """How each of some readings compares with its neighbours.

    Attributes:
        usual: The neighbours' median.
        heights: How far the reading lies from that.
        reach: How far the farthest neighbour is.
        steps: How far the reading lies from the nearest one.
        stands_out: It lies far beyond all neighbours, or all but one.
        is_lone: It does, and neither a repeat nor the flank of a peak bears it out.
    """

    usual: Array
    heights: Array
    reach: Array
    steps: Array
    stands_out: Mask
    is_lone: Mask
    is_repeated: Mask

    @classmethod
    def of(cls, data: Data, rows: Indices) -> "Contrast":
        count = min(4 + 2 * data.points.shape[1], _MOST_NEIGHBOURS)
        distances, others = Neighbours.within(data.points, count, rows)
        around = data.values[others]
        ordered, middle = np.sort(around, axis=1), around.shape[1] // 2
        usual, own = ordered[:, middle], data.values[rows]
        heights, is_above = np.abs(own - usual), own > usual
        # One neighbour may be an outlier too, on either side.
        excess = np.where(is_above, own - ordered[:, -2], ordered[:, 1] - own)
        stands_out = excess > _RANGES * (ordered[:, -2] - ordered[:, 1])
        stands_out &= ~(excess < _STDS * data.stds[rows])
        is_repeated = distances[:, 0] <= _REPEAT_REACH * distances[:, middle]
        is_lone = stands_out.copy()
        if stands_out.any():
            rises = (np.where(is_above, 1.0, -1.0)[:, None] * (around - usual[:, None]))[stands_out]
            is_plain = ~np.isin(others[stands_out], rows[stands_out])
            shares = np.where(is_repeated, _REPEAT_SHARE, _FLANK_SHARE)[stands_out]
            is_lone[stands_out] = _are_alone(
                heights[stands_out], rises, is_plain, distances[stands_out], shares
            )
        steps = np.abs(own - around[:, 0])
        return cls(usual, heights, distances[:, -1], steps, stands_out, is_lone, is_repeated)


def _are_alone(
    heights: Array, rises: Array, is_plain: Mask, distances: Array, shares: Array
) -> Mask:
    """`rises` are the neighbours' values above their median, towards the reading: shape (m, k)."""

    def ends(is_counted: Mask) -> tuple[Array, Array]:
        counted = np.where(is_counted, rises, 0.0)
        return counted.max(axis=1), np.ptp(counted, axis=1)

    top, span = ends(is_plain)
    is_near = distances <= _FLANK_REACH * distances[:, :1]
    background, ripple = ends(is_plain & (np.arange(rises.shape[1]) >= rises.shape[1] // 2))
    has_flank = ends(is_near)[0] - background > np.maximum(ripple, shares * heights)
    return (heights - top > _RANGES * span) & ~has_flank


@dataclass(frozen=True)
class Ordinary:
    """What the readings that are beyond doubt look like.

    Attributes:
        leap: The farthest that one lies from its neighbours.
        least: A smaller leap never matters.
        repeatability: How well repeats agree that have confirmed a peak. Infinite without one.
    """

    low: float
    high: float
    leap: float
    least: float
    repeatability: float

    @classmethod
    def of(cls, values: Array, contrast: Contrast) -> "Ordinary":
        is_confirmed = contrast.stands_out & contrast.is_repeated & ~contrast.is_lone
        is_sure = ~contrast.stands_out | is_confirmed
        is_sure |= not is_sure.any()
        sure = values[is_sure]
        least = _RECORD * float(np.hypot.reduce(sure - sure.mean())) / np.sqrt(len(sure))
        least = max(least, _FEW_COUNTS * bool((values == np.round(values)).all()))
        leap = float(contrast.heights[is_sure].max())
        backed = values[is_sure | ~contrast.is_lone]
        steps = contrast.steps[is_confirmed] + _FINEST * contrast.heights[is_confirmed]
        repeatability = float(steps.max()) if len(steps) else np.inf
        return cls(float(backed.min()), float(backed.max()), leap, float(least), repeatability)

    def excludes(self, values: Array) -> Mask:
        return (values < self.low) | (values > self.high)

    def threshold(self, values: Array) -> Array:
        """Return the leap by which each value, if it is lone, would distort the model."""
        return np.where(self.excludes(values), self.least, max(_LEAPS * self.leap, self.least))
