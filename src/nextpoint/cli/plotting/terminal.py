"""Drawing with characters: in colour on a terminal, and in shades for a pipe."""

import shutil
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.style import Style
from rich.text import Text

from nextpoint.bridge.words import one_line
from nextpoint.cli.display import console
from nextpoint.cli.plotting.figures import Axis, Curve, Figure, Map

_MARGIN = 11
# Evenly spaced samples of viridis, in which equal steps look equal.
_COLOURS = np.array(
    [
        *([68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140]),
        *([40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37]),
    ]
)
_SHADES = " .:-=+*#%@"


def canvas_size() -> tuple[int, int]:
    """Return the columns and the half rows."""
    columns, lines = shutil.get_terminal_size()
    return max(min(columns - _MARGIN - 2, 100), 20), 2 * max(min(lines - 7, 25), 8)


def draw(figure: Figure) -> None:
    width, height = canvas_size()
    if isinstance(figure, Map):
        rows, key = _map(figure, width, height)
        upward = figure.y
    else:
        rows, key, upward = _curve(figure, width, height // 2)
    labels = {0: upward.values[-1], len(rows) - 1: upward.values[0]}
    lines = [Text(one_line(figure.title), "bold"), Text(one_line(upward.title))]
    for index, row in enumerate(rows):
        label = _tick(labels[index])[: _MARGIN - 1] if index in labels else ""
        lines.append(Text(f"{label:>{_MARGIN - 1}}|") + row)
    first, last = _tick(figure.x.values[0]), _tick(figure.x.values[-1])
    across = one_line(figure.x.title + ", log" * figure.x.is_log)
    lines.append(Text(" " * (_MARGIN - 1) + "+" + "-" * width))
    lines.append(Text(" " * _MARGIN + first + across.center(width - len(first + last)) + last))
    screen = console()
    for line in *lines, key:
        screen.print(line, soft_wrap=True)


def _map(figure: Map, width: int, height: int) -> tuple[list[Text], Text]:
    values = np.array(figure.values, dtype=float)
    low, high = np.nanmin(values), np.nanmax(values)
    shares = np.nan_to_num((values - low) / ((high - low) or 1))
    pixels = shares[np.ix_(_nearest(figure.y, height)[::-1], _nearest(figure.x, width))]
    marks = {
        (_cell(1 - figure.y.share(y), height // 2), _cell(figure.x.share(x), width))
        for x, y in figure.marks
    }
    # So many marks would hide the map.
    marks = marks if len(marks) < width * height / 12 else set()
    in_colour = _has_colour()
    rows = [
        Text.assemble(
            *(
                _pixel(upper, lower, (row, column) in marks, in_colour)
                for column, (upper, lower) in enumerate(pixels[2 * row : 2 * row + 2].T)
            )
        )
        for row in range(height // 2)
    ]
    scale = (_pixel(share, share, False, in_colour) for share in np.linspace(0, 1, 20))
    legend = f"   {'•' if in_colour else 'o'} measured" * bool(marks)
    start = f"{one_line(figure.quantity)}: {_tick(low)} "
    return rows, Text.assemble(start, *scale, f" {_tick(high)}{legend}")


def _curve(figure: Curve, width: int, height: int) -> tuple[list[Text], Text, Axis]:
    marks = [(_cell(figure.x.share(x), width), y) for x, y in figure.marks]
    marks = [(column, y) for column, y in marks if column >= 0]
    heights = [*figure.line, *(y for ends in figure.band for y in ends), *(y for _, y in marks)]
    upward = Axis(figure.quantity, [np.nanmin(heights), np.nanmax(heights)])
    cells = [[(" ", "")] * width for _ in range(height)]

    def row(value: float) -> int:
        return _cell(1 - upward.share(value), height)

    for column, index in enumerate(_nearest(figure.x, width)):
        if figure.band:
            for inside in range(row(figure.band[index][1]), row(figure.band[index][0]) + 1):
                cells[inside][column] = ".", "blue"
        if figure.line and not np.isnan(figure.line[index]):
            cells[row(figure.line[index])][column] = "*", "bold cyan"
    for column, value in marks:
        cells[row(value)][column] = "o", "bold yellow"
    parts = {f"* {figure.line_label}": figure.line, ". 2 std": figure.band, "o measured": marks}
    key = Text("   ".join(label for label, drawn in parts.items() if drawn))
    return [Text.assemble(*each) for each in cells], key, upward


def _nearest(axis: Axis, count: int) -> NDArray[np.intp]:
    """Return the index of the value that each of `count` cells shows."""
    shares = np.array([axis.share(value) for value in axis.values])
    return np.searchsorted((shares[1:] + shares[:-1]) / 2, np.linspace(0, 1, count))


def _cell(share: float, count: int) -> int:
    """Return -1 for what lies outside."""
    return round(share * (count - 1)) if -0.001 <= share <= 1.001 else -1


def _pixel(upper: float, lower: float, is_marked: bool, in_colour: bool) -> tuple[str, Style]:
    middle = (upper + lower) / 2
    if not in_colour:
        return "o" if is_marked else _SHADES[round(middle * (len(_SHADES) - 1))], Style()
    if is_marked:
        return "•", Style(color="black" if middle > 0.6 else "white", bgcolor=_colour(middle))
    return "▀", Style(color=_colour(upper), bgcolor=_colour(lower))


def _colour(share: float) -> Color:
    stops = np.linspace(0, 1, len(_COLOURS))
    red, green, blue = (round(np.interp(share, stops, channel)) for channel in _COLOURS.T)
    return Color.from_rgb(red, green, blue)


def _has_colour() -> bool:
    screen = console()
    is_rich = screen.color_system in ("256", "truecolor") and not screen.no_color
    return is_rich and sys.stdout.encoding.lower().startswith("utf")


def _tick(value: Any) -> str:
    return one_line(value) if isinstance(value, str | int) else f"{value:.4g}"
