"""A table's rows of text, whatever kind of file they came from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nextpoint.app.campaign.errors import quoted

# How far down a file its header is looked for.
HEADER_LINES = 2000
HEADER_CHARACTERS = 2**18


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].lstrip().startswith("#")


def cell_place(line: int, index: int, title: str) -> str:
    return f"line {line}, column {index + 1} {quoted(title)}"


def listed(items: Iterable[object], most: int = 10) -> str:
    shown: Sequence[str] = [str(item) for item in items]
    return ", ".join(shown[:most]) + f" and {len(shown) - most} more" * (len(shown) > most)
