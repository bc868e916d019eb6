"""Finding a table's header by the campaign's names, and matching its columns to them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Generic, NamedTuple, TypeVar

from nextpoint.app.campaign import limits
from nextpoint.app.campaign.definition import RECORD_COLUMNS, Definition
from nextpoint.app.campaign.errors import Invalid, quoted, unknown
from nextpoint.app.campaign.parameters import Categorical, require_distinct
from nextpoint.app.formats import units
from nextpoint.app.formats.cells import folded, tidied, unguarded
from nextpoint.app.formats.numbers import has_numeral, is_numeral
from nextpoint.app.formats.options import Columns
from nextpoint.app.formats.rows import Row, listed

T = TypeVar("T")

_CELLS_SEARCHED = 200_000
_POSITION = re.compile(r"#([1-9][0-9]{0,5})")
_WITH_UNIT = re.compile(r"(.+?) ?(\([^()]*\)|\[[^\[\]]*\])")
_COMMENT_MARK = re.compile(r"\s*(#+|%+|!|//)\s*")
_DIGIT = re.compile(r"\d")


class Column(NamedTuple):
    """`name` is the campaign's, or None for metadata. `unit` is one that its title added."""

    title: str
    name: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Header(Generic[T]):
    """`is_data` says that the columns were picked by position, and the row is the first of data.

    Attributes:
        way: How the line was split into cells.
    """

    row: Row
    columns: list[Column]
    way: T
    is_data: bool


class NoHeader(Invalid):
    pass


class _Miss(NamedTuple):
    """A row that lacks some of the names, for an error to show."""

    row: Row
    columns: list[Column]

    @property
    def rank(self) -> tuple[int, bool]:
        is_words = len(self.columns) > 1 and not any(map(has_numeral, self.row.cells))
        return sum(column.name is not None for column in self.columns), is_words

    def is_nearer_than(self, other: "_Miss") -> bool:
        if not other.columns or self.rank != other.rank:
            return self.rank >= other.rank
        # Titles come before the header, and units straight after it.
        is_units = self.row.line == other.row.line + 1 and len(self.columns) <= len(other.columns)
        return self.rank[1] and self.row.line > other.row.line and not is_units


class Names:
    """What a campaign's columns can be called, given the user's mapping."""

    def __init__(self, definition: Definition, mapping: Columns | None) -> None:
        self.definition = definition
        outputs = definition.outputs
        self.units = (
            {each.name: each.unit for each in (*definition.parameters, *outputs)}
            | {f"{each.name}.std": each.unit for each in outputs}
            | dict.fromkeys(RECORD_COLUMNS)
            | {"_seconds": "s"}
        )
        labels = [each.name for each in definition.parameters if isinstance(each, Categorical)]
        self.numeric = self.units.keys() - {*labels, *RECORD_COLUMNS}
        self.mapping = mapping or {}
        for name in self.mapping.values():
            if name is not None and name not in self.units:
                raise Invalid("columns: " + unknown("name", name, self.units))
        require_distinct("name", filter(None, self.mapping.values()))
        self._by_position = {
            int(position[1]) - 1: name
            for title, name in self.mapping.items()
            if (position := _POSITION.fullmatch(title))
        }
        self._by_title = {k: v for k, v in self.mapping.items() if not _POSITION.fullmatch(k)}
        self._needs_no_header = not (self._by_title or self._lacking(self._by_position.values()))
        self._by_key = defaultdict(list)
        for name in self.units:
            self._by_key[_key(name)].append(name)

    def find_header(self, candidates: Iterable[tuple[Row, T]]) -> Header[T]:
        """Choose among the first rows, each of which may come split in several ways."""
        found: Header[T] | None = None
        nearest = _Miss(Row(0, []), [])
        data_line, cells_left = None, _CELLS_SEARCHED
        for row, way in candidates:
            if (cells_left := cells_left - len(row.cells)) < 0 or row.line > (
                data_line or math.inf
            ):
                break
            if len(row.cells) > limits.TABLE_COLUMNS or not "".join(row.cells).strip():
                continue
            if self._needs_no_header:
                if columns := self._picked(row):
                    return Header(row, columns, way, is_data=True)
                continue
            columns = self.match(row.cells)
            if not self._lacking(column.name for column in columns):
                # A title or a comment may hold the names too. The header is nearer to the data.
                if not found or (_is_remark(found) and found.row.line < row.line):
                    found, data_line = Header(row, columns, way, is_data=False), None
            elif found and found.row.line < row.line and not row.is_comment:
                data_line = row.line if _DIGIT.search("".join(row.cells)) else None
            elif (miss := _Miss(row, columns)).is_nearer_than(nearest):
                nearest = miss
        if found is None:
            raise NoHeader(self._explain(*nearest))
        require_distinct("column", [column.name for column in found.columns if column.name])
        self._check_mapping([column.title for column in found.columns])
        return found

    def match(self, cells: list[str]) -> list[Column]:
        titles = [unguarded(cell) for cell in _uncommented(cells, self.units)]
        while titles and not titles[-1].strip():
            titles.pop()
        columns = {i: Column(titles[i], n) for i, n in self._by_position.items() if i < len(titles)}
        filled = [(index, title) for index, title in enumerate(titles) if title]
        # Each way of matching leaves only what is still free to the looser ones after it.
        for way in self._mapped, self._loosely_mapped, self._exact, self._loose, self._with_unit:
            taken = {column.name for column in columns.values()} - {None}
            for index, title in filled:
                if index not in columns and (column := way(title)) and column.name not in taken:
                    columns[index] = column
        return [columns.get(i) or Column(title.strip()) for i, title in enumerate(titles)]

    def _mapped(self, title: str) -> Column | None:
        return Column(title, self._by_title[title]) if title in self._by_title else None

    def _loosely_mapped(self, title: str) -> Column | None:
        names = [name for key, name in self._by_title.items() if key.strip() == title.strip()]
        return Column(title.strip(), names[0]) if names else None

    def _exact(self, title: str) -> Column | None:
        name = title if title in self.units else title.strip()
        return Column(name, name) if name in self.units else None

    def _loose(self, title: str) -> Column | None:
        if len(title) > 2 * limits.NAME_LENGTH:
            return None
        names = self._by_key.get(_key(title), ())
        return Column(title.strip(), names[0]) if len(names) == 1 else None

    def _with_unit(self, title: str) -> Column | None:
        text = tidied(title[: 2 * limits.NAME_LENGTH])
        if parts := _WITH_UNIT.fullmatch(text):
            column = self._exact(parts[1]) or self._loose(parts[1])
            return column and Column(title.strip(), column.name, units.bare(parts[2]))
        # Only the campaign's own unit tells "p/kPa" from the ratio "p/p0".
        stem, _, unit = text.partition("/")
        column = self._exact(stem) or self._loose(stem) if unit else None
        if column and column.name and units.are_same(self.units[column.name] or "", unit):
            return Column(title.strip(), column.name)
        return None

    def _picked(self, row: Row) -> list[Column] | None:
        """Return the columns, if the row has a number wherever the positions need one."""
        for index, name in self._by_position.items():
            is_needed = name in self.numeric and name in self.definition.controls.by_name
            if index >= len(row.cells) or (is_needed and not is_numeral(row.cells[index])):
                return None
        if row.is_comment or not any(is_numeral(row.cells[i]) for i in self._by_position):
            return None
        return [Column(f"#{i + 1}", self._by_position.get(i)) for i in range(len(row.cells))]

    def _lacking(self, names: Iterable[str | None]) -> list[str]:
        present, definition = set(names), self.definition
        present |= {clock.name for clock in definition.clocks}  # The server reads it.
        lacking = [name for name in definition.axes.by_name if name not in present]
        if present.isdisjoint([*definition.output_names, "_failed", "_excluded"]):
            lacking.append(definition.output_names[0])
        return lacking

    def _check_mapping(self, titles: list[str]) -> None:
        for title in self._by_title:
            if title.strip() not in map(str.strip, titles):
                raise Invalid("columns: " + unknown("column", title, titles))
        if (last := max(self._by_position, default=0)) >= len(titles):
            raise Invalid(f"columns: there is no column #{last + 1}; the last is #{len(titles)}")

    def _explain(self, row: Row, columns: list[Column]) -> str:
        if self._needs_no_header:
            return "no line has numbers in the columns that were picked"
        lacking = self._lacking(column.name for column in columns)
        message = f"the table has no column {listed(map(quoted, lacking))}"
        if not columns:
            return message + ": it is empty"
        free = [column.title for column in columns if column.name is None and column.title]
        alike = get_close_matches(lacking[0], [title[:200] for title in free], n=1)
        example = quoted({alike[0] if alike else "ITS TITLE": lacking[0]})
        return (
            f"{message}: line {row.line} is most like a header, and holds "
            f"{listed((quoted(column.title) for column in columns), 30)}. "
            f"Rename the columns, or match them with columns={example}"
        )


def unique_titles(columns: list[Column]) -> Iterator[str]:
    """Metadata needs a name of its own for each column."""
    seen = set()
    for index, column in enumerate(columns):
        is_own = column.title and column.title not in seen
        yield column.title if is_own else f"{column.title} #{index + 1}".lstrip()
        seen.add(column.title)


def _key(name: str) -> str:
    """The same for "Flow rate" and "flow_rate", but not for "time" and "_time"."""
    return re.sub(r"(?<=[^\W_])[ _.-]+(?=[^\W_])|(?<=\S) (?=[(\[])", "", folded(name))


def _uncommented(cells: list[str], names: Iterable[str]) -> list[str]:
    mark = None if cells[0] in names else _COMMENT_MARK.match(cells[0])
    return [cells[0][mark.end() :], *cells[1:]] if mark else cells


def _is_remark(header: Header[T]) -> bool:
    return header.row.is_comment or any(column.name is None for column in header.columns)
