"""Scores for what a measurement would teach about the best point, wherever that lies."""

import numpy as np
from scipy.special import entr, logsumexp, ndtri, softmax

from nextpoint.gp.acquisition.improvement import log_h
from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation
from nextpoint.gp.search.draws import Draws, roots, sobol_normals
from nextpoint.gp.search.scene import Field, Scene, in_chunks
from nextpoint.gp.search.scores.bounds import log_positive
from nextpoint.gp.search.scores.joint import MOST_PENDING

_SITES, _OUTCOMES = 24, 64
_ENTROPY_SITES, _ENTROPY_OUTCOMES, _FUNCTIONS = 12, 8, 64
# As a share of the sites' mean standard deviation.
_TEMPERATURE = 0.1


class _Preview:
    """How the means at some sites move once the pending points are measured, and then one more.

    Attributes:
        means: After each outcome of the pending points, shape (s, r).
    """

    def __init__(self, scene: Scene, pending: Array, sites: int, outcomes: int) -> None:
        self._scene, self.sites, pending = scene, scene.sites(sites), pending[-MOST_PENDING:]
        normals = sobol_normals(outcomes, len(pending) + 1, scene.rng)
        self.draws = Draws(scene.belief, pending, normals, is_noisy=True)
        self.links = self.draws.links(self.sites)
        self.means = scene.belief.mean(self.sites) + self.draws.normals @ self.links

    def of(self, points: Array) -> tuple[Array, Array]:
        """Return the points' own `means`, shape (s, m), and the slopes, shape (m, r + 1).

        A slope is the move for an outcome one standard deviation high. The last is the point's own.
        """
        belief, links = self._scene.belief, self.draws.links(points)
        mean, variance = belief.moments(points)
        variance = np.maximum(variance - np.square(links).sum(axis=0), 0.0)
        shared = belief.covariance(points, self.sites) - links.T @ self.links
        spread = deviation(variance + belief.noise_at(points) + 1e-9 * belief.model.signal)
        slopes = np.column_stack([shared, variance]) / spread[:, None]
        return mean + self.draws.normals @ links, slopes


def knowledge_gradient(scene: Scene) -> Field:
    """The expected rise of the best mean (Frazier et al. 2009)."""
    preview = _Preview(scene, scene.pending[:0], _SITES, 1)

    def field(points: Array) -> Array:
        (own,), slopes = preview.of(points)
        return log_envelope(np.column_stack([preview.means.repeat(len(own), axis=0), own]), slopes)

    return in_chunks(field)


def log_envelope(heights: Array, slopes: Array) -> Array:
    """Return log(E max_i(heights_i + slopes_i Z) − max_i heights_i) for each row, exactly.

    Each corner of the upper envelope adds its change of slope times h(−|z|).
    """
    rises, drops = slopes[:, None] - slopes[..., None], heights[..., None] - heights[:, None]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        crossings = drops / rises
    overtaken = np.where(rises > 0, crossings, np.inf)
    ends = overtaken.min(axis=2)
    starts = np.where(rises < 0, crossings, -np.inf).max(axis=2)
    is_earlier = np.tri(slopes.shape[1], k=-1, dtype=bool)
    is_hidden = ((rises == 0) & ((drops < 0) | ((drops == 0) & is_earlier))).any(axis=2)
    is_corner = (starts < ends) & (np.abs(ends) < 1e100) & ~is_hidden
    # Of the lines that overtake at one place, the steepest goes on.
    changes = np.where(overtaken == ends[..., None], rises, 0.0).max(axis=2)
    terms = np.log(np.where(is_corner, changes, 1.0)) + log_h(-np.abs(np.where(is_corner, ends, 0)))
    return logsumexp(np.where(is_corner, terms, -1e300), axis=1)


def joint_knowledge_gradient(scene: Scene) -> Field:
    """What one more point adds to that of the pending ones (Wu and Frazier 2016)."""
    preview = _Preview(scene, scene.pending, _SITES, _OUTCOMES)
    means, outcomes = preview.means, preview.draws.spare

    def field(points: Array) -> Array:
        own, slopes = preview.of(points)
        total = -2 * np.maximum(means.max(axis=1, keepdims=True), own)
        for luck in outcomes, -outcomes:  # In pairs, so that the estimate is never negative.
            elsewhere = (means[:, None] + luck[..., None] * slopes[:, :-1]).max(axis=2)
            total += np.maximum(elsewhere, own + luck * slopes[:, -1])
        return np.log(np.maximum(total.mean(axis=0) / 2, 0.0) + 1e-14 * slopes[:, -1] + 1e-300)

    return in_chunks(field)


def entropy_search(scene: Scene) -> Field:
    """The expected drop in the entropy of where the best point lies (Hennig and Schuler 2012)."""
    return _entropy_drop(scene, scene.pending[:0])


def joint_entropy_search(scene: Scene) -> Field:
    return _entropy_drop(scene, scene.pending)


def _entropy_drop(scene: Scene, pending: Array) -> Field:
    preview, belief = _Preview(scene, pending, _ENTROPY_SITES, _ENTROPY_OUTCOMES), scene.belief
    covariance = belief.covariance(preview.sites, preview.sites) - preview.links.T @ preview.links
    root, whitening = roots(covariance, belief.model.signal)
    normals = sobol_normals(_FUNCTIONS, len(root), scene.rng)
    temperature = _TEMPERATURE * deviation(np.diag(covariance)).mean()
    functions = (preview.means[:, None] + normals @ root.T) / temperature
    outcomes = ndtri((np.arange(_ENTROPY_OUTCOMES) + 0.5) / _ENTROPY_OUTCOMES)
    outcomes /= outcomes.std()

    def entropy(draws: Array) -> Array:
        """Takes the shape (..., outcomes, functions, sites)."""
        return entr(softmax(draws.astype(np.float32), axis=-1).mean(axis=-2)).sum(-1).mean(-1)

    before = entropy(functions)

    def field(points: Array) -> Array:
        slopes = preview.of(points)[1][:, :-1]
        # For a slope b = Rv, Rε − b vᵀε / (1 + √(1 − vᵀv)) has the covariance RRᵀ − bbᵀ.
        shares = slopes @ whitening.T
        left = np.sqrt(np.maximum(1 - np.square(shares).sum(axis=1, keepdims=True), 0.0))
        moves = outcomes[:, None] - (shares @ normals.T / (1 + left))[:, None]
        after = entropy(functions + moves[..., None] * slopes[:, None, None] / temperature)
        return log_positive((before - after).astype(float))

    return in_chunks(field)
