"""Storing results: all of a request or none of it, and each only once."""

import time
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from nextpoint.app.campaign.records import Campaign, Measurement, State, Suggestion
from nextpoint.app.campaign.results import Batch
from nextpoint.app.campaign.validity import Breach
from nextpoint.app.service import attachments, journal, reducing, repeats, timekeeping, trouble
from nextpoint.app.service.attachments import Attachment, Attachments
from nextpoint.app.service.backend import Backend
from nextpoint.app.service.entries import Entries, Entry
from nextpoint.app.store import arrays, campaigns, events, measurements, receipts, suggestions

_EXCLUSIONS_IN_A_ROW = 3
_MOST_WARNINGS = 20


class Post(NamedTuple):
    """`token` is the name of the one that it came with, if that has a name."""

    batch: Batch
    instrument: str
    key: str | None
    token: str | None = None


class Receipt(NamedTuple):
    """`instrument` is the one that held the posted suggestion, or else the one that posted."""

    ids: list[int]
    warnings: list[str]
    instrument: str
    is_retry: bool


async def record(
    backend: Backend,
    name: str,
    post: Post,
    then: Callable[[Connection, Campaign, Receipt], None] | None = None,
) -> Receipt:
    """Return once the results are on disk. `then` may read at the end of their transaction."""

    def transaction(connection: Connection) -> tuple[Campaign, Receipt | None]:
        campaign, receipt = _record(connection, name, post, attached)
        if receipt and then:
            then(connection, campaign, receipt)
        return campaign, receipt

    has_arrays = any(result.arrays for result in post.batch.results)
    receipt: Receipt | None = None
    attached: Attachments | None = None
    while receipt is None:
        if has_arrays:
            attached = await backend.database.read(attachments.prepare, name, post.batch)
        campaign, receipt = await backend.write(name, transaction)
    backend.announce(name)
    if has_arrays:
        reducing.catch_up(backend, campaign)
    if len(post.batch.results) > 1 and not receipt.is_retry:
        backend.prepare(name)
    return receipt


async def rehearse(backend: Backend, name: str, post: Post) -> tuple[int, list[str]]:
    """Run every check and store nothing. Return the number of new rows, and the warnings."""

    def check(connection: Connection) -> tuple[int, list[str]]:
        rows, attached = campaigns.named(connection, name).rows, None
        if any(result.arrays for result in post.batch.results):
            attached = attachments.prepare(connection, name, post.batch)
        campaign, receipt = _record(connection, name, post, attached, is_dry=True)
        assert receipt, "the reducers cannot change within a snapshot"
        return campaign.rows - rows, receipt.warnings

    return await backend.database.read(check)


def _record(
    connection: Connection,
    name: str,
    post: Post,
    attached: Attachments | None,
    is_dry: bool = False,
) -> tuple[Campaign, Receipt | None]:
    """There is no receipt if other reducers have taken over since the arrays were reduced."""
    campaign, batch, key = campaigns.named(connection, name), post.batch, post.key
    if attached and attached.generation != reducing.generation(campaign):
        return campaign, None
    keys = [f"key {key}"] if key else []
    if batch.form == "table" and len(batch.results) > 1:
        keys.append(f"table {batch.digest}")
    found = [receipts.find(connection, campaign.id, each, batch.digest) for each in keys]
    if found and found[0]:
        ids, warnings, instrument = found[0]
        if not key:
            warnings = [*warnings, _stored_before("this table was")]
        return campaign, Receipt(ids, warnings, instrument, is_retry=True)

    each_attached = attached.each if attached else [Attachment()] * len(batch.results)
    receipt = _Recorder(connection, campaign, post).run(each_attached, is_dry)
    for each, earlier in zip(keys, found, strict=True):
        if not (earlier or is_dry):
            receipts.keep(connection, campaign.id, each, batch.digest, receipt[:3])
    return campaign, receipt


def _stored_before(what: str) -> str:
    return f"{what} stored before, and not again; to store a repeat, send a new Idempotency-Key"


class _New(NamedTuple):
    entry: Entry
    attachment: Attachment
    row: Measurement


class _Recorder:
    """Turns one batch into rows, and settles the suggestions that they answer."""

    def __init__(self, connection: Connection, campaign: Campaign, post: Post) -> None:
        self._connection, self._campaign, self._post = connection, campaign, post
        self._entries = Entries(connection, campaign, post.batch, post.instrument)
        self._now = time.time()
        self._warnings = list(post.batch.warnings)
        self._new: list[_New] = []
        self._answers: list[tuple[Measurement, Suggestion]] = []
        self._stored = {
            suggestion.id: measurements.ids_by_digest(connection, suggestion.id)
            for suggestion in self._entries.answered.values()
            if suggestion.results and not post.key
        }

    def run(self, attached: list[Attachment], is_dry: bool) -> Receipt:
        connection, campaign, entries = self._connection, self._campaign, self._entries.each
        pairs = list(zip(entries, attached, strict=True))
        values = [entry.outputs | attachment.derived for entry, attachment in pairs]
        breaches = campaign.definition.rules.breaches([entry.point for entry in entries], values)
        batch, key = self._post.batch, self._post.key
        known = {} if key else repeats.stored_ids(connection, campaign, batch, entries)
        ids = [known.get(i) or self._take(*pair, breaches.get(i)) for i, pair in enumerate(pairs)]
        if not is_dry:
            if self._new:
                self._insert()
            self._settle()
            trouble.watch(connection, campaign, self._answers, self._now)
            journal.save(connection, campaign)
        if repeated := len(ids) - len(self._new):
            self._warnings.append(_stored_before(f"{repeated} of the {len(ids)} rows were"))
        if (more := len(self._warnings) - _MOST_WARNINGS) > 0:
            self._warnings[_MOST_WARNINGS:] = [f"and {more} more warnings"]
        holder = entries[-1].suggestion and entries[-1].suggestion.instrument
        return Receipt(ids, self._warnings, holder or self._post.instrument, not self._new)

    def _take(self, entry: Entry, attachment: Attachment, breach: Breach | None) -> int:
        """Return the id of a result's row, which is an earlier one if this is a retry."""
        row, suggestion = self._row(entry, attachment, breach), entry.suggestion
        stored = self._stored.get(suggestion.id, {}) if suggestion and entry.is_named else {}
        # While a suggestion is open, all that is stored for it is excluded. This may not be.
        is_news = suggestion and suggestion.state == State.OPEN and not row.excluded
        earlier = stored.get(entry.result.digest) if stored and not is_news else None
        # Bare reports of a fault all look alike, so each of them counts. No other point would
        # pass a rule on observed parameters, so this one waits.
        if suggestion and (not earlier or row.excluded):
            suggestion.results += 1
            suggestion.strikes += row.excluded and not (breach and breach.is_anywhere)
            self._answers.append((row, suggestion))
        if earlier:
            return earlier.pop(0)
        self._campaign.rows += 1
        self._campaign.counted += not row.excluded
        self._new.append(_New(entry, attachment, row))
        return row.id

    def _row(self, entry: Entry, attachment: Attachment, breach: Breach | None) -> Measurement:
        result, campaign, traces = entry.result, self._campaign, attachment.traces
        has_value = any(value is not None for value in entry.outputs.values())
        has_value = has_value or any(trace.has_value for trace in traces.values())
        failed = result.failed or not (has_value or result.excluded)
        strikes = entry.suggestion.strikes if entry.suggestion else 0
        is_last_try = strikes >= _EXCLUSIONS_IN_A_ROW - 1 and not result.excluded
        is_hopeless = breach is not None and not breach.is_anywhere and is_last_try
        failed = failed or is_hopeless
        is_blameless = failed and trouble.is_machine_at_fault(campaign, entry.suggestion)
        excluded = result.excluded or is_blameless or (breach is not None and not is_hopeless)
        fault = campaign.definition.axes.fault(entry.point)
        if breach and not result.excluded:
            fate = "excluded" if excluded else "failed, after three tries"
            self._warn(entry, f"it breaks the rule {breach.rule}; it is stored as {fate}")
        elif is_blameless:
            self._warn(entry, "known good points fail too, so it is stored as excluded")
        elif fault and not (failed or excluded):
            self._warn(entry, f"{fault}; it is stored, but left out of the model")
        for doubt in () if failed or excluded else attachment.doubts:
            self._warn(entry, doubt)
        if result.has_infinity:
            self._warn(entry, "an infinite number is stored as no value")
        return Measurement(
            id=campaign.rows + 1,
            suggestion=entry.suggestion.id if entry.suggestion else None,
            parameters=entry.point,
            planned=self._entries.planned(entry),
            posted=entry.outputs,
            derived=attachment.derived,
            arrays={name: list(trace.values.shape) for name, trace in traces.items()},
            std=entry.std,
            seconds=result.seconds,
            failed=failed,
            excluded=excluded,
            was_in_reach=fault is None,
            metadata=result.metadata,
            time=result.time.timestamp() if result.time else round(self._now, 6),
        )

    def _warn(self, entry: Entry, warning: str) -> None:
        self._warnings.append(entry.place + warning)

    def _insert(self) -> None:
        connection, campaign, new = self._connection, self._campaign, self._new
        campaign.revision += 1
        rows = [(row, entry.result.digest if entry.is_named else None) for entry, _, row in new]
        measurements.insert(connection, campaign, rows)
        if traces := [(row.id, attachment.traces) for _, attachment, row in new if row.arrays]:
            arrays.insert(connection, campaign.id, traces)
            campaign.progress.reductions = campaign.reductions
            campaign.progress.arrays += len(traces)
            sound = [row for _, _, row in new if row.arrays and not (row.failed or row.excluded)]
            campaign.progress.sound_arrays += len(sound)
        span = {"from_id": new[0].row.id, "to_id": campaign.rows}
        sender = {"token": self._post.token} if self._post.token else {}
        events.add(connection, campaign.id, "measured", span | sender)
        journal.follow_best(campaign, [each.row for each in new])
        is_single = self._post.batch.form == "object"
        live = [each.entry for each in new if is_single or each.entry.suggestion]
        timekeeping.account(campaign, live, self._post.instrument, self._now)

    def _settle(self) -> None:
        campaign = self._campaign
        for row, suggestion in self._answers:
            if not row.excluded and suggestion.state not in (State.MEASURED, State.REJECTED):
                waited = self._now - suggestion.created
                campaign.longest_wait = max(campaign.longest_wait or 0, waited)
                suggestion.state = State.MEASURED
            suggestion.asked = self._now
        answered = self._entries.answered.values()
        suggestions.save(self._connection, answered)
        spent = [s for s in answered if s.state == State.OPEN and s.strikes >= _EXCLUSIONS_IN_A_ROW]
        journal.close(self._connection, campaign, spent, State.ABANDONED)
