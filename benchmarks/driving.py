"""Running the benchmark problems through a real server, as a user would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np

from benchmarks.problems import Array
from nextpoint import Campaign, Client, Suggestion
from nextpoint.demo.launch import running_server


@contextmanager
def data_folder() -> Iterator[Path]:
    """It lies in this folder, since /tmp may be memory."""
    with TemporaryDirectory(prefix=".bench-", dir=".") as folder:
        yield Path(folder)


@contextmanager
def serving(folder: Path) -> Iterator[Client]:
    """A server on its defaults."""
    with running_server(folder) as server, Client(server.url, server.token) as client:
        yield client


@contextmanager
def served() -> Iterator[Client]:
    with data_folder() as folder, serving(folder) as client:
        yield client


@contextmanager
def temporary(client: Client, **definition: Any) -> Iterator[Campaign]:
    campaign = client.create(name=uuid4().hex, **definition)
    yield campaign
    campaign.delete(force=True)


def box(bounds: Array | int, **more: Any) -> list[dict[str, Any]]:
    """Parameters for bounds of shape (d, 2), or for the unit cube in so many dimensions."""
    pairs = [[0.0, 1.0]] * bounds if isinstance(bounds, int) else bounds.tolist()
    return [
        {"name": f"x{i}", "min": low, "max": high} | more for i, (low, high) in enumerate(pairs)
    ]


def output(goal: str) -> list[dict[str, str]]:
    return [{"name": "y", "goal": goal}]


def row(suggestion: Suggestion) -> Array:
    """A suggestion as an array of shape (1, d)."""
    return np.array([list(suggestion.parameters.values())], dtype=float)


def as_points(rows: Array) -> list[dict[str, float]]:
    return [{f"x{i}": value for i, value in enumerate(each)} for each in rows.tolist()]


def load(campaign: Campaign, rows: Array, values: Array) -> None:
    pairs = zip(as_points(rows), values.tolist(), strict=True)
    campaign.tell_many({"parameters": point, "outputs": {"y": y}} for point, y in pairs)


def predicted(campaign: Campaign, rows: Array, field: str = "mean") -> Array:
    return np.array(dict(campaign.predict(as_points(rows))["y"])[field])
