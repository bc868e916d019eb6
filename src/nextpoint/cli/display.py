"""Tables and progress bars. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nextpoint.bridge.words import one_line
from nextpoint.cli.text import shown

_COLOURS = {"running": "green", "paused": "yellow", "waiting": "yellow", "finished": "blue"}


def console() -> Console:
    """Lines are not wrapped for a pipe, so that grep finds them whole."""
    width = None if sys.stdout.isatty() else 100_000
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows, without the columns that are empty."""
    cells = list(rows)
    filled = [i for i in range(len(heads)) if any(row[i] not in (None, "") for row in cells)]
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for index in filled:
        is_numeric = all(isinstance(row[index], int | float | None) for row in cells)
        head = Text(one_line(heads[index]))
        grid.add_column(head, justify="right" if is_numeric else "left", overflow="fold")
    for row in cells:
        grid.add_row(*(_cell(heads[index], row[index]) for index in filled))
    console().print(grid)


@contextmanager
def progress_bar() -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """On a terminal, keep a bar below the printed lines. Call it with a campaign's info."""
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=3600,
        refresh_per_second=4,
    )
    task = None

    def show(info: Mapping[str, Any]) -> None:
        nonlocal task
        label, done = f"{info['name']}: {info['status']}", info["measurements"]
        total = info["stop"].get("measurements")
        task = bar.add_task(label, total=total, completed=done) if task is None else task
        bar.update(task, description=label, total=total, completed=done)

    with bar if sys.stderr.isatty() else nullcontext():
        yield show


@contextmanager
def share_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On a terminal, show a bar. Call it with the share that is done."""
    bar = progress.Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(label, total=1.0)
    with bar if sys.stderr.isatty() else nullcontext():
        yield lambda share: bar.update(task, completed=share)


def spinner(label: str) -> AbstractContextManager[object]:
    status = Console(stderr=True).status(Text(one_line(label)))
    return status if sys.stderr.isatty() else nullcontext()


def _cell(head: str, value: Any) -> Text:
    text = one_line(shown(value))
    return Text(text, _COLOURS.get(text, "") if head == "status" else "")
