"""Knowing the rows of an export that a campaign already holds.

A row keeps its time, to the microsecond, wherever it is imported. So its time, position and values
name it on any server. Replicates can share all of those, and are paired off one by one.
"""

import math
from collections.abc import Hashable, Mapping

from sqlalchemy import Connection

from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.parameters import Point
from nextpoint.app.campaign.records import Campaign
from nextpoint.app.campaign.results import Batch
from nextpoint.app.service.entries import Entry
from nextpoint.app.store import measurements


class Repeats:
    """It compares a batch with the rows that the campaign had before."""

    def __init__(self, connection: Connection, campaign: Campaign, batch: Batch) -> None:
        self._batch, self._parameters = batch, list(campaign.definition.axes.by_name)
        # Outputs that are computed from arrays change when a basis is learned anew.
        self._outputs = [each.name for each in campaign.definition.outputs if not each.reduce]
        self._stored: dict[Hashable, list[int]] = {}
        self._unclaimed: dict[int, tuple[float, Point]] = {}
        self._suspects: list[int] = []
        results = batch.results if batch.exported_ids and campaign.rows > batch.after else ()
        if times := [result.time.timestamp() for result in results if result.time]:
            span = batch.after, min(times), max(times)
            for row in measurements.measured_between(connection, campaign, *span):
                identity = self._identity(row.time, row.parameters, row.posted)
                self._stored.setdefault(identity, []).append(row.id)
                self._unclaimed[row.id] = row.time, row.parameters
            for ids in self._stored.values():
                ids.reverse()

    def stored_id(self, entry: Entry) -> int | None:
        exported_id, stated = self._batch.exported_ids.get(entry.index), entry.result.time
        if exported_id is None or stated is None:
            return None
        if ids := self._stored.get(self._identity(stated.timestamp(), entry.point, entry.outputs)):
            del self._unclaimed[ids[-1]]
            return ids.pop()
        same_id = self._unclaimed.get(exported_id)
        if same_id and same_id[0] == stated.timestamp() and _are_alike(same_id[1], entry.point):
            self._suspects.append(entry.index)
        return None

    def refuse_changed_rows(self) -> None:
        """Call it last, since a later entry may be the true repeat of a row."""
        for index in self._suspects:
            if (exported_id := self._batch.exported_ids[index]) in self._unclaimed:
                raise Invalid(
                    f"{self._batch.place(index)}it has the id and the time of measurement "
                    f"{exported_id}, but other values, which a spreadsheet may have rounded. "
                    "Nothing is overwritten; to store it as a new measurement, clear its id"
                )

    def _identity(self, time: float, point: Point, outputs: Mapping[str, float | None]) -> Hashable:
        return time, *map(point.get, self._parameters), *map(outputs.get, self._outputs)


def _are_alike(stored: Point, sent: Point) -> bool:
    """Say whether two points differ by no more than a spreadsheet's rounding."""
    return all(
        value == other
        if isinstance(value, str) or isinstance(other, str)
        else math.isclose(value, other, rel_tol=1e-5)
        for value, other in zip(stored.values(), sent.values(), strict=False)
    )
