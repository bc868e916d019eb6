"""Many local searches at once, which only ever visit legal points."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.inverse.work import Work

Cost = Callable[[Array], Array]


def moved(domain: Domain, points: Array, moves: Array) -> Array:
    """Return legal points close to points + moves, row for row. One without any stays put."""
    legal = domain.legalise(points + moves * domain.ordered)
    if len(legal) == len(points):
        return legal
    if not len(legal):
        return points
    halves = zip(np.array_split(points, 2), np.array_split(moves, 2), strict=True)
    return np.concatenate([moved(domain, *half) for half in halves])


def hollows(points: Array, costs: Array) -> Indices:
    """Return the rows that cost less than their neighbours, the cheapest first."""
    count = min(2 * points.shape[1] + 3, 24, len(points))
    neighbours = KDTree(points).query(points, np.arange(count) + 1)[1]
    rows = np.flatnonzero(costs <= costs[neighbours].min(axis=1))
    return rows[np.argsort(costs[rows])]


def improved(domain: Domain, cost: Cost, points: Array, costs: Array, moves: Array) -> Indices:
    """Take each point's best move in place, if it is a gain. Return the rows that moved.

    Args:
        moves: Shape (m, tries, d).
    """
    starts = points.repeat(moves.shape[1], axis=0)
    trials = moved(domain, starts, moves.reshape(starts.shape))
    tried = cost(trials)
    best = tried.reshape(len(points), -1).argmin(axis=1) + moves.shape[1] * np.arange(len(points))
    rows = np.flatnonzero(tried[best] < costs)
    points[rows], costs[rows] = trials[best[rows]], tried[best[rows]]
    return rows


def descend(
    domain: Domain,
    cost: Cost,
    starts: Array,
    rounds: int,
    rng: np.random.Generator,
    guide: Callable[[Array], Array] | None = None,
) -> Work[Array]:
    """Try mirrored random moves, whose size follows their success, and any that a guide offers."""
    points, costs, radii = starts.copy(), cost(starts), np.full(len(starts), 0.1)
    for turn in range(rounds if domain.ordered.any() else 0):
        moves = radii[:, None, None] * rng.standard_normal((len(points), 2, points.shape[1]))
        offered = [guide(points)] if guide else []
        tries = np.concatenate([moves, -moves, *offered], axis=1)
        radii[improved(domain, cost, points, costs, tries)] *= 2.0
        radii = np.minimum(0.6 * radii, 0.3)
        yield turn / rounds
    return points
