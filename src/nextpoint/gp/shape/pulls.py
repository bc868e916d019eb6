"""Sums of a belief's covariances with fixed points, which is how they move its mean."""

from functools import singledispatch

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.shape.lattice import Functions


@singledispatch
def pulled(belief: Belief, anchors: Array, weights: Array) -> Functions:
    """Return x ↦ mean(x) + covariance(x, anchors) @ weights, for weights of shape (a, count)."""
    return lambda points: (
        belief.mean(points)[:, None] + belief.covariance(points, anchors) @ weights
    )


@pulled.register
def _(belief: Posterior, anchors: Array, weights: Array) -> Functions:
    """One solve serves all points, which then cost O(n) each and not O(n²)."""
    model, weights = belief.model, belief.model.signal * weights
    own = -belief.factor.solve(belief.project(anchors) @ weights, transposed=True)
    own[: len(belief.weights)] += belief.weights[:, None]
    rows, both = np.vstack([anchors, belief.factor.points]), np.vstack([weights, own])
    return lambda points: model.prior_mean(points)[:, None] + model.kernel(points, rows) @ both
