"""Finding the top of any field, with no gradient.

At these sizes a call costs more than its arithmetic, so there are few rounds of many points. Steps
follow the differences between good points, which line up with the ridge along a limit.
"""

import numpy as np

from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.arrays import Array
from nextpoint.gp.optimisation.offers import joined
from nextpoint.gp.optimisation.polish import MANY_ROWS
from nextpoint.gp.search.scene import Field, Scene

_NEAR = 128
_ROUNDS, _TRIALS, _ELITE = 6, 48, 8
# In length scales: the sizes of the first round's steps, and how they shrink.
_SHORTEST, _LONGEST, _SHRINKING = 3e-3, 0.3, 0.5


def climb(scene: Scene, field: Field, rounds: int = _ROUNDS) -> Scored:
    """Score points near the leaders and all over the domain, and polish the best of each kind."""
    offers = [Scored(each, field(each)) for each in (scene.near(_NEAR), scene.far) if len(each)]
    if not offers:
        return Scored(scene.far, np.empty(0))
    if not scene.domain.ordered.any():
        return joined(offers)
    elites = [_leading(offer) for offer in offers]
    for turn in range(rounds if len(scene.data) <= MANY_ROWS else min(rounds, 2)):
        trials = [_trials(scene, elite.points, _SHRINKING**turn) for elite in elites]
        if not sum(map(len, trials)):
            break
        gains = np.split(field(np.concatenate(trials)), np.cumsum([len(t) for t in trials])[:-1])
        found = map(Scored, trials, gains)
        elites = [_leading(joined(pair)) for pair in zip(elites, found, strict=True)]
    return joined([*elites, *offers])


def _leading(offer: Scored) -> Scored:
    rows = np.argsort(-offer.log_gains, kind="stable")[:_ELITE]
    return Scored(offer.points[rows], offer.log_gains[rows])


def _trials(scene: Scene, elite: Array, scale: float) -> Array:
    rng, half = scene.rng, _TRIALS // 2
    sizes = scale * _SHORTEST * (_LONGEST / _SHORTEST) ** np.linspace(0, 1, half)[:, None]
    blind = sizes * scene.lengths * rng.normal(size=(half, elite.shape[1]))
    blind /= np.sqrt(scene.domain.ordered.sum())
    # Mostly away from the runners-up, as they lie downhill.
    shares = rng.normal(0.3, 1.0, (half, len(elite))) * (rng.random((half, len(elite))) < 0.3)
    informed = shares @ (elite[0] - elite) * rng.random((half, 1)) + 0.05 * blind
    return scene.domain.legalise(
        elite[0] + np.concatenate([blind, informed]) * scene.domain.ordered
    )
