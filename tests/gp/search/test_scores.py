"""Each acquisition against an independent reference."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.search.aims import Limit, log_chance_between
from nextpoint.gp.search.climbing import climb
from nextpoint.gp.search.draws import Draws
from nextpoint.gp.search.scores import (
    bounds,
    contours,
    improvement,
    information,
    joint,
    lookahead,
    sampling,
    uncertainty,
)
from nextpoint.gp.search.scores.mixes import mixed

PROBES = np.array([[0.3, 0.8], [0.45, 0.95], [0.2, 0.55], [0.5, 0.6]])
NORMAL = stats.norm()


def gains(score, scene, points=PROBES):
    return np.exp(score(scene)(points))


def signed(score, scene, points=PROBES):
    """Undo `log_positive`."""
    return 2e-4 * np.sinh(score(scene)(points) - np.log(1e-4))


def normals(scene):
    mean, variance = scene.belief.moments(PROBES)
    return [stats.norm(m, s) for m, s in zip(mean, np.sqrt(variance), strict=True)]


def test_integrated_variance_is_the_drop_after_measuring_there(scene):
    seen = scene(noise=0.05)
    model, before = seen.belief.model, seen.belief.moments(seen.far)[1].mean()
    after = [Posterior(model, seen.data, x[None]).moments(seen.far)[1].mean() for x in PROBES]
    assert gains(uncertainty.integrated_variance, seen) == pytest.approx(before - np.array(after))


def test_the_gradient_score_has_the_slope_of_the_mean(scene):
    belief = (seen := scene()).belief
    slopes = belief.input_gradient(PROBES, belief.project(PROBES), np.ones(4), np.zeros(4))
    expected = np.linalg.norm(slopes, axis=1) * np.sqrt(belief.moments(PROBES)[1])
    assert gains(uncertainty.gradient, seen) == pytest.approx(expected, rel=1e-3)


def test_improvements_and_chances_agree_with_quadrature(scene):
    seen, aimed = scene(), scene(value=0.3)
    best, reach = seen.data.values.max(), np.abs(seen.data.values - 0.3).min()
    references = [
        (improvement.expected, seen, lambda f: f - best, (best, 9)),
        (improvement.probable, seen, lambda f: 1, (best + 0.01, 9)),
        (improvement.expected, aimed, lambda f: reach - abs(f - 0.3), (0.3 - reach, 0.3 + reach)),
        (lambda s: contours.target_probability(s, 0.1), aimed, lambda f: 1, (0.2, 0.4)),
    ]
    for score, each, gain, ends in references:
        expected = [quad(lambda f, n=n, g=gain: g(f) * n.pdf(f), *ends)[0] for n in normals(each)]
        assert gains(score, each) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("miss", "width"), [(0, 1e-6), (-3, 1e-3), (-3, 0.01), (-25, 0.5), (-1, 40)]
)
def test_the_approach_to_a_target_keeps_its_digits(miss, width):
    def part(z):
        return (width - abs(z)) * np.exp(NORMAL.logpdf(z + miss) - NORMAL.logpdf(miss))

    expected = np.log(quad(part, -width, width, points=[0], epsabs=0)[0]) + NORMAL.logpdf(miss)
    found = improvement.log_approach(np.array([miss], float), np.array([width], float))
    assert found == pytest.approx(expected, abs=1e-3)


def test_the_chance_of_a_range_keeps_its_digits_in_both_tails():
    found = log_chance_between(np.array([-40.0, 41.0, 0.5]), np.ones(3), 0.0, 1.0)
    middle = np.log(NORMAL.cdf(0.5) - NORMAL.cdf(-0.5))
    assert found == pytest.approx([NORMAL.logsf(40), NORMAL.logsf(40), middle])


def test_the_level_set_of_a_plane_is_its_known_line(scene):
    points = np.random.default_rng(0).random((30, 2))
    seen = scene(function=lambda x: x @ [1, 2], points=points, length=3, value=1.2, is_sought=False)
    found = climb(seen, contours.level_set(seen))
    assert found.points[found.log_gains.argmax()] @ [1, 2] == pytest.approx(1.2, abs=0.01)


def test_one_point_alone_gets_the_analytic_scores(scene):
    seen = scene()
    mean, variance = seen.belief.moments(PROBES)
    chances = [each.sf(seen.best) for each in normals(seen)]
    assert gains(joint.improvement, seen) == pytest.approx(gains(improvement.expected, seen), 0.02)
    assert gains(joint.probability, seen) == pytest.approx(chances, abs=0.004)
    for score in joint.regret, bounds.mean:
        assert signed(score, seen) + seen.best == pytest.approx(mean, abs=0.003)
    for score in joint.confidence, bounds.confidence:
        assert signed(score, seen) + seen.best == pytest.approx(mean + 2 * variance**0.5, abs=0.01)


@pytest.mark.parametrize(
    "score",
    [
        joint.improvement,
        joint.probability,
        joint.regret,
        joint.confidence,
        joint.noisy_improvement,
        lookahead.joint_knowledge_gradient,
        lookahead.joint_entropy_search,
    ],
)
def test_a_duplicate_adds_nothing_to_a_batch(scene, score):
    again, other = gains(score, scene(pending=PROBES[:1]), PROBES[[0, 1]])
    assert again < 2e-4 < 0.01 < other


def test_a_batch_is_worth_what_plain_sampling_says(scene):
    seen = scene(pending=PROBES[:2])
    draws = np.maximum(seen.belief.sample(PROBES[:3], 200_000, seen.rng) - seen.best, 0)
    expected = np.mean(draws.max(axis=1) - draws[:, :2].max(axis=1))
    assert gains(joint.improvement, seen, PROBES[2:3]) == pytest.approx(expected, rel=0.1)


def test_without_noise_the_noisy_scores_are_expected_improvement(scene):
    expected = gains(improvement.expected, scene())
    assert gains(joint.noisy_improvement, scene()) == pytest.approx(expected, rel=0.03)
    assert gains(improvement.lead, scene(noise=2e-6)) == pytest.approx(expected, rel=1e-3)


def test_truncation_costs_a_normal_its_known_entropy():
    lost = [NORMAL.entropy() - stats.truncnorm(-50, top).entropy() for top in (-3, 0.7, 4)]
    assert sampling.truncation_entropy(np.array([-3, 0.7, 4])) == pytest.approx(lost, rel=1e-6)
    assert lost[1] == pytest.approx(0.421198, abs=1e-6)


def test_the_envelope_of_lines_is_integrated_exactly():
    two = lookahead.log_envelope(np.array([[1.0, 1.0]]), np.array([[0.2, -0.5]]))
    assert np.exp(two) == pytest.approx(0.7 * NORMAL.pdf(0))
    # Whole numbers give parallel lines, equal ones, and three through one point.
    heights, slopes = np.random.default_rng(0).integers(-2, 3, (2, 40, 7)).astype(float)
    z = np.linspace(-9, 9, 9001)
    tops = (heights[..., None] + slopes[..., None] * z).max(axis=1)
    expected = np.trapezoid(tops * NORMAL.pdf(z), z) - heights.max(axis=1)
    assert np.exp(lookahead.log_envelope(heights, slopes)) == pytest.approx(expected, abs=1e-5)


def test_the_knowledge_gradient_is_the_rise_of_the_best_mean_on_refitting(scene):
    seen, point = scene(noise=0.05), PROBES[:1]
    sites = np.concatenate([deepcopy(seen).sites(24), point])
    (mean,), (variance,) = seen.belief.moments(point)
    outcomes = mean + np.sqrt(variance + 0.05) * NORMAL.ppf((np.arange(300) + 0.5) / 300)
    points = np.concatenate([seen.data.points, point])
    afters = (Data.of(points, np.append(seen.data.values, y)) for y in outcomes)
    best = np.mean([Posterior(seen.belief.model, data).mean(sites).max() for data in afters])
    expected = best - seen.belief.mean(sites).max()
    for score in lookahead.knowledge_gradient, lookahead.joint_knowledge_gradient:
        assert gains(score, deepcopy(seen), point) == pytest.approx(expected, rel=0.06)


def test_entropy_search_agrees_with_conditioning_on_each_outcome(scene):
    seen = scene(noise=0.01)
    sites, rng = deepcopy(seen).sites(12), np.random.default_rng(0)
    point = sites[1:2]

    def entropy(belief):
        return stats.entropy(np.bincount(belief.sample(sites, 4000, rng).argmax(axis=1)))

    (mean,), (variance,) = seen.belief.moments(point)
    outcomes = mean + np.sqrt(variance + 0.01) * NORMAL.ppf((np.arange(24) + 0.5) / 24)
    points = np.concatenate([seen.data.points, point])
    afters = (Data.of(points, np.append(seen.data.values, y)) for y in outcomes)
    after = np.mean([entropy(Posterior(seen.belief.model, data)) for data in afters])
    expected = entropy(seen.belief) - after
    assert signed(lookahead.entropy_search, seen, point) == pytest.approx(expected, rel=0.3)


def test_draws_have_the_moments_of_the_belief(scene):
    belief = scene().belief
    draws = Draws(belief, PROBES[:3], np.random.default_rng(0).normal(size=(100_000, 4)))
    further = draws.continued(PROBES[3:], belief.moments(PROBES[3:])[1])
    found = np.cov(np.column_stack([draws.deviations, further]).T)
    assert found == pytest.approx(belief.covariance(PROBES, PROBES), abs=0.01)


def test_thompson_draws_whole_functions(scene):
    seen = scene()
    drawn = np.array([signed(sampling.thompson, seen) + seen.best for _ in range(120)])
    assert drawn.mean(axis=0) == pytest.approx(seen.belief.mean(PROBES), abs=0.2)
    assert np.cov(drawn.T) == pytest.approx(seen.belief.covariance(PROBES, PROBES), abs=0.17)


def divergence(mean, covariance, other_mean, other):
    """KL(first ‖ other), from dense matrices."""
    spread = covariance + np.outer(mean - other_mean, mean - other_mean)
    logs = np.linalg.slogdet(other)[1] - np.linalg.slogdet(covariance)[1]
    return 0.5 * (np.trace(np.linalg.solve(other, spread)) - len(mean) + logs)


def test_the_divergences_agree_with_the_dense_formula(scene):
    seen, point = scene(noise=0.1, pending=PROBES[1:], hallucinates=True), PROBES[:1]
    mean, variance = seen.belief.moments(point)
    expected = divergence(np.zeros(1), np.eye(1), mean, np.diag(variance))
    assert 1 / gains(information.relative_entropy, seen, point) - 1 == pytest.approx(expected)

    points = np.concatenate([seen.data.points, seen.pending, point])
    together, zeros = seen.belief.model.kernel(points, points), np.zeros(len(points))
    apart = together.copy()
    apart[-1, :-1] = apart[:-1, -1] = 0
    expected = divergence(zeros, together, zeros, apart)
    assert 1 / gains(information.total_correlation, seen, point) - 1 == pytest.approx(expected)


@pytest.mark.parametrize("score", [information.relative_entropy, information.total_correlation])
def test_the_divergences_vanish_far_away(scene, score):
    assert score(scene())(np.array([[30.0, 30.0]])) == pytest.approx(0, abs=1e-8)


def test_a_mix_weighs_each_score_as_a_share_of_its_best(scene):
    seen, scores = scene(is_sought=False), (uncertainty.variance, uncertainty.gradient)
    shares = [gains(score, seen) / gains(score, seen, seen.far).max() for score in scores]
    found = gains(lambda s: mixed(s, list(zip(scores, (1, 3), strict=True))), seen)
    assert found == pytest.approx(shares[0] + 3 * shares[1])


def test_the_point_to_beat_is_the_best_feasible_one(scene):
    seen = replace(scene(), limits=[Limit(0, high=0.2)])
    assert seen.best == pytest.approx(seen.data.values[seen.data.values <= 0.2].max(), abs=1e-6)


def test_climbing_follows_a_narrow_ridge_to_its_top(scene):
    def ridge(x):
        return -1e4 * (x[:, 0] - x[:, 1]) ** 2 - (x.sum(axis=1) - 0.7) ** 2

    assert climb(scene(), ridge).log_gains.max() > -2e-3
