"""Writing results into the pages of figures."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def geometric_mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def publish(section: str, text: str) -> None:
    """Print a section, and put it between its marks in the page that has them."""
    print(f"\n{text}\n", flush=True)
    marks = re.compile(f"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    (page,) = (page for page in DOCS.rglob("*.md") if marks.search(page.read_text()))
    page.write_text(marks.sub(lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text()))


def save(figure: Figure, name: str) -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / f"{name}.png", dpi=90)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
