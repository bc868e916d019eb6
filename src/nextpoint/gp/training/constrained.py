"""Climbing under constraints between hyperparameters."""

from collections.abc import Callable

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.training.ascent import Bounds, Objective, Summit, ascend, limited

# Takes the parameters, and is negative for each constraint that they break.
Slack = Callable[[Array], Array]

# SLSQP ends on either side of a constraint, so it aims this far inside.
_MARGIN = 1e-8


def ascend_within(
    objective: Objective,
    slack: Slack,
    start: Summit,
    bounds: Bounds,
    tolerance: float,
    evaluations: int,
) -> Summit:
    """Maximise by SLSQP, from the nearest parameters that meet the constraints."""
    first = nearest_allowed(slack, start.parameters, bounds)
    if (slack(first) < 0).any():  # None were found, so only the bounds can hold.
        return ascend(
            objective, start.parameters, start.covariance, evaluations=evaluations, bounds=bounds
        )
    scales = np.sqrt(np.clip(np.diag(start.covariance), 1e-6, 1.0))
    last = _sequential(objective, slack, first, scales, bounds, 0.1 * tolerance, evaluations)
    ends = first, nearest_allowed(slack, last, bounds)
    summits = [Summit(end, objective(end)[0], start.covariance) for end in ends]
    return max(summits, key=lambda each: (bool((slack(each.parameters) >= 0).all()), each.value))


def nearest_allowed(slack: Slack, start: Array, bounds: Bounds) -> Array:
    """Return the nearest parameters that meet the constraints, or the last that were tried."""
    found = np.clip(start, *limited(bounds))
    for _ in range(2):
        if (slack(found) >= 0).all():
            break

        def nearness(parameters: Array, origin: Array = found) -> tuple[float, Array]:
            return -0.5 * float(np.square(parameters - origin).sum()), origin - parameters

        found = _sequential(nearness, slack, found, np.ones(len(found)), bounds, 1e-12, 25)
    return found


def _sequential(
    objective: Objective,
    slack: Slack,
    start: Array,
    scales: Array,
    bounds: Bounds,
    tolerance: float,
    steps: int,
) -> Array:
    from scipy.optimize import approx_fprime, minimize

    lows, highs = limited(bounds)
    # The slacks come in the user's units, which may be of any size.
    slopes = np.nan_to_num(np.atleast_2d(approx_fprime(start, slack)))
    sizes = np.where(slopes.any(axis=1), np.linalg.norm(slopes, axis=1), 1.0)

    if (slack(start) < 0)[~slopes[:, lows < highs].any(axis=1)].any():
        return start  # Nothing that may move would mend it.

    def cost(moves: Array) -> tuple[float, Array]:
        value, gradient = objective(start + scales * moves)
        return (-value, -scales * gradient) if np.isfinite(value) else (1e12, 0.0 * moves)

    def room(moves: Array) -> Array:
        return slack(start + scales * moves) / sizes - _MARGIN

    result = minimize(
        cost,
        np.zeros(len(start)),
        jac=True,
        method="SLSQP",
        bounds=np.column_stack([lows - start, highs - start]) / scales[:, None],
        constraints={"type": "ineq", "fun": room},
        options={"maxiter": steps, "ftol": tolerance},
    )
    return np.clip(start + scales * np.nan_to_num(result.x), lows, highs)
