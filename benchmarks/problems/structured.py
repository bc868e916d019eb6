"""Data with a structure that a definition can declare, to be predicted where it is held out."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import driving
from benchmarks.problems import Array, Field, peak
from benchmarks.problems.maps import map_problems

HELD_OUT = 1000


class Split(NamedTuple):
    """Rows to learn from, and rows to be scored on. `truth` is what the RMSE is taken against."""

    points: Array
    values: Array
    tested: Array
    measured: Array
    truth: Array


@dataclass(frozen=True)
class Case:
    """`model` is what is declared, and `fields` what the parameters gain with it."""

    family: str
    data: str
    parameters: list[dict[str, Any]]
    splits: list[Split]
    model: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)


def synthetic_cases() -> Iterator[Case]:
    square, plane, mixed = np.array([[-2.0, 2.0]] * 2), ["x0", "x1"], ["x0", "x1", "x2"]
    rotation = {"rotation": 6, "parameters": plane}
    yield _drawn("Six-fold rotation", _snowflake, square, 100, {"symmetry": [rotation]})
    yield _drawn(
        "With a mirror", _snowflake, square, 100, {"symmetry": [rotation, {"mirror": "x1"}]}
    )
    yield _drawn("Permutation", _three_bodies, 3, 60, {"symmetry": [{"permutation": mixed}]})
    yield _drawn("`isotropic`", _blob, 6, 40, {"isotropic": [[f"x{i}" for i in range(6)]]})
    turns, periods = np.array([[0.0, 360.0]] * 2), {name: {"period": 360} for name in plane}
    yield _drawn("`period`", _torsion, turns, 40, {}, periods)
    globe, sphere = np.array([[0.0, 180], [0, 360]]), {"polar": "x0", "azimuth": "x1"}
    yield _drawn("`spheres`", _poles, globe, 80, {"spheres": [sphere]}, {"x1": {"period": 360}})
    yield _drawn("`matern`, ν = 4", _two_scales, 2, 150, {"kernel": {"type": "matern", "nu": 4}})
    yield _drawn("`rational_quadratic`", _two_scales, 2, 150, {"kernel": "rational_quadratic"})
    yield _drawn("`rotated`", _stripes, 2, 60, {"kernel": "rotated"})
    yield _drawn("`periodic`", _pulses, 1, 80, {"kernel": "periodic"})
    each_alone = [{"type": "auto", "parameters": [f"x{i}"]} for i in range(5)]
    yield _drawn("`sum`", _additive, 5, 80, {"kernel": {"sum": each_alone}})
    waves = [{"type": "periodic", "parameters": ["x0"]}, {"type": "auto", "parameters": ["x1"]}]
    yield _drawn("`product`", _modulated, 2, 100, {"kernel": {"product": waves}})
    yield _drawn("`varying_amplitude`", _packet, 2, 200, {"kernel": "varying_amplitude"})
    yield _drawn("`varying_length`", _chirp, 2, 200, {"kernel": "varying_length"})
    yield _drawn("`deep`", _front, 2, 150, {"kernel": "deep"})
    yield _drawn("Linear mean", _tilted, 4, 30, {"mean": "linear"})
    decay = {"formula": "a * exp(-x0 / tau)", "coefficients": {"a": 1, "tau": 0.5}}
    yield _drawn("Formula mean", _relaxation, 2, 15, {"mean": decay})


def real_cases(data: Path) -> Iterator[Case]:
    for name, count in ("p3ht", 5), ("perovskite", 3):
        table = np.loadtxt(data / f"tables/{name}.csv", delimiter=",", skiprows=1, encoding="utf-8")
        shares = table[:, :count] / table[:, :count].sum(axis=1, keepdims=True)
        yield _mixture(name, shares, table[:, -1])
    with np.load(data / "maps/fegapd_xrd.npz") as spread:
        yield _mixture("fegapd", spread["composition"], spread["magnetisation"])
    with (data / "tables/arylation_yield_cost.csv").open() as file:
        rows = list(csv.DictReader(file))
    names = ["base", "ligand", "solvent", "concentration", "temperature"]
    points = np.array(
        [[row[n] if i < 3 else float(row[n]) for i, n in enumerate(names)] for row in rows],
        dtype=object,
    )
    parameters = [
        {
            "name": f"x{i}",
            "type": "categorical" if i < 3 else "discrete",
            "values": sorted(set(each)),
        }
        for i, each in enumerate(points.T)
    ]
    yields = np.array([float(row["yield"]) for row in rows])
    orders = [np.random.default_rng(seed).permutation(len(rows)) for seed in range(3)]
    splits = [_split(points, yields, order[:150], order[150:]) for order in orders]
    yield Case("`embedded`", "arylation, 150", parameters, splits, {"embedded": ["x0", "x1", "x2"]})


def uneven_cases(data: Path) -> Iterator[Case]:
    """Real data that is calm in one place and lively in another."""
    crash = np.loadtxt(data / "regression/mcycle.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    yield Case(
        "", "mcycle", driving.box(np.array([[0.0, 60.0]])), _folds(crash[:, :1], crash[:, 1])
    )
    for problem in (each for each in map_problems(data) if each.pixels):
        yield Case("", problem.name, driving.box(2), _draws(problem.truth, _cube(2), 400, 0.0, 2))


def co2_case(data: Path) -> Case:
    """The last ten years, and the two decades before, each from all that came before it."""
    path = data / "regression/co2_mauna_loa_monthly.csv"
    record = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2))
    ends = len(record) - 120 * np.arange(1, 4)
    splits = [_split(record[:, :1], record[:, 1], slice(n), slice(n, n + 120)) for n in ends]
    return Case("", "co2", driving.box(np.array([[1958.0, 2027.0]])), splits)


def _drawn(
    family: str,
    truth: Callable[[Array], Array],
    bounds: Array | int,
    size: int,
    model: dict[str, Any],
    fields: dict[str, dict[str, Any]] | None = None,
) -> Case:
    ends = _cube(bounds) if isinstance(bounds, int) else bounds
    name = f"{truth.__name__.replace('_', ' ').strip()} {len(ends)}-D, {size}"
    return Case(
        family, name, driving.box(ends), _draws(truth, ends, size, 0.02, 3), model, fields or {}
    )


def _cube(dimensions: int) -> Array:
    return np.array([[0.0, 1.0]] * dimensions)


def _draws(truth: Field, bounds: Array, size: int, noise: float, seeds: int) -> list[Split]:
    """`noise` is a share of the function's standard deviation."""
    splits = []
    for rng in map(np.random.default_rng, range(100, 100 + seeds)):
        points = rng.uniform(*bounds.T, (size + HELD_OUT, len(bounds)))
        exact = truth(points)
        values = exact + noise * exact.std() * rng.standard_normal(len(exact))
        splits.append(
            _split(points, values, slice(size), slice(size, None))._replace(truth=exact[size:])
        )
    return splits


def _split(points: Array, values: Array, taught: Any, tested: Any) -> Split:
    return Split(points[taught], values[taught], points[tested], values[tested], values[tested])


def _folds(points: Array, values: Array) -> list[Split]:
    """Five folds, each with all the replicates of its points."""
    distinct, which = np.unique(points.round(3), axis=0, return_inverse=True)
    folds = (np.random.default_rng(100).permutation(len(distinct)) % 5)[which]
    return [_split(points, values, folds != k, folds == k) for k in range(5)]


def _mixture(name: str, shares: Array, values: Array) -> Case:
    parameters = driving.box(shares.shape[1])
    model = {"simplices": [[each["name"] for each in parameters]]}
    return Case("`simplices`", f"{name}, 5 folds", parameters, _folds(shares, values), model)


def _snowflake(points: Array) -> Array:
    z = points @ [1, 1j]
    spots = 1.3 * np.exp(2j * np.pi * np.arange(6) / 6)
    return np.cos(3 * np.abs(z)) + 2 * np.exp(-6 * np.abs(z[:, None] - spots) ** 2).sum(axis=1)


def _three_bodies(points: Array) -> Array:
    gaps = points - np.roll(points, 1, axis=1)
    return np.exp(-12 * gaps**2).sum(axis=1) + np.sin(4 * points).sum(axis=1)


def _blob(points: Array) -> Array:
    return peak(points, 0.45, 0.5)


def _torsion(points: Array) -> Array:
    phi, psi = np.radians(points).T
    return np.exp(np.cos(phi - 1)) * np.sin(psi) + 0.6 * np.cos(2 * psi + phi)


def _poles(points: Array) -> Array:
    polar, azimuth = np.radians(points).T
    x, y, z = np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)
    return np.exp(3 * (0.6 * x + 0.8 * z) ** 2) + 6 * x * y + 3 * np.sin(3 * y)


def _two_scales(points: Array) -> Array:
    x, y = points.T
    return (
        np.sin(3 * x + y) + 0.3 * np.sin(9 * y + 5 * x * x) + 0.08 * np.sin(22 * x) * np.cos(19 * y)
    )


def _stripes(points: Array) -> Array:
    x, y = points.T
    return np.sin(18 * (x + 0.8 * y)) * (1 + 0.4 * (x - y))


def _pulses(points: Array) -> Array:
    return np.exp(2 * np.cos(2 * np.pi * points[:, 0] / 0.087))


def _additive(points: Array) -> Array:
    return np.sin(points * [4, 6, 8, 10, 12] + np.arange(5)).sum(axis=1)


def _modulated(points: Array) -> Array:
    return _pulses(0.5 * points) * (1.5 + np.sin(5 * points[:, 1]))


def _packet(points: Array) -> Array:
    x, y = points.T
    return peak(points, (0.3, 0.35), 0.13) * np.sin(22 * x + 9 * y) + 0.3 * x * y


def _chirp(points: Array) -> Array:
    return np.sin(9 / (np.linalg.norm(points - (0.2, 0.1), axis=1) + 0.4))


def _front(points: Array) -> Array:
    x, y = points.T
    return np.tanh(25 * (x + 0.6 * y - 0.8)) + 0.3 * np.sin(3 * y)


def _tilted(points: Array) -> Array:
    return points @ [3, -2, 1, 4] + 0.3 * np.sin(9 * points[:, 0])


def _relaxation(points: Array) -> Array:
    return 5 * np.exp(-points[:, 0] / 0.12) + 0.1 * np.sin(4 * points[:, 1])
