"""How much a gain counts, given that a measurement may fail or break a limit."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.failures import Odds, are_failures
from nextpoint.gp.search.scene import Field, Scene

# Between these shares of failures among the latest rows, the chance asked for rises like this.
_LATEST, _SHARES, _CHANCES = 10, (0.3, 0.6), (0.45, 0.92)
# The powers of the chance, below the usual one and below that which is asked for.
_DISLIKE, _STEEPNESS = 3.0, 100.0


def feasibility(scene: Scene) -> Field:
    """The chance of neither (Gardner et al. 2014; Gelbart et al. 2014)."""
    return scene.log_feasible


def caution(scene: Scene) -> Field:
    """As `feasibility`, but a point must be likelier to succeed the more have failed of late.

    A failure tells nothing of the output, so the gain stays high where measurements fail, and
    outweighs any mere chance.
    """
    if scene.odds is None:
        return scene.log_within_limits
    success = _success(scene.odds, are_failures(scene.data)[-_LATEST:].mean())
    return lambda points: scene.log_within_limits(points) + success(points)


def _success(odds: Odds, failing: float) -> Field:
    """Failures that strike anywhere cannot be avoided, so chances count against the usual one."""
    usual = odds.log_usual()
    least = min(np.log(np.interp(failing, _SHARES, _CHANCES)), usual)

    def field(points: Array) -> Array:
        chances = odds.log_chance(points)
        below_usual, below_least = np.minimum(chances - np.array([[usual], [least]]), 0.0)
        return _DISLIKE * below_usual + _STEEPNESS * below_least

    return field
