"""Pairs of objectives, both to be minimised, scored by the hypervolume of what was measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.problems import Array, Group
from benchmarks.problems.functions import _branin, _cube
from benchmarks.problems.tables import _read

Pair = tuple[float, float]


def hypervolume(outputs: Array, reference: Pair) -> float:
    """The exact area below the reference that outputs of shape (n, 2) dominate."""
    inside = outputs[np.all(outputs < reference, axis=1)]
    first, second = inside[inside[:, 0].argsort()].T
    widths = np.diff(first, append=reference[0])
    return float(widths @ (reference[1] - np.minimum.accumulate(second)))


@dataclass(frozen=True)
class FrontProblem:
    """Objectives on a box of shape (d, 2): `measure` takes (n, d) to (n, 2), without noise."""

    name: str
    group: Group
    bounds: Array
    measure: Callable[[Array], Array]
    reference: Pair
    best_hypervolume: float
    budget: int

    @property
    def dimensions(self) -> int:
        return len(self.bounds)

    def share(self, points: Array) -> float:
        """The hypervolume of these points as a share of the true front's."""
        return hypervolume(self.measure(points), self.reference) / self.best_hypervolume


@dataclass(frozen=True)
class FrontTable:
    """Distinct settings (categories as text) and their two objectives, of shape (rows, 2)."""

    name: str
    group: Group
    parameters: tuple[str, ...]
    rows: list[dict[str, float | str]]
    outputs: Array
    budget: int

    @property
    def reference(self) -> Pair:
        """The worst value of each objective in the table."""
        return tuple(self.outputs.max(axis=0).tolist())

    def share(self, picks: Sequence[int]) -> float:
        """The hypervolume of the picked indices as a share of the whole table's."""
        picked = hypervolume(self.outputs[list(picks)], self.reference)
        return picked / hypervolume(self.outputs, self.reference)


def front_problems() -> list[FrontProblem]:
    """Those of Zitzler et al. (2000), Belakaria et al. (2019) and Deb et al. (2002).

    The best hypervolumes of ZDT3 and Branin-Currin come from dense samples of their fronts.
    """
    rows: list[tuple[str, Group, Array, Callable[[Array], Array], Pair, float, int]] = [
        ("zdt1_5d", "target", _cube(5), _zdt1, (1.1, 1.1), 0.21 + 2 / 3, 30),
        ("zdt3_4d", "target", _cube(4), _zdt3, (1.1, 1.1), 1.33176, 35),
        ("branin_currin", "target", _cube(2), _branin_currin, (18, 6), 59.407, 30),
        ("dtlz2_4d", "held-out", _cube(4), _dtlz2, (1.1, 1.1), 1.21 - np.pi / 4, 30),
    ]
    return [FrontProblem(*row) for row in rows]


def front_tables(data: Path | None) -> list[FrontTable]:
    """An arylation's negated yield against its cost, or nothing without a data folder."""
    if data is None:
        return []
    path = data / "tables/arylation_yield_cost.csv"
    yields = _read(path, "target", "yield", ignore=("new_index", "cost"))
    costs = _read(path, "target", "cost", ignore=("new_index", "yield"))
    outputs = np.column_stack([-yields.values, costs.values])
    return [FrontTable("arylation_front", "target", yields.parameters, yields.rows, outputs, 30)]


def currin(points: Array) -> Array:
    """Currin's exponential function on the unit square."""
    x, y = points.T
    decay = 1 - np.exp(-0.5 / np.maximum(y, 1e-12))
    return decay * np.polyval((2300, 1900, 2092, 60), x) / np.polyval((100, 500, 4, 20), x)


def _zdt1(points: Array) -> Array:
    first, distance = points[:, 0], 1 + 9 * points[:, 1:].mean(axis=1)
    return np.column_stack([first, distance - np.sqrt(first * distance)])


def _zdt3(points: Array) -> Array:
    """A front in five separate pieces."""
    first, second = _zdt1(points).T
    return np.column_stack([first, second - first * np.sin(10 * np.pi * first)])


def _branin_currin(points: Array) -> Array:
    return np.column_stack([_branin(15 * points - (5, 0)), currin(points)])


def _dtlz2(points: Array) -> Array:
    """A concave front, moved away from the centre of the box."""
    radius = 1 + np.sum((points[:, 1:] - (0.3, 0.65, 0.4)) ** 2, axis=1)
    angle = np.pi / 2 * points[:, 0]
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
