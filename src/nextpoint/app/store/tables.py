"""The schema. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from nextpoint.app.store.documents import Document

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite counts up by itself only in a column declared INTEGER, which has 64 bits there.
Serial = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _campaign_id(*, primary_key: bool) -> Column[Any]:
    owner = ForeignKey("campaigns.id", ondelete="CASCADE")
    return Column("campaign_id", BigInteger, owner, nullable=False, primary_key=primary_key)


campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("seed", BigInteger),
    _required("created", Double),
    _required("version", BigInteger),
    _required("revision", BigInteger),
    _required("rows", BigInteger),
    _required("counted", BigInteger),
    _required("suggested", BigInteger),
    Column("longest_wait", Double),
    _required("is_paused", Boolean),
    _required("is_exhausted", Boolean),
    _required("progress", Document),
    _required("definition_digest", Text),
    sqlite_autoincrement=True,
)

# Apart from the campaign's row, which every measurement rewrites: a definition can be megabytes.
definitions = Table(
    "definitions",
    metadata,
    _campaign_id(primary_key=True),
    Column("version", BigInteger, primary_key=True),
    _required("text", Text),
)

measurements = Table(
    "measurements",
    metadata,
    _campaign_id(primary_key=True),
    Column("id", BigInteger, primary_key=True),
    _required("revision", BigInteger),
    Column("suggestion", BigInteger),
    Column("digest", Text),
    _required("parameters", Document),
    Column("planned", Document),
    _required("posted", Document),
    _required("derived", Document),
    _required("arrays", Document),
    _required("std", Document),
    Column("seconds", Double),
    _required("failed", Boolean),
    _required("excluded", Boolean),
    _required("was_in_reach", Boolean),
    _required("metadata", Document),
    _required("time", Double),
    Index(None, "campaign_id", "revision"),
    Index(None, "suggestion"),
)

# In the .npy format.
arrays = Table(
    "arrays",
    metadata,
    _campaign_id(primary_key=True),
    Column("name", Text, primary_key=True),
    Column("measurement_id", BigInteger, primary_key=True),
    Column("axis", LargeBinary),
    _required("content", LargeBinary),
)

# What the reductions in force have learned from the arrays, in the .npz format.
bases = Table("bases", metadata, _campaign_id(primary_key=True), _required("content", LargeBinary))

events = Table(
    "events",
    metadata,
    _campaign_id(primary_key=True),
    Column("id", BigInteger, primary_key=True),
    _required("time", Double),
    _required("type", Text),
    Column("who", Text),
    _required("data", Document),
    sqlite_with_rowid=False,
)

suggestions = Table(
    "suggestions",
    metadata,
    Column("id", Serial, primary_key=True),
    _campaign_id(primary_key=False),
    Column("instrument", Text),
    _required("parameters", Document),
    _required("reason", Text),
    Column("model", Document),
    _required("state", Text),
    _required("created", Double),
    _required("asked", Double),
    _required("results", Integer),
    _required("strikes", Integer),
    Column("closed_at_count", BigInteger),
    Index(None, "campaign_id", "state"),
    sqlite_autoincrement=True,
)

# Answers to requests that may come again, by idempotency key or by a table's content.
receipts = Table(
    "receipts",
    metadata,
    _campaign_id(primary_key=True),
    Column("key", Text, primary_key=True),
    _required("digest", Text),
    _required("answer", Document),
    sqlite_with_rowid=False,
)

# How good each output's model was after each training.
assessments = Table(
    "assessments",
    metadata,
    _campaign_id(primary_key=True),
    Column("output", Text, primary_key=True),
    Column("measurements", BigInteger, primary_key=True),
    _required("scores", Document),
)

# `campaigns` is null for a token that reaches them all.
tokens = Table(
    "tokens",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("digest", Text, nullable=False, unique=True),
    _required("role", Text),
    Column("campaigns", Document),
    _required("created", Double),
    sqlite_autoincrement=True,
)

# A cache of the latest training of each model, as `planning/packing` writes it.
fits = Table(
    "fits",
    metadata,
    _campaign_id(primary_key=True),
    Column("key", Text, primary_key=True),
    _required("revision", BigInteger),
    _required("seen", BigInteger),
    _required("basis", Text),
    _required("content", LargeBinary),
)

leases = Table(
    "leases",
    metadata,
    _campaign_id(primary_key=True),
    Column("task", Text, primary_key=True),
    _required("holder", Text),
    _required("until", Double),
)

# Work in the background. `runner` is the server that does it, and last showed life at `touched`.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Serial, primary_key=True),
    _campaign_id(primary_key=False),
    _required("kind", Text),
    Column("key", Text),
    Column("token", Text),
    _required("runner", Text),
    _required("state", Text),
    _required("progress", Double),
    _required("created", Double),
    _required("touched", Double),
    Column("error", Text),
    _required("request", Document),
    Column("result", Document),
    Index(None, "campaign_id"),
    sqlite_autoincrement=True,
)
