"""What the instruments and listeners saw, held against what the server has in the end."""

from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class Told(NamedTuple):
    """An acknowledged result. One that a spool took has no id."""

    id: int | None
    tag: str
    suggestion: int
    parameters: dict
    value: float


@dataclass
class History:
    """That of one campaign. `offered` holds each instrument with a suggestion's id and point."""

    offered: list = field(default_factory=list)
    told: list = field(default_factory=list)
    heard: dict = field(default_factory=dict)
    _holders: dict = field(default_factory=dict)
    _clashes: list = field(default_factory=list)

    @contextmanager
    def measuring(self, instrument, suggestion, point):
        """Two servers that plan at once would give out the same point under two ids."""
        self.offered.append((instrument, suggestion, point))
        place = tuple(point.items())
        if (holder := self._holders.setdefault(place, instrument)) != instrument:
            self._clashes.append(f"{holder} and {instrument} both held {point}")
        yield
        self._holders.pop(place, None)

    def faults(self, rows, events):
        return [*self._of_rows(rows), *self._of_suggestions(), *self._of_events(rows, events)]

    def _of_rows(self, rows):
        if [row["id"] for row in rows] != list(range(1, len(rows) + 1)):
            yield "the measurements' ids have a gap"
        stored = defaultdict(list)
        for row in rows:
            content = row["suggestion"], row["parameters"], row["outputs"]["out"]
            stored[row["metadata"]["tag"]].append(Told(row["id"], row["metadata"]["tag"], *content))
        for told in self.told:
            found = stored.pop(told.tag, [])
            if len(found) != 1:
                yield f"{told} is stored {len(found)} times"
            elif found[0] != told._replace(id=told.id or found[0].id):
                yield f"{told} is stored as {found[0]}"
        for tag in stored:
            yield f"{tag} is stored, but was never acknowledged"

    def _of_suggestions(self):
        yield from self._clashes
        first = {}
        for instrument, suggestion, point in self.offered:
            if first.setdefault(suggestion, (instrument, point)) != (instrument, point):
                yield f"suggestion {suggestion} was {first[suggestion]}, then {instrument, point}"
        for suggestion, count in Counter(told.suggestion for told in self.told).items():
            if count > 1:
                yield f"suggestion {suggestion} was offered again after its result"

    def _of_events(self, rows, events):
        if [event["id"] for event in events] != list(range(1, len(events) + 1)):
            yield "the events' ids have a gap"
        spans = [event["data"] for event in events if event["type"] == "measured"]
        announced = [each for span in spans for each in range(span["from_id"], span["to_id"] + 1)]
        if announced != [row["id"] for row in rows]:
            yield "the events do not tell of each measurement once, in order"
        for listener, heard in self.heard.items():
            if heard[: len(events)] != events:
                yield f"{listener} did not see the {len(events)} events as they are stored"
