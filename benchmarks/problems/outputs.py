"""Problems with several outputs, a range or a shape: each a definition, data, and held-out data."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.problems import Array

HELD_OUT = 300


class Case(NamedTuple):
    """Rows hold the parameters' values. `truth` covers the first outputs, which are scored."""

    parameters: list[dict[str, Any]]
    outputs: list[dict[str, Any]]
    model: dict[str, Any]
    rows: Array
    values: Array
    held_rows: Array
    truth: Array


def unit_box(dimensions: int) -> list[dict[str, Any]]:
    return [{"name": f"x{i}", "min": 0, "max": 1} for i in range(dimensions)]


def named(count: int) -> list[str]:
    return [f"y{i}" for i in range(count)]


def wave(rows: Array) -> Array:
    return np.sin(7 * rows[:, 0]) * np.cos(5 * rows[:, 1]) + rows[:, 0]


def wave_slopes(rows: Array) -> Array:
    a, b = 7 * rows[:, 0], 5 * rows[:, 1]
    return np.column_stack([7 * np.cos(a) * np.cos(b) + 1, -5 * np.sin(a) * np.sin(b)])


def dear(rows: Array) -> Array:
    """Mostly the wave, upside down."""
    return 0.5 * rows[:, 1] ** 2 - 2 * wave(rows)


SLOPED: list[dict[str, Any]] = [
    {"name": "y0"},
    *(
        {"name": f"y{i + 1}", "goal": "none", "derivative": {"of": "y0", "by": f"x{i}"}}
        for i in (0, 1)
    ),
]


def shaped(
    function: Callable[[Array], Array],
    size: tuple[int, int],
    noise: float,
    fields: dict[str, Any],
    rng: np.random.Generator,
) -> Case:
    rows, held = rng.uniform(size=size), rng.uniform(size=(HELD_OUT, size[1]))
    values = function(rows) + noise * rng.normal(size=len(rows))
    outputs = [{"name": "y0"} | fields]
    return Case(
        unit_box(size[1]), outputs, {}, rows, values[:, None], held, function(held)[:, None]
    )


def scarce(function: Callable[[Array], Array], rng: np.random.Generator) -> Case:
    """12 values of a function, beside 80 of the wave."""
    rows, held = rng.uniform(size=(80, 2)), rng.uniform(size=(HELD_OUT, 2))
    values = np.column_stack([function(rows), wave(rows)]) + 0.02 * rng.normal(size=(80, 2))
    values[12:, 0] = np.nan
    return _grouped("correlated", unit_box(2), rows, values, held, function(held)[:, None])


def gradients(rng: np.random.Generator) -> Case:
    rows, held = rng.uniform(size=(15, 2)), rng.uniform(size=(HELD_OUT, 2))
    noise = rng.normal(size=(15, 3)) * [0.01, 0.05, 0.05]
    values = np.column_stack([wave(rows), wave_slopes(rows)]) + noise
    return Case(unit_box(2), SLOPED, {}, rows, values, held, wave(held)[:, None])


def phases(rng: np.random.Generator) -> Callable[[Array], Array]:
    """Eight fractions over two axes and time, each exactly zero over much of the space."""
    centres, rates = rng.uniform(size=(8, 2)), rng.normal(size=8)

    def fractions(rows: Array) -> Array:
        logs = rows[:, 2:] * rates - np.square(rows[:, None, :2] - centres).sum(axis=2) / 0.2
        weights = np.maximum(np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True) - 0.03, 0)
        return weights / weights.sum(axis=1, keepdims=True)

    return fractions


def copolymer(size: int, rng: np.random.Generator) -> Case:
    """Readings have a noise of 0.02 and two decimals, and one in twenty is missing."""
    fractions, rows, held = (
        phases(rng),
        rng.uniform(size=(size, 3)),
        rng.uniform(size=(HELD_OUT, 3)),
    )
    values = fractions(rows)
    values = np.maximum(values + 0.02 * rng.normal(size=values.shape) * (values > 0), 0).round(2)
    values[rng.uniform(size=values.shape) < 0.05] = np.nan
    case = _grouped("sum_to_one", unit_box(3), rows, values, held, fractions(held))
    return case._replace(model=case.model | {"isotropic": [["x0", "x1"]]})


def stxm(folder: Path, own_values: int, rng: np.random.Generator) -> Case:
    """Images at three energies on the iron edge, at 150 pixels. The first has only some of them."""
    stack = np.load(folder / "maps" / "als_stxm_fe.npz")
    channels = np.searchsorted(stack["energy"], [709.5, 708.0, 722.5])
    images = stack["spectra"][:, :, channels].reshape(-1, 3).astype(float)
    pixels = np.indices((125, 125)).reshape(2, -1).T / 124
    taken, held = _split(len(pixels), 150, rng)
    values = images[taken]
    values[own_values:, 0] = np.nan
    return _grouped(
        "correlated", unit_box(2), pixels[taken], values, pixels[held], images[held, :1]
    )


def diffraction_shares(folder: Path, rng: np.random.Generator) -> Case:
    """The share of each diffraction pattern's intensity in each of eight windows of angle."""
    wafer = np.load(folder / "maps" / "fegapd_xrd.npz")
    sums = np.column_stack(
        [part.sum(axis=1) for part in np.array_split(wafer["spectra"].astype(float), 8, 1)]
    )
    shares, rows = sums / sums.sum(axis=1, keepdims=True), wafer["composition"][:, 1:].astype(float)
    rows = (rows - rows.min(axis=0)) / np.ptp(rows, axis=0)
    taken, held = _split(len(rows), 60, rng)
    return _grouped("sum_to_one", unit_box(2), rows[taken], shares[taken], rows[held], shares[held])


def yields(folder: Path, rng: np.random.Generator) -> Case:
    with (folder / "tables" / "arylation_yield_cost.csv").open() as file:
        records = list(csv.DictReader(file))
    kinds, numbers = ["base", "ligand", "solvent"], ["concentration", "temperature"]
    rows = np.array(
        [[r[k] for k in kinds] + [float(r[k]) for k in numbers] for r in records], object
    )
    values = np.array([[float(record["yield"])] for record in records])
    parameters: list[dict[str, Any]] = [
        {"name": f"x{i}", "type": "categorical", "values": sorted(set(rows[:, i]))}
        for i in range(3)
    ]
    parameters += [
        {"name": f"x{i}", "min": min(rows[:, i]), "max": max(rows[:, i])} for i in (3, 4)
    ]
    taken, held = _split(len(rows), 150, rng)
    outputs = [{"name": "y0", "range": [0, 100]}]
    return Case(parameters, outputs, {}, rows[taken], values[taken], rows[held], values[held])


def isotherm(folder: Path, rng: np.random.Generator) -> Case:
    """15 readings of the adsorption branch, over the relative pressure on a log scale."""
    path = folder / "formats" / "belsorp_title_rows.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=26, max_rows=293, encoding="latin-1")
    rows, values = table[:, 5:6], table[:, 6:7]
    parameters = [{"name": "x0", "min": rows.min().item(), "max": 1, "scale": "log"}]
    taken, held = _split(len(rows), 15, rng)
    outputs = [{"name": "y0", "increasing": ["x0"], "range": [0, None]}]
    return Case(parameters, outputs, {}, rows[taken], values[taken], rows[held], values[held])


def _split(count: int, size: int, rng: np.random.Generator) -> list[Any]:
    return np.split(rng.permutation(count)[: size + HELD_OUT], [size])


def _grouped(field: str, parameters: list[dict[str, Any]], *arrays: Array) -> Case:
    names = named(arrays[1].shape[1])
    model = {field: [names] if field == "correlated" else names}
    return Case(parameters, [{"name": name} for name in names], model, *arrays)
