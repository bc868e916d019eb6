"""One of HGDL's walkers: it climbs, and then seeks a root of the deflated gradient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls

from nextpoint.gp.arrays import Array, Mask
from nextpoint.gp.training.constrained import Slack
from nextpoint.gp.training.terrain import Spot, Terrain, curvature, highest

_STEPS, _HALVINGS, _LONGEST_STEP = 8, 3, 2.0
_FLAT_GRADIENT = 1e-6
# Rounding or a curved constraint may keep the gradient larger. Then a Newton step must promise
# less than this many nats.
_LEFT_TO_GAIN = 1e-3
_FLAT_CURVATURE = 1e-6
# Wider bumps would hide neighbours, and narrower ones would let an optimum count twice.
_RADII = 0.02, 0.5
_TOUCHING, _NUDGE = 1e-4, 1e-5


class Optimum(NamedTuple):
    """A point that meets the KKT conditions.

    Attributes:
        stds: From the curvature, along the moves that its limits and constraints leave free.
        least_curvature: Among those moves, or None if there are none.
        is_held: The coordinates that a limit or a constraint holds back.
    """

    position: Array
    value: float
    stds: Array
    least_curvature: float | None
    is_held: Mask

    @property
    def radius(self) -> float:
        return float(np.clip(1 / (self.least_curvature or np.inf), *_RADII))

    def covers(self, position: Array) -> bool:
        return bool(np.linalg.norm(position - self.position) < self.radius)


class _Footing(NamedTuple):
    """The gradient, less what the limits and constraints that are touched push back with.

    Attributes:
        normals: A row for each of those that push.
        forces: The Lagrange multiplier of each constraint.
    """

    position: Array
    value: float
    residual: Array
    normals: Array
    forces: Array


def walk(terrain: Terrain, known: Sequence[Optimum], start: Array) -> tuple[Spot, Optimum | None]:
    """Return the highest spot on the way, and the optimum at its end if that is a new one."""
    best = terrain.climb(start)
    if not np.isfinite(best.value):
        return best, None
    here, is_quadratic = _footing(terrain, best.position), False
    for _ in range(_STEPS):
        if not is_quadratic:
            bends, axes = _bends(terrain, here)
        size = _deflated_size(known, here)
        if size < _FLAT_GRADIENT or not (there := _stepped(terrain, known, here, bends, axes)):
            break
        is_quadratic = _deflated_size(known, there) < 0.1 * size
        here, best = there, highest(best, Spot(there.position, there.value))
    if any(each.covers(here.position) for each in known) or (bends < -_FLAT_CURVATURE).any():
        return best, None
    bends = np.maximum(bends, _FLAT_CURVATURE)
    if 0.5 * np.square(here.residual @ axes) @ (1 / bends) > _LEFT_TO_GAIN:
        return best, None
    stds, is_held = np.sqrt(axes**2 @ (1 / bends)), np.abs(here.normals).sum(axis=0) > _NUDGE
    least = float(bends[0]) if len(bends) else None
    return best, Optimum(here.position, here.value, stds, least, is_held)


def deflation(known: Sequence[Optimum], position: Array) -> tuple[float, Array]:
    """Return D = Π 1/(1 − b), for a unit bump b on each optimum, and the gradient of log D."""
    factor, slope = 1.0, np.zeros(len(position))
    for each in (each for each in known if each.covers(position)):
        offset = (position - each.position) / each.radius
        room = max(1 - float(offset @ offset), 1e-12)
        gap = max(-float(np.expm1(1 - 1 / room)), 1e-30)
        factor /= gap
        slope -= 2 * (1 - gap) / gap * offset / (each.radius * room**2)
    return factor, slope


def _deflated_size(known: Sequence[Optimum], here: _Footing) -> float:
    return deflation(known, here.position)[0] * float(np.linalg.norm(here.residual))


def _stepped(
    terrain: Terrain, known: Sequence[Optimum], here: _Footing, bends: Array, axes: Array
) -> _Footing | None:
    """Take a Newton step on G = D∇f, which is no function's gradient, so backtrack on ‖G‖."""
    step = axes @ (here.residual @ axes / np.where(bends, bends, _FLAT_CURVATURE))
    # The Jacobian DH + ∇f∇Dᵀ differs from DH in one rank, which only rescales the step.
    step /= (1 - float(deflation(known, here.position)[1] @ step)) or 1.0
    step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
    for halvings in range(_HALVINGS):
        if terrain.allows(trial := np.clip(here.position + step / 2**halvings, *terrain.limits)):
            there = _footing(terrain, trial)
            is_nearer = _deflated_size(known, there) < _deflated_size(known, here)
            if is_nearer and np.isfinite(there.value):
                return there
    return None


def _footing(terrain: Terrain, position: Array) -> _Footing:
    value, gradient = terrain.objective(position)
    (lows, highs), unit = terrain.limits, np.eye(len(position))
    normals, gaps = np.vstack([unit, -unit]), np.concatenate([position - lows, highs - position])
    if terrain.slack:
        normals = np.vstack([normals, _slopes(terrain.slack, position)])
        gaps = np.concatenate([gaps, terrain.slack(position)])
    sizes, forces = np.linalg.norm(normals, axis=1), np.zeros(len(gaps))
    normals = normals / (sizes := np.where(sizes, sizes, np.nan))[:, None]
    if (is_touched := gaps / sizes < _TOUCHING).any():
        forces[is_touched] = nnls(normals[is_touched].T, -gradient)[0]
    residual = gradient + forces[forces > 0] @ normals[forces > 0]
    multipliers = np.nan_to_num(forces / sizes)[2 * len(position) :]
    return _Footing(position, value, residual, normals[forces > 0], multipliers)


def _bends(terrain: Terrain, here: _Footing) -> tuple[Array, Array]:
    """Return the Lagrangian's curvatures along the free moves, ascending, and their directions."""

    def lagrangian(position: Array) -> tuple[float, Array]:
        value, gradient = terrain.objective(position)
        if terrain.slack and here.forces.any():
            gradient = gradient + here.forces @ _slopes(terrain.slack, position)
        return value, gradient

    free = null_space(here.normals) if len(here.normals) else np.eye(len(here.position))
    bends, turns = np.linalg.eigh(curvature(lagrangian, here.position, here.residual, free))
    return bends, free @ turns


def _slopes(slack: Slack, position: Array) -> Array:
    nudges = _NUDGE * np.eye(len(position))
    rises = [slack(position + nudge) - slack(position - nudge) for nudge in nudges]
    return np.nan_to_num(np.transpose(rises) / (2 * _NUDGE), posinf=0.0, neginf=0.0)
