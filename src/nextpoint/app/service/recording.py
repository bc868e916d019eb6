"""Storing results: all of a request or none of it, and each only once."""

from collections.abc import Callable

from sqlalchemy import Connection

from nextpoint.app.campaign.records import Campaign
from nextpoint.app.service import attachments, reducing
from nextpoint.app.service.attachments import Attachments
from nextpoint.app.service.backend import Backend
from nextpoint.app.service.recorder import Post, Receipt, Recorder, stored_before
from nextpoint.app.store import campaigns, receipts
from nextpoint.app.store.database import Stages, at_once

__all__ = ["Post", "Receipt", "record", "rehearse"]


async def record(
    backend: Backend,
    name: str,
    post: Post,
    then: Callable[[Connection, Campaign, Receipt], None] | None = None,
) -> Receipt:
    """Return once the results are on disk. `then` may read at the end of their transaction."""

    def transaction(connection: Connection) -> Stages[tuple[Campaign, Receipt | None]]:
        campaign, receipt = yield from _record(connection, name, post, attached)
        if receipt and then:
            then(connection, campaign, receipt)
        return campaign, receipt

    has_arrays = post.batch.results.have_arrays
    receipt: Receipt | None = None
    attached: Attachments | None = None
    while receipt is None:
        if has_arrays:
            attached = await backend.database.read(attachments.prepare, name, post.batch)
        if post.batch.results.are_many:
            campaign, receipt = await backend.write_in_stages(name, transaction)
        else:
            campaign, receipt = await backend.write(name, lambda on: at_once(transaction(on)))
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
        if post.batch.results.have_arrays:
            attached = attachments.prepare(connection, name, post.batch)
        campaign, receipt = at_once(_record(connection, name, post, attached, is_dry=True))
        assert receipt, "nothing changes within a snapshot"
        return campaign.rows - rows, receipt.warnings

    return await backend.database.read(check)


def _record(
    connection: Connection,
    name: str,
    post: Post,
    attached: Attachments | None,
    is_dry: bool = False,
) -> Stages[tuple[Campaign, Receipt | None]]:
    """There is no receipt if the campaign's reducers or definition have changed meanwhile."""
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
            warnings = [*warnings, stored_before("this table was")]
        return campaign, Receipt(ids, warnings, instrument, is_retry=True)

    receipt = yield from Recorder(connection, campaign, post, is_dry).run(attached)
    for each, earlier in zip(keys, found, strict=True):
        if receipt and not (earlier or is_dry):
            receipts.keep(connection, campaign.id, each, batch.digest, receipt[:3])
    return campaign, receipt
