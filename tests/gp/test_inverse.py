"""The studies' mathematics, on functions that are known exactly and on real posteriors."""

import numpy as np
import pytest
from scipy import stats
from scipy.stats import qmc

from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inverse import consistency, distances
from nextpoint.gp.inverse.matching import Matching
from nextpoint.gp.inverse.propagation import propagate
from nextpoint.gp.inverse.sobol import sobol_indices
from nextpoint.gp.inverse.surface import Surface
from nextpoint.gp.inverse.tolerance import Tolerating
from nextpoint.gp.inverse.work import Unanswerable, finished
from nextpoint.gp.kernels import Kernel
from nextpoint.gp.model import Model


class Rough(Kernel):
    """Far from low in rank. It ignores all columns but the first two."""

    def forward(self, a, b):
        return np.exp(-np.linalg.norm(a[:, None, :2] - b[:, :2], axis=2) / 0.5), None

    def diagonal(self, points):
        return np.ones(len(points))


class Known(Belief):
    update = leave_one_out = is_surprised_since = None

    def __init__(self, function, dimensions):
        self.function = function
        self.data = Data.of(np.full((1, dimensions), 0.5), np.zeros(1))
        super().__init__(Model(Rough()), self.data)

    def moments(self, points):
        return self.function(*points.T), np.zeros(len(points))

    def covariance(self, a, b):
        return np.zeros((len(a), len(b)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def known(function, dimensions):
    return Surface(Known(function, dimensions))


def learned(rng, size=25, dimensions=2):
    points = rng.uniform(size=(size, dimensions))
    return Posterior(Model(Rough(), signal=0.3), Data.of(points, 3 * points[:, 0] + points[:, 1]))


def normal_sample(size, mean=0.0, std=1.0):
    return stats.norm.ppf((np.arange(size) + 0.5) / size, mean, std)


def solutions(rng, functions, targets, tolerance, dimensions):
    surfaces = [known(function, dimensions) for function in functions]
    tolerances, is_numeric = np.full(len(targets), tolerance), np.ones(dimensions, dtype=bool)
    matching = Matching(surfaces, np.array(targets), tolerances, Cube(dimensions), is_numeric)
    return finished(matching.solve(10, rng))


def test_wide_draws_have_the_posteriors_covariance_within_groups_and_in_an_average(rng):
    belief, groups = learned(rng), rng.uniform(size=(150, 3, 2))
    groups[:, 1] = groups[:, 0] + 0.003
    draws, _ = finished(Surface(belief, -1.0).draw_widely(groups, 2000, rng))
    points = groups.reshape(-1, 2)
    exact = belief.covariance(points, points)
    gaps = np.diag(exact)[::3] + np.diag(exact)[1::3] - 2 * np.diag(exact, 1)[::3]
    np.testing.assert_allclose(np.var(draws[..., 0] - draws[..., 1], axis=0), gaps, rtol=0.15)
    np.testing.assert_allclose(draws.var(axis=0).ravel(), np.diag(exact), rtol=0.15)
    np.testing.assert_allclose(draws.mean(axis=0).ravel(), -belief.mean(points), atol=0.05)
    assert draws.mean(axis=(1, 2)).var() == pytest.approx(exact.mean(), rel=0.1)


def test_a_linear_function_propagates_its_inputs_covariance(rng):
    slopes, covariance = np.array([2.0, -3.0]), np.array([[0.04, 0.01], [0.01, 0.02]])
    points = qmc.MultivariateNormalQMC([0.5, 0.5], covariance, rng=rng).random(1024)
    found = finished(propagate(known(lambda x, y: 2 * x - 3 * y, 2), points, rng))
    assert found.inputs_variance == pytest.approx(slopes @ covariance @ slopes, rel=0.01)
    assert (found.mean, found.model_variance) == pytest.approx((-0.5, 0), abs=0.002)


def test_the_inputs_and_the_models_shares_add_up_to_the_variance_of_the_draws(rng):
    found = finished(propagate(Surface(learned(rng, 6)), rng.normal(0.5, 0.1, (1024, 2)), rng))
    assert found.model_variance > 0.3 * found.inputs_variance
    assert found.draws.var() == pytest.approx(found.inputs_variance + found.model_variance, rel=0.1)


def test_sobol_indices_of_ishigamis_function(rng):
    surface = known(lambda x, y, z: np.sin(x) * (1 + 0.1 * z**4) + 7 * np.sin(y) ** 2, 3)
    found = finished(sobol_indices(surface, lambda u: np.pi * (2 * u - 1), 3, 8192, rng))
    low, middle, high = np.concatenate([found.first_order, found.total]).T
    exact = np.array([0.3139, 0.4424, 0, 0.5576, 0.4424, 0.2437])
    np.testing.assert_allclose(middle, exact, atol=0.01)
    assert np.all((low <= exact) & (exact <= high) & (high - low < 0.04))


def test_an_uncertain_model_widens_the_intervals_but_blames_no_idle_input(rng):
    few, many = (
        finished(sobol_indices(Surface(learned(rng, size, 3)), lambda u: u, 3, 512, rng))
        for size in (6, 60)
    )
    assert np.ptp(few.total[0]) > 1.5 * np.ptp(many.total[0])
    assert few.total[2, 2] < 1e-6


def test_a_constant_has_no_sobol_indices(rng):
    with pytest.raises(Unanswerable, match="no change"):
        finished(sobol_indices(known(lambda x: 0 * x + 3, 1), lambda u: u, 1, 1024, rng))


def test_inversion_of_a_doubling(rng):
    inputs = normal_sample(10_000)
    found = consistency.update(2 * inputs[:, None], normal_sample(10_000, 1, 0.5)[:, None], rng)
    mean = np.average(inputs, weights=found.weights)
    std = np.average((inputs - mean) ** 2, weights=found.weights) ** 0.5
    assert (mean, std, found.weights.mean()) == pytest.approx((0.5, 0.25, 1), rel=0.01)
    assert stats.kstest(inputs[found.is_accepted], stats.norm(0.5, 0.25).cdf).pvalue > 0.05
    assert found.information == pytest.approx(np.log(4) + (0.25**2 + 0.5**2 - 1) / 2, rel=0.02)


def test_the_diagnostic_is_the_share_of_the_observations_within_reach(rng):
    predicted = np.linspace(0, 1, 8192)[:, None]
    found = consistency.update(predicted, normal_sample(8192, 1, 0.1)[:, None], rng)
    assert found.weights.mean() == pytest.approx(0.5, abs=0.04)  # Smoothing blurs the edge.
    with pytest.raises(Unanswerable, match="no input"):
        consistency.update(predicted, normal_sample(100, 9, 0.1)[:, None], rng)


def test_inversion_keeps_the_correlation_of_two_outputs(rng):
    predicted, covariance = qmc.Sobol(2, rng=rng).random(16384), [[0.01, 0.008], [0.008, 0.01]]
    observed = qmc.MultivariateNormalQMC([0.5, 0.5], covariance, rng=rng).random(4096)
    weights = consistency.update(predicted, observed, rng).weights
    np.testing.assert_allclose(np.cov(predicted.T, aweights=weights), covariance, rtol=0.05)
    assert weights.mean() == pytest.approx(1, abs=0.03)


def tolerating(surface, width, goal=1.0):
    return Tolerating(surface, goal, Cube(1), lambda x, u: x[:, None] + width * u, 1)


@pytest.mark.parametrize("goal", [1.0, -1.0])
def test_a_parabola_loses_a_third_of_the_squared_tolerance(rng, goal):
    surface = known(lambda x: -goal * (x - 0.3) ** 2, 1)
    best, _ = finished(tolerating(surface, 0.2, goal).solve(False, rng))
    assert best.point == pytest.approx(0.3, abs=1e-3)
    assert best.expected.mean() == pytest.approx(-goal * 0.2**2 / 3, rel=0.002)
    assert best.worst.mean() == pytest.approx(-goal * 0.2**2, rel=0.01)


def test_each_criterion_finds_its_own_peak(rng):
    peaks = [(0.15, 1.5, 0.01), (0.45, 1.2, 0.05), (0.8, 0.8, 0.1)]
    surface = known(
        lambda x: np.max([h * np.exp(-(((x - c) / w) ** 2)) for c, h, w in peaks], 0), 1
    )
    expected, plain = finished(tolerating(surface, 0.05).solve(False, rng))
    worst, _ = finished(tolerating(surface, 0.05).solve(True, rng))
    found = [plain.point.item(), expected.point.item(), worst.point.item()]
    assert found == pytest.approx([0.15, 0.45, 0.8], abs=0.002)


def test_the_average_over_a_tolerance_has_the_mean_of_all_covariances(rng):
    belief, offsets = learned(rng, 20, 2), np.linspace(-1, 1, 64)[:, None]
    search = Tolerating(Surface(belief), 1.0, Cube(2), lambda x, u: x[:, None] + 0.3 * u, 1)
    judged = search.judged(np.full(2, 0.5), offsets, offsets[:1], rng)
    covariance = belief.covariance(*[0.5 + 0.3 * offsets.repeat(2, axis=1)] * 2)
    assert judged.expected.var() == pytest.approx(covariance.mean(), rel=0.15)
    assert judged.expected.var() < 0.5 * np.diag(covariance).mean()


def test_matching_finds_every_root_with_its_own_range(rng):
    found, count = solutions(rng, [lambda x: np.sin(15 * x)], [0.0], 0.05, 1)
    found.sort(key=lambda each: each.point.item())
    roots = np.pi / 15 * np.arange(5)
    assert count == 5
    assert [each.point.item() for each in found] == pytest.approx(roots, abs=1e-4)
    assert [each.cloud.max() for each in found] == pytest.approx(roots + 0.05 / 15, abs=1e-4)


def test_two_outputs_meet_where_their_contours_cross(rng):
    functions = [lambda x, y: np.hypot(x - 0.5, y - 0.5), lambda x, y: 100 * (x - y)]
    found, count = solutions(rng, functions, [0.3, 0.0], 0.01, 2)
    ends = 0.5 + 0.3 / np.sqrt(2) * np.array([-1, 1])
    assert sorted(each.point[0] for each in found) == pytest.approx(ends, abs=1e-4)
    assert count == 2


def test_each_thin_ring_is_one_solution(rng):
    found, count = solutions(
        rng, [lambda x, y: abs(np.hypot(x - 0.5, y - 0.5) - 0.3)], [0.1], 1e-3, 2
    )
    assert count == 2
    widths = sorted(np.ptp(each.cloud[:, 0]) for each in found)
    assert widths == pytest.approx([0.4, 0.8], abs=0.02)


def test_a_target_out_of_reach_gives_the_closest_miss(rng):
    (closest,), count = solutions(rng, [lambda x, y: x + y], [3.0], 0.1, 2)
    assert (count, closest.chance) == (0, 0)
    assert (*closest.point, closest.misfit) == pytest.approx((1, 1, 10))


def test_distances_between_shifted_normals():
    target, shifted = normal_sample(5000), normal_sample(3000, 1)
    assert distances.kullback_leibler(target, shifted) == pytest.approx(0.5, abs=0.03)
    assert distances.wasserstein(target, shifted) == pytest.approx(1, abs=0.001)
    assert distances.kullback_leibler(target, target) == 0


def test_the_divergence_keeps_growing_where_samples_do_not_overlap():
    target = normal_sample(200)
    found = [distances.kullback_leibler(target, target + shift) for shift in (1, 3, 10, 100, 1e4)]
    assert np.all(np.diff(found) > 0)
    assert np.isfinite([*found, distances.kullback_leibler(target, np.ones(1))]).all()


def test_nine_in_ten_replicates_lie_within_the_scatter(rng):
    tolerance = distances.scatter(distances.wasserstein, list(rng.normal(size=(12, 100))))
    fresh = [distances.wasserstein(*pair) for pair in rng.normal(size=(300, 2, 100))]
    assert np.mean(np.array(fresh) <= tolerance) == pytest.approx(0.9, abs=0.09)
