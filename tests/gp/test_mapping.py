import pickle
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from nextpoint.gp.acquisition.design import spread_subset
from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.analysis.hyperparameters import describe
from nextpoint.gp.analysis.validation import expected_error, score
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.pool import Pool
from nextpoint.gp.mapping import Mapping

SQUARE = Mapping(Cube(2))


@dataclass
class VarianceChooser:
    pool: Pool

    def update(self, data, pending):
        self.pool.posterior.update(data, pending)
        self.pool.follow()

    def anticipate(self, rng):
        pass

    def candidates(self, rng):
        return Scored(self.pool.points, np.log(self.pool.variance + 1e-300))


class ByVariance(Mapping):
    def chooser(self, fit, data, rng):
        return VarianceChooser(Pool(Posterior(fit.model, data), self.domain.sample(4096, rng)))

    def predictor(self, fit, data):
        return Posterior(fit.model, data)


@dataclass
class Listed:
    points: np.ndarray
    axes: np.ndarray

    @property
    def ordered(self):
        return np.zeros(len(self.axes), dtype=bool)

    def sample(self, count, rng):
        return rng.permutation(self.points)[:count]


def disc(points):
    return np.tanh((0.25 - np.linalg.norm(points - 0.35, axis=1)) / 0.01)


def ripples(points):
    x, y = points.T
    return np.sin(30 * x) * np.sin(25 * y) / (1 + np.exp((x - 0.35) / 0.03)) + 0.3 * y


def waves(points):
    return np.sin(4 * points[:, 0] + 2 * points[:, -1]) + points[:, points.shape[1] // 2] ** 2


def uniform(count, dimensions=2, seed=5):
    return np.random.default_rng(seed).uniform(size=(count, dimensions))


def best(chooser, rng):
    scored = chooser.candidates(rng)
    return scored.points[np.argmax(scored.log_gains), None]


def campaign(strategy, field, budget, noise=0.0, seed=0):
    """Choose, anticipate, measure and retrain, in the order that a server does."""
    rng, fit, trained = np.random.default_rng(seed), None, 0
    points = strategy.domain.sample(strategy.start_size, rng)
    data = Data.of(points, field(points) + noise * rng.normal(size=len(points)))
    while len(data) < budget:
        if len(data) >= 1.3 * trained:
            fit, trained = strategy.fit(data, fit), len(data)
            chooser = strategy.chooser(fit, data, rng)
        chooser.update(data, points[:0])
        point = best(chooser, rng)
        chooser.update(data, point)
        chooser.anticipate(rng)
        value = field(point) + noise * rng.normal()
        data = Data.of(np.vstack([data.points, point]), np.append(data.values, value))
    return data, strategy.predictor(strategy.fit(data, fit), data)


@cache
def mapped(field, noise):
    return campaign(SQUARE, field, 250, noise)


def predictor_of(data, strategy=SQUARE):
    return strategy.predictor(strategy.fit(data, None), data)


def error(predictor, field, dimensions=2):
    points = uniform(1500, dimensions)
    return np.sqrt(np.mean((predictor.predict(points).mean - field(points)) ** 2))


def test_an_edge_is_mapped_better_than_by_variance_with_twice_the_measurements():
    plain = campaign(ByVariance(Cube(2)), disc, 500, 0.01)[1]
    assert error(mapped(disc, 0.01)[1], disc) < error(plain, disc)


def test_local_models_draw_an_edge_better_from_the_same_measurements():
    data, predictor = mapped(disc, 0.01)
    assert error(predictor, disc) < 0.85 * error(predictor_of(data, ByVariance(Cube(2))), disc)


@pytest.mark.parametrize(
    ("dimensions", "noise", "runs"), [(1, 0.1, 10), (2, 0.0, 1), (2, 0.5, 4), (10, 0.05, 6)]
)
def test_a_smooth_field_is_mapped_about_as_well_as_by_variance(dimensions, noise, runs):
    def typical_error(strategy):
        maps = [campaign(strategy, waves, 50, noise, seed)[1] for seed in range(runs)]
        return np.mean([error(each, waves, dimensions) for each in maps])

    cube = Cube(dimensions)
    assert typical_error(Mapping(cube)) < 1.25 * typical_error(ByVariance(cube))


@pytest.mark.parametrize(("field", "noise"), [(disc, 0.01), (ripples, 0.02), (waves, 0.3)])
def test_the_map_knows_its_own_error(field, noise):
    (data, predictor), points = mapped(field, noise), uniform(3000)
    readings = field(points) + noise * np.random.default_rng(1).normal(size=3000)
    prediction = predictor.predict(points)

    assert 0.9 <= score(readings, prediction).coverage <= 0.98
    assert 0.9 <= score(data.values, predictor.cross_validate()).coverage <= 0.98
    assert 0.5 < expected_error(prediction)[0] / error(predictor, field) < 2


def test_uncertainty_follows_the_local_amplitude():
    points = uniform(300, seed=1)
    stds = predictor_of(Data.of(points, ripples(points))).predict(uniform(1000)).std
    x = uniform(1000)[:, 0]
    assert np.median(stds[x < 0.3]) > 10 * np.median(stds[x > 0.7])


@pytest.mark.parametrize("sign", [1, -1])
def test_counts_over_decades_are_modelled_by_their_logarithm(sign):
    def counts(points):
        return sign * 1e4 / (1 + np.sum((points - 0.4) ** 2, axis=1) / 0.02) ** 2

    points = np.vstack([uniform(60), 0.25 + 0.3 * uniform(30, seed=1)])
    fit = SQUARE.fit(Data.of(points, counts(points)), None)

    assert describe(fit.model).transform == "log"
    assert describe(SQUARE.fit(Data.of(points, waves(points)), fit).model).transform == "none"


def test_heavy_noise_is_not_taken_for_fine_structure():
    points = uniform(3000)[spread_subset(uniform(3000), 200)]
    for seed in range(6):
        values = 0.6 * waves(points) + np.random.default_rng(seed).normal(size=200)
        assert describe(SQUARE.fit(Data.of(points, values), None).model).noise_std > 0.7


def test_quiet_regions_are_still_explored():
    points = mapped(disc, 0.01)[0].points
    assert np.mean(np.abs(disc(points)) < 0.999) > 0.3  # The edge is an eighth of the square.
    assert cdist(uniform(3000), points).min(axis=1).max() < 0.13


def test_noise_is_not_chased():
    points = mapped(waves, 0.3)[0].points
    counts = np.histogram2d(*points.T, bins=3, range=[(0, 1), (0, 1)])[0]
    assert counts.max() < 2 * counts.mean()


def test_cross_validation_agrees_with_predicting_without_each_measurement():
    points = uniform(150, seed=2)
    data = Data.of(points, disc(points) + 0.1 * np.random.default_rng(0).normal(size=150))
    fit, rows = SQUARE.fit(data, None), np.arange(0, 150, 5)
    claimed = SQUARE.predictor(fit, data).cross_validate().mean[rows]

    actual = [
        SQUARE.predictor(fit, data[np.arange(150) != row]).predict(points[row, None]).mean[0]
        for row in rows
    ]

    assert np.std(claimed - actual) < 0.2 * np.std(data.values[rows] - actual)


def test_a_measurement_with_a_large_stated_std_is_ignored():
    points = uniform(200, seed=3)
    data = Data(points, disc(points), np.full(200, 0.01))
    is_bad = np.arange(200) == 7
    spoilt = Data(points, data.values + 5 * is_bad, np.where(is_bad, 5.0, 0.01))

    with_it, without = (
        predictor_of(each).predict(points[is_bad]) for each in (spoilt, data[~is_bad])
    )

    assert with_it.mean == pytest.approx(without.mean, abs=0.1)


def test_replicates_do_not_turn_the_map_into_steps():
    sites = uniform(300)[spread_subset(uniform(300), 15)]
    points = np.repeat(sites, 30, axis=0)
    data = Data.of(points, waves(points) + 0.05 * np.random.default_rng(0).normal(size=450))
    plain = predictor_of(data, ByVariance(Cube(2)))
    assert error(predictor_of(data), waves) == pytest.approx(error(plain, waves), rel=0.05)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_outputs_scale_changes_nothing(scale):
    data, predictor = campaign(SQUARE, disc, 50)
    scaled, scaled_predictor = campaign(SQUARE, lambda points: scale * (3 + disc(points)), 50)

    np.testing.assert_array_equal(scaled.points, data.points)
    plain, found = predictor.predict(uniform(50)), scaled_predictor.predict(uniform(50))
    np.testing.assert_allclose(found.mean / scale - 3, plain.mean, atol=1e-3)
    np.testing.assert_allclose(found.std / scale, plain.std, rtol=0.02)


def test_a_batch_spreads_out():
    (data, _), rng = mapped(disc, 0.01), np.random.default_rng(0)
    chooser, batch = SQUARE.chooser(SQUARE.fit(data, None), data, rng), data.points[:0]
    for _ in range(12):
        chooser.update(data, batch)
        batch = np.vstack([batch, best(chooser, rng)])
    assert pdist(batch).min() > 0.02


def test_a_chooser_that_followed_changes_equals_one_that_saw_only_the_last():
    points = uniform(60)
    data, rng = Data.of(points, ripples(points)), np.random.default_rng
    fit = SQUARE.fit(data, None)
    chooser, untouched = (SQUARE.chooser(fit, data[:3], rng(0)) for _ in range(2))
    for shown in (
        data[:40],
        replace(data, points=points[::-1])[:45],
        replace(data, values=-data.values)[:50],
        data[:55],
        data,
    ):
        chooser.update(shown, uniform(2, seed=len(shown)))
        chooser = pickle.loads(pickle.dumps(chooser))
        fresh = deepcopy(untouched)
        fresh.update(shown, uniform(2, seed=len(shown)))
        np.testing.assert_allclose(
            chooser.candidates(rng(0)).log_gains, fresh.candidates(rng(0)).log_gains, atol=1e-4
        )


def test_a_list_with_categories_is_mapped_where_it_varies():
    x, level = np.meshgrid(np.linspace(0, 1, 80), np.arange(3))
    listed = Listed(np.column_stack([x.ravel(), np.eye(3)[level.ravel()]]), np.array([0, 1, 1, 1]))

    data, _ = campaign(Mapping(listed), lambda rows: np.sin(25 * rows[:, 0]) * rows[:, 2], 60)

    assert cdist(data.points, listed.points).min(axis=1).max() == 0
    assert data.points[:, 1:].sum(axis=0).argmax() == 1


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("std", [np.nan, 0.0, 1.0])
@pytest.mark.parametrize("spread", [0.0, 1.0])
@pytest.mark.parametrize("last", [7.0, 1e12])
def test_degenerate_data_gives_finite_answers(size, std, spread, last):
    values, rng = np.append(np.full(size - 1, 7.0), last), np.random.default_rng(0)
    data = Data(spread * uniform(size), values, np.full(size, std))
    fit = SQUARE.fit(data[: max(size - 1, 1)], None, quick=True)
    predictor = SQUARE.predictor(fit, data)

    assert np.isfinite(SQUARE.chooser(fit, data, rng).candidates(rng).log_gains).all()
    assert np.isfinite(predictor.predict(uniform(20))).all()
    assert np.isfinite(predictor.cross_validate()).all()
    assert predictor.predict(uniform(0)).mean.shape == (0,)
