"""Monte-Carlo scores: what one more point adds to the best of a set (Wilson et al. 2018)."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.draws import Draws, sobol_normals
from nextpoint.gp.search.scene import Field, Scene
from nextpoint.gp.search.scores.bounds import log_positive

# Takes the means, shape (m,), and the samples' deviations from them, shape (s, m).
Utility = Callable[[Array, Array], Array]

_SAMPLES = 512
MOST_PENDING, _MOST_RIVALS = 128, 32
_TEMPERATURE = 0.01


def improvement(scene: Scene) -> Field:
    return _added(scene, scene.pending, lambda mean, e: np.maximum(mean + e - scene.best, 0.0))


def probability(scene: Scene) -> Field:
    return _added(
        scene, scene.pending, lambda mean, e: expit((mean + e - scene.best) / _TEMPERATURE)
    )


def regret(scene: Scene) -> Field:
    """The simple regret: the best value of the batch."""
    return _added(scene, scene.pending, lambda mean, e: mean + e - scene.best, is_signed=True)


def confidence(scene: Scene, kappa: float = 2.0) -> Field:
    def bound(mean: Array, deviations: Array) -> Array:
        return mean + kappa * np.sqrt(np.pi / 2) * np.abs(deviations) - scene.best

    return _added(scene, scene.pending, bound, is_signed=True)


def noisy_improvement(scene: Scene) -> Field:
    """The best value so far is drawn too, rather than taken as known (Letham et al. 2019)."""
    ranking = scene.ranking
    rivals = ranking.points[ranking.is_feasible & ~ranking.is_pending][:_MOST_RIVALS]
    return _added(scene, np.concatenate([scene.pending, rivals]), np.add)


def _added(scene: Scene, held: Array, utility: Utility, *, is_signed: bool = False) -> Field:
    """Score the rise in the mean of the best utility, when a point joins those that are held."""
    held = held[-MOST_PENDING:]
    draws = Draws(scene.belief, held, sobol_normals(_SAMPLES, len(held) + 1, scene.rng))
    if len(held):
        best = utility(scene.belief.mean(held), draws.deviations).max(axis=1, keepdims=True)

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        utilities = utility(mean, draws.continued(points, variance))
        gains = (np.maximum(utilities - best, 0.0) if len(held) else utilities).mean(axis=0)
        if is_signed and not len(held):
            return log_positive(gains)
        # Where no sample gains, the least known point is the best.
        return np.log(gains + 1e-14 * variance + 1e-300)

    return field
