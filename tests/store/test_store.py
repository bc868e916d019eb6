"""One suite for both databases."""

import asyncio
import math
import threading
import time
from contextlib import suppress

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import func, select, text

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.errors import Conflict, Invalid, NotFound, Unavailable
from nextpoint.app.campaign.records import Measurement, State, Suggestion
from nextpoint.app.campaign.traces import Trace
from nextpoint.app.store import (
    arrays,
    assessments,
    campaigns,
    columns,
    events,
    measurements,
    receipts,
    suggestions,
    tables,
)
from nextpoint.app.store.measurements import Span
from tests.support.api import definition


def create(connection, name="film"):
    return campaigns.insert(connection, Definition(**definition(name=name)), 2**62, 1.5)


def add_row(connection, name="film", **fields):
    campaign = campaigns.named(connection, name)
    campaign.rows += 1
    campaign.revision += 1
    blank = {name: {} for name in ("posted", "derived", "arrays", "std", "metadata")}
    blank |= dict.fromkeys(("suggestion", "planned", "seconds"))
    flags = {"failed": False, "excluded": False, "was_in_reach": True}
    usual = {"id": campaign.rows, "parameters": {"y": 0.5, "x": 0.1}, "time": float(campaign.rows)}
    row = Measurement(**blank | flags | usual | fields)
    measurements.insert(connection, campaign, [(row, None)])
    events.add(connection, campaign.id, "measured", {"id": row.id})
    campaigns.save(connection, campaign)
    return row


def count(connection, table):
    return connection.scalar(select(func.count()).select_from(table))


@pytest.fixture
def film(write):
    return write(create)


def test_the_migrations_build_the_schema_that_the_code_expects(read):
    assert read(lambda on: compare_metadata(MigrationContext.configure(on), tables.metadata)) == []


def test_a_row_comes_back_to_the_last_bit_and_in_its_order(film, write, read):
    awkward = {"z": 5e-324, "a": 0.1 + 0.2, "m": 1.7976931348623157e308, "none": None}
    metadata = {"µ %s ? 🔬": ["it's", 2**70, '\\"'], "": {}}
    fields = {"posted": awkward, "metadata": metadata, "time": 1.8e9 + 1e-6, "seconds": 1 / 3}
    row = write(lambda connection: add_row(connection, **fields))
    (found,) = read(measurements.page, film.id, 0, 10)
    assert repr(found) == repr(row)
    assert read(campaigns.named, "film").seed == 2**62
    assert read(columns.added, film.id, 0, 10)[0].posted == awkward


def test_scores_may_be_infinite_or_no_number(film, write, read):
    write(assessments.add, film.id, "out", 3, {"a": math.inf, "b": math.nan})
    (found,) = read(assessments.history, film.id, "out")
    assert (found["a"], math.isnan(found["b"])) == (math.inf, True)


def test_exclusions_and_copies_follow_revisions(film, write, read):
    for _ in range(4):
        write(add_row)
    trace = Trace(np.arange(6, dtype=np.uint16).reshape(2, 3), np.array([1.0, 2, 4]))
    write(arrays.insert, film.id, [(1, {"image": trace}), (2, {"image": trace})])
    film.revision, film.rows = 9, 4
    assert write(measurements.set_excluded, film, Span(2, None, None, 3.0), True) == 2
    assert read(lambda on: set(next(measurements.changed_since(on, film, 4)).id)) == {2, 3}
    assert [row.id for row in read(columns.changed, film.id, 2, 4, 10)] == [2]
    assert list(read(lambda on: arrays.sizes(on, film.id, "image", sound=True))) == [1]

    twin = write(create, "twin")
    twin.rows = film.rows
    write(measurements.copy, film.id, twin)
    write(arrays.copy, film.id, twin.id)
    assert read(measurements.page, twin.id, 0, 9) == read(measurements.page, film.id, 0, 9)
    copied = read(arrays.read, twin.id, "image", [2])[2]
    np.testing.assert_array_equal(copied.values, trace.values, strict=True)


def test_an_unknown_name_gives_no_other_away(film, read):
    """The sentence can end up in a study's error, or in the reason of a `waiting`."""
    with pytest.raises(NotFound, match=r'^unknown campaign "flim"$'):
        read(campaigns.named, "flim")


def test_deleting_takes_all_with_it_and_frees_no_id(film, write, read):
    def suggest(connection, campaign):
        new = Suggestion(0, "a", {"x": 1}, "why", None, State.OPEN, 1.0, 1.0)
        return suggestions.insert(connection, campaign.id, new)

    first = write(suggest, film)
    assert read(suggestions.live, film.id, 0) == [first]
    write(add_row)
    write(campaigns.delete, film)
    assert not any(read(count, table) for table in tables.metadata.sorted_tables)
    with pytest.raises(NotFound):
        read(campaigns.with_id, film.id)
    again = write(create)
    assert again.id > film.id
    assert write(suggest, again).id > first.id


@pytest.mark.parametrize("answer", [7, [[1, 2], ["a warning"], "default"]])
def test_a_receipt_answers_only_the_same_request(film, write, read, answer):
    write(receipts.keep, film.id, "key", "digest", answer)
    assert read(receipts.find, film.id, "key", "digest") == answer
    with pytest.raises(Invalid):
        read(receipts.find, film.id, "key", "another")


def test_writers_that_overlap_number_rows_without_a_gap_and_fail_alone(film, database, read):
    def slowly(connection, number):
        row = add_row(connection, metadata={"number": number})
        time.sleep(0.001)
        if number % 5 == 0:
            raise Conflict("refused after it wrote")
        return row

    async def crowd():
        writes = (database.write(slowly, number) for number in range(60))
        return await asyncio.gather(*writes, return_exceptions=True)

    outcomes = asyncio.run(crowd())
    assert [isinstance(each, Conflict) for each in outcomes] == [n % 5 == 0 for n in range(60)]
    stored = sorted(
        (each for each in outcomes if isinstance(each, Measurement)), key=lambda r: r.id
    )
    assert read(measurements.page, film.id, 0, 99) == stored
    told = [(event.id, event.data["id"]) for event in read(events.page, film.id, 0, 99)]
    assert told == [(number, number) for number in range(1, 49)]


def test_a_later_row_is_never_seen_before_an_earlier_one(film, database):
    has_written, may_commit = threading.Event(), threading.Event()

    def first(connection):
        add_row(connection)
        has_written.set()
        may_commit.wait(30)

    async def overlap():
        earlier = asyncio.ensure_future(database.write(first))
        await asyncio.to_thread(has_written.wait, 30)
        later = asyncio.ensure_future(database.write(add_row))
        await asyncio.wait([later], timeout=0.2)
        meanwhile = await database.read(measurements.page, film.id, 0, 9)
        may_commit.set()
        await earlier
        return meanwhile, (await later).id

    assert asyncio.run(overlap()) == ([], 2)


def test_a_reader_keeps_its_snapshot_and_cannot_write(film, write, read):
    def twice(connection):
        before = count(connection, tables.measurements)
        write(add_row)
        return before, count(connection, tables.measurements)

    assert read(twice) == (0, 0)
    with pytest.raises(Unavailable, match="read"):
        read(add_row)


def test_a_transaction_that_the_database_gave_up_is_not_acknowledged(url, film, write, read):
    fatal = "SELECT 1 / 0" if url else "INSERT OR ROLLBACK INTO campaigns (id) VALUES (0)"

    def swallowing(connection):
        add_row(connection)
        with suppress(Exception):
            connection.execute(text(fatal))

    with pytest.raises(Unavailable):
        write(swallowing)
    assert read(count, tables.measurements) == 0
    assert write(add_row).id == 1


def test_of_writers_that_race_for_a_name_one_makes_the_campaign(database):
    def create_if_absent(connection):
        found = campaigns.find(connection, "film")
        time.sleep(0.02)
        return (found or create(connection)).id

    async def race():
        return await asyncio.gather(*(database.write(create_if_absent) for _ in range(6)))

    assert len(set(asyncio.run(race()))) == 1
