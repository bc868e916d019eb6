"""What a clock, a law of decay and a GP-LVM each buy over the plain model."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import driving, report
from nextpoint import Client

SEEDS = 5
CLOCK = {"name": "t", "min": 0, "max": 8, "clock": "hours"}
FADE = {"formula": "a - b * (x0 / 1000) ** c", "coefficients": {"a": 1, "b": 0.1, "c": 1}}

Case = Callable[[Client, int, bool], float]


def run(client: Client, data: Path | None) -> None:
    cases: list[tuple[str, str, Case]] = [
        ("A clock, on a drifting map", "RMSE of the last state", _drifting_map),
        ("A clock, on a drifting peak", "Mean regret in the second half", _drifting_peak),
        ("A law of decay", "Error in life, as a share", _battery),
        ("GP-LVM, beside PCA", "RMSE of a peak's position", _latent),
    ]
    rows = []
    for family, measure, case in cases:
        plain, declared = (_median(client, case, is_declared) for is_declared in (False, True))
        rows.append([family, measure, plain[0], declared[0], plain[1], declared[1]])
    header = ["Family", "Measure", "Plain", "Declared", "Plain, s", "Declared, s"]
    report.publish("time", report.table(header, rows))


def _median(client: Client, case: Case, is_declared: bool) -> list[float]:
    results = []
    for seed in range(SEEDS):
        began = time.perf_counter()
        results.append([case(client, seed, is_declared), time.perf_counter() - began])
    return np.median(results, axis=0).tolist()


def _drifting_map(client: Client, seed: int, has_clock: bool) -> float:
    def field(rows, hours):
        return np.sin(6 * rows[:, 0] + 0.4 * hours) * np.cos(4 * rows[:, 1] - 0.2 * hours)

    rng = np.random.default_rng(seed)
    parameters = driving.box(2) + [CLOCK] * has_clock
    with driving.temporary(
        client, parameters=parameters, outputs=driving.output("map"), seed=seed
    ) as campaign:
        for hours, point in zip(np.linspace(0, 8, 100), campaign, strict=False):
            value = field(driving.row(point), hours).item() + rng.normal(0, 0.02)
            campaign.tell(point, {"y": value}, parameters={"t": hours} if has_clock else None)
        rows = rng.uniform(size=(500, 2))
        points = [point | ({"t": 8} if has_clock else {}) for point in driving.as_points(rows)]
        errors = campaign.predict(points)["y"]["mean"] - field(rows, 8)
    return float(np.sqrt(np.mean(errors**2)))


def _drifting_peak(client: Client, seed: int, has_clock: bool) -> float:
    rng, regrets = np.random.default_rng(seed), []
    parameters = driving.box(2) + [CLOCK] * has_clock
    with driving.temporary(
        client, parameters=parameters, outputs=driving.output("maximize"), seed=seed
    ) as campaign:
        for hours, point in zip(np.linspace(0, 8, 60), campaign, strict=False):
            centre = 0.5 + 0.3 * np.array([np.cos(0.25 * hours), np.sin(0.25 * hours)])
            height = np.exp(-np.square((driving.row(point) - centre) / 0.25).sum())
            regrets.append(1 - height)
            reading = {"y": height + rng.normal(0, 0.01)}
            campaign.tell(point, reading, parameters={"t": hours} if has_clock else None)
    return float(np.mean(regrets[30:]))


def _battery(client: Client, seed: int, has_law: bool) -> float:
    """The true fade has two terms, so the law is not exact. No crossing counts as the horizon."""
    rng, cycles = np.random.default_rng(seed), np.arange(1.0, 3001)
    life = rng.uniform(700, 1200)
    capacities = 1 - 0.03 * cycles / life - 0.17 * (cycles / life) ** 1.5
    rows = np.arange(4, int(0.4 * life), 5)
    with driving.temporary(
        client,
        parameters=driving.box(np.array([[1.0, 3000.0]])),
        outputs=driving.output("map"),
        model={"mean": FADE} if has_law else {},
    ) as campaign:
        driving.load(campaign, cycles[rows, None], rng.normal(capacities[rows], 0.001))
        (median,) = campaign.crossing("y", "x0", 0.8, quantiles=[0.5])["quantiles"]
    return abs((median or 3000) / life - 1)


def _latent(client: Client, seed: int, is_latent: bool) -> float:
    """One coordinate of each pattern, from which held-out positions are regressed."""
    rng = np.random.default_rng(seed)
    positions = rng.uniform(0.3, 0.7, 80)
    patterns = np.exp(-(((np.linspace(0, 1, 120) - positions[:, None]) / 0.12) ** 2))
    reduce = {"method": "gplvm" if is_latent else "pca", "components": 1}
    with driving.temporary(
        client, parameters=driving.box(1), outputs=[{"name": "y", "reduce": reduce}]
    ) as campaign:
        campaign.tell_many(
            {"parameters": {"x0": position}, "arrays": {"spectrum": rng.normal(pattern, 0.01)}}
            for position, pattern in zip(positions, patterns, strict=True)
        )
        while None in (scores := [row["outputs"].get("y") for row in campaign.measurements()]):
            time.sleep(0.02)
    fits = LinearRegression(), KNeighborsRegressor(3)
    errors = [
        cross_val_predict(fit, np.array(scores)[:, None], positions) - positions for fit in fits
    ]
    return float(min(np.sqrt(np.mean(each**2)) for each in errors))
