from dataclasses import replace

import numpy as np
import pytest

from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.data import Data
from nextpoint.gp.optimisation import Maximising
from nextpoint.gp.search import failures
from nextpoint.gp.search.aims import Goal, Limit
from nextpoint.gp.search.batches import Rota
from nextpoint.gp.search.members import Member
from nextpoint.gp.search.method import Method
from nextpoint.gp.search.roles import Asynchronous, ThreeParts, hedge, quotas
from nextpoint.gp.search.scores.improvement import expected
from nextpoint.gp.search.strategy import Search

POINTS = np.random.default_rng(0).random((16, 2))
FAILED = POINTS[:, 0] > 0.7
TABLE = Data.of(POINTS, np.column_stack([np.where(FAILED, np.nan, POINTS.sum(axis=1)), ~FAILED]))


def chooser(method, table=TABLE):
    members = (Member(Maximising(Cube(2)), (0,)),)
    search = Search(Cube(2), members, (Goal(0),), method, learns_failures=True)
    return search.chooser(search.fit(table, None), table, np.random.default_rng(0))


def test_hallucination_shrinks_both_variances_and_moves_no_mean_and_no_best():
    choosing, rng = chooser(Method(expected, batch=ThreeParts())), np.random.default_rng(0)
    pending, seen = np.array([[0.6, 1.0]]), []
    for shown in pending[:0], pending:
        choosing.update(TABLE, shown)
        scene = choosing.scene(rng)
        beliefs = scene.belief, scene.odds
        seen.append((scene.best, *np.hstack([each.moments(pending) for each in beliefs])))
    (best, means, variances), (best_after, means_after, variances_after) = seen
    assert best < means[0]
    assert [best_after, *means_after] == pytest.approx([best, *means])
    assert (variances_after < 0.9 * variances).all()


def test_failed_points_are_no_longer_unknown_to_the_objective():
    belief = chooser(Method(expected)).belief
    assert (
        belief.moments(POINTS[FAILED])[1].max()
        <= belief.expected_noise + 1e-9 * belief.model.signal
    )


def test_a_constant_cost_changes_nothing_and_another_moves_the_choice():
    def choice(cost):
        scored = chooser(Method(expected, cost=cost)).candidates(np.random.default_rng(0))
        return scored.points[scored.log_gains.argmax()]

    free = choice(None)
    assert choice(lambda scene: lambda x: np.full(len(x), 3.0)) == pytest.approx(free)
    assert choice(lambda scene: lambda x: 1e6 * x[:, 1])[1] < free[1] - 0.1


def test_hedge_doubles_the_chance_of_a_winner():
    proposals = 8 * np.log(3) / np.log(2) ** 2  # So that η = ln 2.
    assert hedge(np.array([1, 0, 0]), proposals) == pytest.approx([0.5, 0.25, 0.25])
    assert hedge(np.array([1e6, 0, 0]), 1) == pytest.approx([1, 0, 0])


def test_quotas_are_as_three_to_two_to_one():
    assert [quotas(size) for size in (1, 2, 6, 12, 20)] == [(1, 0), (1, 1), (3, 2), (6, 4), (10, 7)]


@pytest.mark.parametrize(
    ("running", "role"),
    [("aaeec", "acquisition"), ("aaaec", "exploration"), ("aaaee", "classification")],
)
def test_a_free_worker_joins_the_first_part_that_is_short(scene, running, role):
    names = {name[0]: name for name in ("acquisition", "exploration", "classification")}
    seen = replace(scene(), limits=[Limit(0, high=9)])
    assert Asynchronous().role(seen, expected, Rota(6, [names[c] for c in running])).name == role


def test_hedge_credits_only_new_feasible_bests(scene):
    seen = scene(function=lambda x: np.array([1.0, 2, 3, 4, 9, 8, 7, 0, 5]))
    seen = replace(seen, limits=[Limit(0, high=6)])
    past = [f"acquisition by {name}" for name in "aaaabbbba"]
    batch = Asynchronous({"a": expected, "b": expected})
    drawn = [batch.role(seen, expected, Rota(1, [], past)).name[-1] for _ in range(400)]
    assert drawn.count("a") / 400 == pytest.approx(hedge(np.array([5, 0]), 9)[0], abs=0.02)


def test_a_reagent_that_keeps_failing_is_doubted_with_a_new_partner():
    axes, pairs = np.repeat([0, 1], 5), [(a, b) for a in range(5) for b in range(5)]
    points = np.array([np.r_[np.eye(5)[a], np.eye(5)[b]] for a, b in pairs])
    is_tried = np.array([(a + b) % 5 < 3 for a, b in pairs])
    table = Data.of(points, np.column_stack([points[:, 1], 1 - points[:, 0]]))[is_tried]
    odds = failures.Odds(axes, failures.train(axes, table, None, False), table)
    chances = np.exp(odds.log_chance(points[~is_tried]))
    assert chances[:2].max() < 0.5 < 0.7 < chances[2:].min()
