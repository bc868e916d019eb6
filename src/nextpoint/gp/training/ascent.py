"""BFGS for a log posterior, where each evaluation is costly.

Unlike a general optimiser it stops in the objective's own unit, once under a fraction of a nat is
left to gain, and it hands on the curvature that it learned, so a warm start takes Newton steps.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array

Objective = Callable[[Array], tuple[float, Array]]
# The lowest and the highest value of each parameter.
Bounds = tuple[Array, Array]

_LONGEST_STEP = 2.0
_PARAMETER_LIMIT = 25.0


class Summit(NamedTuple):
    """Where an ascent ended. `covariance` estimates minus the inverse Hessian there."""

    parameters: Array
    value: float
    covariance: Array


def ascend(
    objective: Objective,
    start: Array,
    covariance: Array,
    *,
    tolerance: float = 0.02,
    evaluations: int = 60,
    rival: float = -np.inf,
    bounds: Bounds | None = None,
) -> Summit:
    """Maximise. The result is never worse than the start.

    Args:
        objective: Returns the value, −∞ where there is none, and its gradient.
        covariance: A first estimate of minus the inverse Hessian.
        tolerance: Stop when the last step and the next each gain about this little.
        evaluations: Stop after this many.
        rival: Give up once this value is clearly out of reach.
    """
    lows, highs = limited(bounds) if bounds else (-_PARAMETER_LIMIT, _PARAMETER_LIMIT)
    position = np.clip(start, lows, highs) if bounds else start
    value, gradient = objective(position)
    gained, shrink = 0.0, 1.0
    for used in range(1, evaluations):
        step = covariance @ gradient
        if (
            bounds
            and (is_held := np.where(gradient < 0, position <= lows, position >= highs)).any()
        ):
            # The Newton step of the others, given that these stay where they are.
            links = covariance[:, is_held]
            step = (step - links @ np.linalg.lstsq(links[is_held], step[is_held])[0]) * ~is_held
        expected = 0.5 * float(gradient @ step)
        if expected < tolerance and gained < 10 * tolerance:
            break
        if used > 2 and value + 4 * (expected + gained) < rival:
            break
        step *= shrink * min(1.0, _LONGEST_STEP / max(np.abs(step).max(), 1e-12))
        trial = np.clip(position + step, lows, highs)
        new_value, new_gradient = objective(trial)
        if np.isfinite(new_value):
            covariance = _learn(
                covariance, trial - position, (gradient - new_gradient) * (lows < highs)
            )
        if new_value > value:
            gained, shrink = new_value - value, 1.0
            position, value, gradient = trial, new_value, new_gradient
        elif (shrink := shrink / 2) < 0.02:
            break
    return Summit(position, value, covariance)


def limited(bounds: Bounds) -> Bounds:
    """Narrow a user's bounds to what is safe to compute with, as far as they allow."""
    return np.clip(-_PARAMETER_LIMIT, *bounds), np.clip(_PARAMETER_LIMIT, *bounds)


def _learn(covariance: Array, step: Array, fall: Array) -> Array:
    """The BFGS update, given the fall of the gradient along a step."""
    bend = float(step @ fall)
    if bend <= 1e-10 * np.linalg.norm(step) * np.linalg.norm(fall):
        return 2.0 * covariance  # No summit in sight along this step: stride out.
    spread = covariance @ fall
    cross = np.outer(step, spread)
    return covariance + ((1 + fall @ spread / bend) * np.outer(step, step) - cross - cross.T) / bend
