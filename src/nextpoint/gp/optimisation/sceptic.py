"""A second opinion on where a higher hill could be.

A search crowds its measurements on one hill. The model trained on them is then smooth and sure
of itself, and expects nothing of the rest. The sceptic is rough, and expects an ordinary value
wherever it has none nearby.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.acquisition.improvement import log_expected_improvement
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.kernels import PROFILES
from nextpoint.gp.kernels.stationary import squared_distances
from nextpoint.gp.model import Model
from nextpoint.gp.optimisation.offers import best_of
from nextpoint.gp.optimisation.proposals import along_axes

_ROUGH = PROFILES["matern32"]
# Its lengths as shares of the model's, and the longest, for all axes together and for one alone.
_JOINT_SHARE, _SINGLE_SHARE, _LONGEST = 0.5, 0.7, 0.2
# The shares of the variance that the axes may explain one by one.
_ADDITIVE_SHARES = 0.0, 0.5, 0.9
# On the standardised scale. More noise than this may well be ripples.
_NOISES = 1e-3, 0.1
# A smaller gain is left to the turns that refine.
_MARGIN = 0.1
# The most candidates from anywhere, and of their pairs with rows, which set the time taken.
_MOST_DONORS, _MOST_PAIRS = 256, 10_000


def long_shot(
    posterior: Posterior, believed: Array, far: Array, domain: Domain, rng: np.random.Generator
) -> Array:
    """Return the point of which the sceptic expects most, shape (1, d), or none.

    It chooses among some of `far`, and points that differ from the best on one axis.
    """
    if not len(far):
        return far
    known = posterior.factor.points
    donors = rng.permutation(far)[: min(_MOST_DONORS, _MOST_PAIRS // len(known))]
    in_line = along_axes(known[np.argmax(believed)], donors[::2], domain, rng)
    points = np.concatenate([donors, in_line])
    values = np.concatenate([posterior.values, believed[len(posterior.values) :]])
    usual = np.median(posterior.values)
    noise = np.clip(posterior.expected_noise, *_NOISES)
    among, across = (
        _correlations(posterior.model, domain.axes, rows, known) for rows in (known, points)
    )
    mixes = [np.array([1.0 - share, share]) for share in _ADDITIVE_SHARES]
    fits = [_fit(np.tensordot(mix, among, 1), noise, values - usual) for mix in mixes]
    best = int(np.argmax([evidence for evidence, _, _ in fits]))
    _, lower, whitened = fits[best]
    projected = solve_triangular(
        lower, np.tensordot(mixes[best], across, 1).T, lower=True, check_finite=False
    )
    variance = 1.0 - np.square(projected).sum(axis=0)
    target = believed.max() + _MARGIN
    gains = log_expected_improvement(usual + whitened @ projected, variance, target)[0]
    return best_of(Scored(points, gains)).points


def _correlations(model: Model, axes: Indices, a: Array, b: Array) -> Array:
    """Return those over all axes together, and the mean of each axis's own, shape (2, n, m).

    The second carries what is learned of one parameter to places where the others differ.
    """
    lengths, count = model.kernel.lengths, axes.max() + 1
    joint = np.minimum(_JOINT_SHARE * lengths, _LONGEST * np.sqrt(count))
    single = np.minimum(_SINGLE_SHARE * lengths, _LONGEST)
    # Single precision is ample beside the least noise, and twice as quick.
    left, right = ((rows / single).T.astype(np.float32) for rows in (a, b))
    additive = np.zeros((len(a), len(b)), np.float32)
    for axis in range(count):
        first, *others = (
            np.square(left[i, :, None] - right[i]) for i in np.flatnonzero(axes == axis)
        )
        additive += _ROUGH(sum(others, first))[0]
    together = _ROUGH(squared_distances(a / joint, b / joint).astype(np.float32))[0]
    return np.stack([together, additive / int(count)])


def _fit(correlations: Array, noise: float, values: Array) -> tuple[float, Array, Array]:
    """Return the log likelihood at the best signal, the Cholesky factor L, and L⁻¹values."""
    lower = cholesky(correlations + noise * np.eye(len(values)), lower=True, check_finite=False)
    whitened = solve_triangular(lower, values, lower=True, check_finite=False)
    misfit = 0.5 * len(values) * np.log(whitened @ whitened + 1e-300)
    return -misfit - np.log(np.diagonal(lower)).sum(), lower, whitened
