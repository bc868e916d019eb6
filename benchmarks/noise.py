"""What each kind of noise buys over the plain GP, and what outliers do to a default campaign."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from benchmarks import driving, report
from benchmarks.problems import Array, Field, peak
from benchmarks.problems.maps import MapProblem, map_problems
from nextpoint import Campaign, Client
from nextpoint.gp.analysis.validation import Scores, score
from nextpoint.gp.prediction import Prediction

Rng = np.random.Generator
Fields = dict[str, Any]

SEEDS, FOLDS = 3, 5
TAUGHT, MAP_TAUGHT, TESTED = 300, 500, 2000
STEPS, RAY_STEP, RAY_HEIGHT = 80, 30, 50.0
# A search's predictions are those of one stationary kernel, whereas a map adds local models.
STATIONARY: Fields = {"goal": "maximize", "noise": "constant", "transform": "none"}


def _swell(points: Array) -> Array:
    return np.sin(6 * points[:, 0]) * np.cos(4 * points[:, 1])


class Family(NamedTuple):
    """`draw` takes the truth at some points, those points, and their exposures."""

    name: str
    fields: Fields
    truth: Field
    draw: Callable[[Array, Array, Array, Rng], Array]


FAMILIES = (
    Family(
        "Noise from 0.02 to 0.6",
        {"noise": "varying"},
        _swell,
        lambda truth, points, _, rng: rng.normal(truth, 0.02 * 30 ** points[:, 0]),
    ),
    Family(
        "Counts of 0.1 to 7 a second, for 0.3 to 3 s",
        {"noise": "poisson"},
        lambda points: np.exp(2 * _swell(points)),
        lambda truth, _, seconds, rng: rng.poisson(truth * seconds) / seconds,
    ),
    Family(
        "Heavy tails (t, ν = 2.5)",
        {"noise": "student-t"},
        _swell,
        lambda truth, _, __, rng: truth + 0.1 * rng.standard_t(2.5, len(truth)),
    ),
    Family(
        "Positive, with 20% noise",
        {"transform": "log"},
        lambda points: np.exp(3 * _swell(points)),
        lambda truth, _, __, rng: truth * rng.lognormal(-0.02, 0.2, len(truth)),
    ),
    Family(
        "Shares near 0 and 1",
        {"transform": "logit"},
        lambda points: expit(8 * _swell(points)),
        lambda _, points, __, rng: expit(rng.normal(8 * _swell(points), 0.3)),
    ),
    Family(
        "Yes or no",
        {"noise": "yes-no"},
        lambda points: ndtr(3 * _swell(points)),
        lambda truth, _, __, rng: 1.0 * (rng.uniform(size=len(truth)) < truth),
    ),
)


def run(client: Client, data: Path | None) -> None:
    report.publish("noise families", _families_table(client))
    if data:
        report.publish("noise real", _real_table(client, data))
    report.publish("noise outliers", _outliers_table(client))


def training(client: Client, data: Path | None) -> None:
    rows = []
    for family in FAMILIES:
        plain, default, declared = (
            float(np.median([_tried(client, family, fields, s)[-1] for s in range(SEEDS)]))
            for fields in ({"noise": "constant"}, {}, family.fields)
        )
        rows.append([family.name, 1e3 * plain, 1e3 * default, 1e3 * declared])
    header = ["Data", "Constant noise, ms", "Default, ms", "Declared, ms"]
    report.publish("noise training", report.table(header, rows))


def _campaign(client: Client, dimensions: int, fields: Fields, **more: Any) -> Any:
    outputs = [{"name": "y"} | fields]
    return driving.temporary(client, parameters=driving.box(dimensions), outputs=outputs, **more)


def _predicted(campaign: Campaign, points: Array) -> Prediction:
    found = dict(campaign.predict(driving.as_points(points))["y"])
    return Prediction(*(np.array(found[name]) for name in Prediction._fields))


def _tried(client: Client, family: Family, fields: Fields, seed: int) -> list[float]:
    """Return the error against the truth, the log score, the coverage, and training's seconds."""
    rng = np.random.default_rng(seed)
    points, others = rng.uniform(size=(TAUGHT, 2)), rng.uniform(size=(TESTED, 2))
    seconds, truth = 10 ** rng.uniform(-0.5, 0.5, TAUGHT), family.truth(others)
    values = family.draw(family.truth(points), points, seconds, rng)
    # Only a model of counts knows of exposures. The others are given rates.
    values = np.rint(values * seconds) if fields.get("noise") == "poisson" else values
    with _campaign(client, 2, fields) as campaign:
        rows = zip(driving.as_points(points), values.tolist(), seconds.tolist(), strict=True)
        campaign.tell_many({"parameters": p, "outputs": {"y": y}, "seconds": s} for p, y, s in rows)
        started = time.perf_counter()
        campaign.train()
        spent, found = time.perf_counter() - started, _predicted(campaign, others)
    scores = score(family.draw(truth, others, np.ones(TESTED), rng), found)
    return [score(truth, found).nrmse, scores.log_score, scores.coverage, spent]


def _families_table(client: Client) -> str:
    rows = []
    for family in FAMILIES:
        found = (
            np.mean([_tried(client, family, fields, seed) for seed in range(SEEDS)], axis=0)
            for fields in (STATIONARY, {}, family.fields)
        )
        cells = [f"{error:.3f} / {log:.2f} / {coverage:.0%}" for error, log, coverage, _ in found]
        ((field, value),) = family.fields.items()
        rows.append([family.name, f"`{field}: {value}`", *cells])
    return report.table(["Data", "Declaration", "Stationary", "Default", "Declared"], rows)


class Split(NamedTuple):
    points: Array
    values: Array
    others: Array
    held_out: Array


def _real_table(client: Client, data: Path) -> str:
    images = {each.name: _image_splits(each) for each in map_problems(data) if each.pixels}
    rows = []
    for name, splits in ({"mcycle": _mcycle_splits(data)} | images).items():
        default, kernel = _held_out(client, splits, {}, "auto")
        found = [
            _held_out(client, splits, STATIONARY, kernel)[0],
            _held_out(client, splits, STATIONARY | {"noise": "varying"}, kernel)[0],
            _held_out(client, splits, {"noise": "varying"}, "auto")[0],
            default,
        ]
        rows.append([name, *(f"{each.log_score:.2f} / {each.coverage:.0%}" for each in found)])
    header = ["Data", "Stationary", "The same with varying noise", "A map with varying noise"]
    return report.table([*header, "Default"], rows)


def _mcycle_splits(data: Path) -> list[Split]:
    (path,) = data.rglob("mcycle.csv")
    times, values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2)).T
    points, folds = times[:, None] / 60, np.random.default_rng(0).permutation(len(times)) % FOLDS
    tests = (folds == fold for fold in range(FOLDS))
    return [Split(points[~test], values[~test], points[test], values[test]) for test in tests]


def _image_splits(image: MapProblem) -> list[Split]:
    assert image.pixels is not None
    drawn = np.random.default_rng(0).permutation(np.prod(image.pixels))[: MAP_TAUGHT + TESTED]
    points = np.transpose(np.unravel_index(drawn, image.pixels)) / np.subtract(image.pixels, 1)
    taught, tested = points[:MAP_TAUGHT], points[MAP_TAUGHT:]
    return [Split(taught, image.truth(taught), tested, image.truth(tested))]


def _held_out(
    client: Client, splits: list[Split], fields: Fields, kernel: str
) -> tuple[Scores, str]:
    """Return the scores over all splits, and the kernel of the last."""
    found = []
    for points, values, others, _ in splits:
        with _campaign(client, points.shape[1], fields, model={"kernel": kernel}) as campaign:
            driving.load(campaign, points, values)
            chosen = campaign.train()["outputs"]["y"]["hyperparameters"]["kernel"]
            found.append(_predicted(campaign, others))
    held_out = np.concatenate([split.held_out for split in splits])
    return score(held_out, Prediction(*np.concatenate(found, axis=1))), chosen


def _hill(points: Array) -> Array:
    return peak(points, (0.3, 0.6), 0.25) + 0.6 * peak(points, (0.8, 0.3), 0.15)


def _outliers_table(client: Client) -> str:
    rows = []
    for goal, measure in ("map", "RMSE ÷ std"), ("maximize", "regret"):
        for event in "nothing", "a cosmic ray", "a real narrow peak":
            constant, default = (
                np.mean([_lived(client, goal, noise, event, s) for s in range(SEEDS)], axis=0)
                for noise in ("constant", "auto")
            )
            found = f"{constant[2]:.0%} / {default[2]:.0%}" if "peak" in event else ""
            rows.append([f"{goal}: {measure}", event, constant[0], *default[:2], found])
    header = ["Goal", f"At step {RAY_STEP}", "Constant noise", "Default", "Rechecks"]
    return report.table([*header, "Peak's height found, by each"], rows)


def _lived(client: Client, goal: str, noise: str, event: str, seed: int) -> list[float]:
    """Return the error or the regret, the rechecks, and the share of the event that is believed.

    The narrow peak lies wherever that step measures, so that the one reading is all that differs.
    """
    rng, centre = np.random.default_rng(seed), np.full(2, 9.0)

    def truth(points: Array) -> Array:
        return _hill(points) + RAY_HEIGHT * ("peak" in event) * peak(points, centre, 0.004)

    with _campaign(client, 2, {"goal": goal, "noise": noise}, seed=seed) as campaign:
        for step, point in zip(range(STEPS), campaign, strict=False):
            row = driving.row(point)
            centre = row[0] if step == RAY_STEP else centre
            ray = RAY_HEIGHT * ("ray" in event and step == RAY_STEP)
            campaign.tell(point, {"y": truth(row).item() + ray + 0.01 * rng.standard_normal()})
        rechecks = sum(each["reason"] == "recheck" for each in campaign.suggestions())
        believed = (driving.predicted(campaign, centre[None]) - _hill(centre[None])).item()
        if goal == "map":
            problem = MapProblem(event, "tuning", 2, truth, lambda points, _: truth(points))
            error = problem.error(partial(driving.predicted, campaign))
        else:
            best = np.array([list(campaign.best()["parameters"].values())])
            error = truth(np.array([centre, (0.3, 0.6)])).max() - truth(best).item()
    return [error, rechecks, believed / RAY_HEIGHT]
