"""Scoring several definitions on one campaign's data, each trained anew for every fold."""

import time
from typing import Any
from uuid import uuid4

import numpy as np

from nextpoint.app.campaign.inquiries import Comparison
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.answering import Rest, answer
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.lineup import lineup
from nextpoint.app.planning.planner import Planner
from nextpoint.app.planning.pools import Pool, Pools
from nextpoint.app.planning.recipe import Recipe
from nextpoint.app.planning.rounds import one_round
from nextpoint.app.planning.snapshot import Snapshot
from nextpoint.gp.analysis.folds import Fold, forward_folds, shuffled_folds
from nextpoint.gp.analysis.validation import log_densities, score
from nextpoint.gp.data import Data
from nextpoint.gp.prediction import Prediction
from nextpoint.gp.training.thorough import is_unfinished

_MOST_ROWS = 2000

# For each output and each definition: the values, then a `Prediction` of each, shape (4, rows).
Tests = dict[str, dict[str, Array]]


@answer.register
def _compare(question: Comparison, planner: Planner, pools: Pools) -> Rest:
    observations, encoding = planner.observations, planner.encoding
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(np.flatnonzero(observations["is_modelled"]))[:_MOST_ROWS])
    points = observations["columns"][rows]
    if len(rows) < 2:
        return dict
    if question.forward_axis is None:
        folds = shuffled_folds(points, question.folds, rng)
    else:
        times = points[:, encoding.axes == question.forward_axis][:, 0]
        folds = forward_folds(times, question.folds)
    trials = []
    for name, definition in question.definitions.items():
        recipes = lineup(Encoding(definition), observations.context(), 0)
        answering = {output: recipe for recipe in reversed(recipes) for output in recipe.names}
        for recipe in (each for each in recipes if any(each is r for r in answering.values())):
            own = observations.rows(recipe)
            data, places = observations.data(recipe)[np.isin(own, rows)], np.isin(rows, own)
            trials.append((name, recipe, data, [Fold(*np.array(f)[:, places]) for f in folds]))
    return lambda: _scored(pools.foreground, trials)


def _scored(pool: Pool, trials: list[tuple[str, Recipe, Data, list[Fold]]]) -> dict[str, Any]:
    """One fold runs at a time, so that other requests find a free process."""
    tests: Tests = {}
    seconds: dict[tuple[str, str], float] = {}
    for name, recipe, data, folds in trials:
        folds = [fold for fold in folds if fold.is_taught.any() and fold.is_tested.any()]
        results = [pool.run(_tested, recipe, data, fold) for fold in folds]
        for output in recipe.outputs:
            if parts := [found[output.name] for found, _ in results if output.name in found]:
                tests.setdefault(output.name, {}).setdefault(name, np.concatenate(parts, axis=1))
                seconds[output.name, name] = float(np.mean([spent for _, spent in results]))
    return {
        output: [entry | {"seconds": seconds[output, entry["name"]]} for entry in _ranked(tested)]
        for output, tested in tests.items()
    }


def _tested(recipe: Recipe, data: Data, fold: Fold) -> tuple[dict[str, Array], float]:
    taught, started = recipe.prepared(data[fold.is_taught]), time.perf_counter()
    trained = recipe.train(taught, None)
    while is_unfinished(trained.fit):
        trained = one_round(recipe, taught, trained)
    seconds, tested = time.perf_counter() - started, {}
    for each in Snapshot.of(uuid4(), recipe, trained, taught).columns():
        if len(own := data[fold.is_tested].column(each.column)) and not each.output.is_label:
            prediction = each.fit.model.scatter.as_posted(each.predict(own.points), own)
            tested[each.output.name] = np.array([own.values, *prediction])
    return tested, seconds


def _ranked(tested: dict[str, Array]) -> list[dict[str, Any]]:
    """The best log score first. Measurements pair the models, which sharpens their difference."""
    predictions = {name: (each[0], Prediction(*each[1:])) for name, each in tested.items()}
    densities = {name: log_densities(*each) for name, each in predictions.items()}
    order = sorted(tested, key=lambda name: -np.nan_to_num(densities[name].mean(), nan=-np.inf))
    entries = []
    for name in order:
        with np.errstate(all="ignore"):
            gaps = densities[order[0]] - densities[name]
            behind = {"behind": gaps.mean(), "behind_std": gaps.std() / np.sqrt(len(gaps))}
        scores = score(*predictions[name])._asdict()
        entries.append({"name": name, "tested": len(gaps), "scores": scores, **behind})
    return entries
