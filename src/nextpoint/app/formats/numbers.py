"""Numbers as people write them, with either decimal mark, and never by a guess."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from nextpoint.app.formats.cells import tidied

_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
_EXPONENT = r"(?:[eEdD][+-]?[0-9]+)?"
_LEADING = r"[+-]?[1-9][0-9]{0,2}"

_PLAIN = re.compile(
    rf"[+-]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+){_EXPONENT}|(?i:nan|inf|infinity))"
)
# Its one mark may be a decimal mark, or stand between thousands.
_TWO_WAYS = re.compile(rf"{_LEADING}([.,])[0-9]{{3}}")
_GROUPED = re.compile(rf"{_LEADING}([., '’])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:(?!\1)([.,])[0-9]+)?")
_WITHIN_TEXT = re.compile(r"(?<![\w^/-])-?\d(?!/|0\^)")
# Nearly every cell is like this, and needs no more than `float`.
_is_certain = re.compile(
    r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}\Z)[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
).fullmatch
_AS_PYTHON = str.maketrans("dD,", "ee.")
_MINUSES = str.maketrans("−–", "--")


class Stored(str):
    """The text of a number that a file holds as a number, which has only one reading."""


def has_numeral(text: str) -> bool:
    """Say whether text holds a number, other than in a name or a unit such as I0 or 1/cm."""
    return bool(_WITHIN_TEXT.search(text))


def is_numeral(cell: str) -> bool:
    text = tidied(cell).translate(_MINUSES)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


class Evidence:
    """What some cells show of the marks that they use. They are searched only when need be."""

    def __init__(self, cells: Callable[[], Iterable[str]]) -> None:
        self._cells = cells

    @cached_property
    def decimal(self) -> set[str]:
        """The marks that some number can only have as its decimal mark."""
        pattern = r"^[ \t]*(?!{0}{1}[0-9]{{3}}[ \t]*$)[+-]?[0-9 ]*{1}[0-9]+{2}[ \t]*$"
        plain = {m for m in ".," if self._has(pattern.format(_LEADING, re.escape(m), _EXPONENT), m)}
        return plain | {_OTHER[mark] for mark in self.thousands}

    @cached_property
    def thousands(self) -> set[str]:
        """The marks that some number has before the other one."""
        return {m for m in ".," if self._has(rf"[0-9][{m}][0-9]{{3}}[{_OTHER[m]}][0-9]", m)}

    @property
    def leaves_points_open(self) -> bool:
        """Whether there are points, each of which could also be a mark of thousands."""
        return not self.decimal and "." in self._text

    @cached_property
    def _text(self) -> str:
        return "\n".join(cell for cell in self._cells() if type(cell) is str and len(cell) < 100)

    def _has(self, pattern: str, mark: str) -> bool:
        return mark in self._text and bool(re.search(pattern, self._text, re.MULTILINE))


def number_reader(
    column: Evidence, unit: str, table: Evidence, decimal: str | None, *, expects_commas: bool
) -> Callable[[str], float]:
    """Return a reader of one column's cells. It raises a ValueError that ends a sentence.

    Args:
        unit: It may follow the number.
        decimal: "point" or "comma", if the user has said which.
        expects_commas: Whether the separator is the one that goes with decimal commas.
    """

    @cache
    def is_decimal(mark: str) -> bool | None:
        """Say whether a mark is the decimal one or for thousands. None if nothing shows which."""
        if decimal:
            return mark == _MARKS[decimal]
        for evidence in column, table:
            if evidence.decimal == {mark}:
                return True
            if mark in table.thousands - evidence.decimal:
                return False
            if evidence.decimal:
                return None
        return True if mark == "." and not expects_commas else None

    def read(cell: str) -> float:
        if _is_certain(cell):
            return float(cell)
        text = cell.strip() if cell.isascii() else tidied(cell).translate(_MINUSES)
        if unit and not _PLAIN.fullmatch(text):
            text = text.removesuffix(tidied(unit)).rstrip()
        if (two_ways := _TWO_WAYS.fullmatch(text)) and not isinstance(cell, Stored):
            mark = two_ways[1]
            if (is_small := is_decimal(mark)) is None:
                raise ValueError(
                    f"could be {text.replace(mark, '.')} or {text.replace(mark, '')}; say which is "
                    "the decimal mark, with decimal=point or decimal=comma"
                )
            return float(text.replace(mark, "." if is_small else ""))
        if _PLAIN.fullmatch(text):
            return float(text.translate(_AS_PYTHON))
        if not (grouped := _GROUPED.fullmatch(text)):
            raise ValueError("should be a number, such as 1.5 or 2e-3")
        mark = grouped[1]
        if mark in _OTHER and not grouped[2] and is_decimal(mark) is not False:
            raise ValueError(
                "should be a number with at most one decimal mark. A spreadsheet may have taken "
                "that for a mark of thousands, and lost its place; use the original file"
            )
        return float(text.replace(mark, "").replace(",", "."))

    return read
