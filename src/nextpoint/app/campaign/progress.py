"""What a campaign has added up so far. It is stored with the campaign, and changes with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import ge
from typing import NamedTuple

from nextpoint.app.campaign.parameters import Point

_MOST_STATIONS = 64
_LONGEST_FRONT = 200
# An estimate that falls by the first share is progress. So is one that rises by the second,
# since the model has then found something new.
_FALL, _RISE = 0.02, 0.2


class Station(NamedTuple):
    """What is known of one instrument.

    Attributes:
        time: When it last sent a result.
        position: Where its stage is.
        failures: The ids of its latest measurements, if they all failed.
        rechecks: How many known good points it has been offered since they began.
        is_down: Whether one of those has failed too.
    """

    time: float = 0.0
    position: Point = {}
    failures: Sequence[int] = ()
    rechecks: int = 0
    is_down: bool = False


class Estimate(NamedTuple):
    """A map's estimated error at `size` measurements, and at the training before.

    Attributes:
        mark: The error when it last made progress, at `improved_at` measurements.
    """

    size: int
    error: float
    before: float
    mark: float
    improved_at: int


@dataclass(slots=True)
class Progress:
    """Times are in seconds.

    Attributes:
        waiting: The time that instruments spent waiting for planning.
        exposure: The usual time of a measurement lately.
        best: The optimised outputs' merits in the measurements that no other matches. It last
            grew at the count `improved_at`.
        cost, cheap: What the counted measurements have cost, and how many lie below the top level
            of a fidelity. `improved_at` leaves those out.
        cleared: How many runs of failures have not proved to be the machine's.
        arrays: The number of measurements with arrays.
        sound_arrays: The number of those that neither failed nor are excluded.
        exclusions: How many times measurements were excluded or put back.
        reductions: The JSON of those that the derived outputs still follow after an edit. It can
            be large, so it is kept only until the arrays have been reduced anew.
        basis_rows, basis_exclusions: Those two counts when the bases were last learned.
        reducings: How many times all arrays have been reduced anew.
        told: The status that the events last gave.
        troubles: A warning for each model that fails or hangs.
    """

    measuring: float = 0.0
    moving: float = 0.0
    waiting: float = 0.0
    exposure: float | None = None
    stations: dict[str, Station] = field(default_factory=dict)
    best: list[list[float]] | None = None
    improved_at: int = 0
    cost: float = 0.0
    cheap: int = 0
    estimates: dict[str, Estimate] = field(default_factory=dict)
    cleared: int = 0
    arrays: int = 0
    sound_arrays: int = 0
    exclusions: int = 0
    reductions: str | None = None
    basis_rows: int = 0
    basis_exclusions: int = 0
    reducings: int = 0
    told: str = "running"
    troubles: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # JSON gives tuples back as lists.
        self.stations = {name: Station(*each) for name, each in self.stations.items()}
        self.estimates = {name: Estimate(*each) for name, each in self.estimates.items()}

    @property
    def seconds(self) -> float:
        return self.measuring + self.moving

    def station(self, instrument: str) -> Station:
        return self.stations.get(instrument, Station())

    def place(self, instrument: str, station: Station) -> None:
        self.stations.pop(instrument, None)
        self.stations[instrument] = station
        if len(self.stations) > _MOST_STATIONS:
            del self.stations[next(iter(self.stations))]

    def spend(self, stated: Sequence[float | None], moving: float, elapsed: float) -> None:
        """Add up measurements. Those that state no time share what is left of the clock's."""
        unexplained = max(elapsed - moving - sum(filter(None, stated)), 0.0)
        self.moving = min(self.moving + moving, 1e18)
        for given in stated:
            seconds = min(unexplained / stated.count(None) if given is None else given, 1e12)
            self.measuring += seconds
            # One long wait, such as for the beam, must not pass for the usual exposure.
            usual = self.exposure or seconds
            self.exposure = usual + 0.25 * (min(seconds, 4 * usual) - usual)

    def see_merits(self, merits: list[float], counted: int) -> None:
        front = self.best or []
        if not any(all(map(ge, known, merits)) for known in front):
            unbeaten = [known for known in front if not all(map(ge, merits, known))]
            self.best, self.improved_at = [*unbeaten, merits][-_LONGEST_FRONT:], counted

    def see_estimate(self, output: str, size: int, error: float) -> None:
        last = self.estimates.get(output)
        if not math.isfinite(error):
            self.estimates.pop(output, None)
        elif last is None or size != last.size:
            is_stalled = last and (1 - _FALL) * last.mark < error < (1 + _RISE) * last.mark
            mark = (last.mark, last.improved_at) if last and is_stalled else (error, size)
            self.estimates[output] = Estimate(size, error, last.error if last else 1e9, *mark)
