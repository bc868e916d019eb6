"""Searching outward from a point that is known to be good."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.arrays import Array
from nextpoint.gp.optimisation.vicinity import Vicinity, step_sizes

# In the unit cube.
_FIRST_REACH, _LONGEST_REACH = 0.04, 0.25
_CENTRES = 8


@dataclass(frozen=True)
class Outward:
    """Where a search may go from its start. A stepped column can always move by one step."""

    domain: Domain
    start: Array
    steps: Array

    @classmethod
    def of(cls, domain: Domain, start: Array) -> "Outward":
        return cls(domain, start, step_sizes(domain))

    def first(self, rows: int) -> Vicinity:
        return Vicinity(self.domain, self.start[None], np.maximum(_FIRST_REACH, self.steps), rows)

    def around(self, points: Array, believed: Array, lengths: Array, rows: int) -> Vicinity:
        """Surround the best measurements, of those that are no worse than the start.

        The reach grows with the way that they have come from it, but stays within what the
        model can foresee.

        Args:
            rows: How many points are measured or pending.
        """
        travelled = np.linalg.norm((points - self.start) * self.domain.ordered, axis=1)
        best = np.argsort(-believed, kind="stable")[:_CENTRES]
        good = best[believed[best] >= believed[np.argmin(travelled)]]
        reach = np.clip(0.6 * travelled[good].max(), _FIRST_REACH, _LONGEST_REACH)
        reach = np.maximum(np.minimum(reach, 0.5 * lengths), self.steps)
        return Vicinity(self.domain, points[good], reach, rows + 16)
