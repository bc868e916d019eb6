"""Scores that rest on whole functions drawn from the belief."""

import numpy as np
from scipy.special import erfcx, log_ndtr

from nextpoint.gp.arrays import Array
from nextpoint.gp.search.aims import deviation
from nextpoint.gp.search.draws import Draws
from nextpoint.gp.search.scene import Field, Scene
from nextpoint.gp.search.scores.bounds import log_positive

_SITES = 192
_MAXIMA = 16
# On the warped scale: a maximum lies at least this far above the best mean.
_HEADROOM = 1e-4


def thompson(scene: Scene) -> Field:
    """One draw (Thompson 1933). It is exact at the sites and smooth between, for any kernel."""
    sites = scene.sites(_SITES)
    draws = Draws(scene.belief, sites, scene.rng.normal(size=(1, len(sites) + 1)))

    def field(points: Array) -> Array:
        drawn = scene.belief.mean(points) + draws.normals[0] @ draws.links(points)
        return log_positive(scene.merit(drawn) - scene.best)

    return field


def max_value_entropy(scene: Scene) -> Field:
    """What a value would tell of the maximum's height (Wang and Jegelka 2017), without noise."""
    sites = scene.sites(_SITES)
    draws = Draws(scene.belief, sites, scene.rng.normal(size=(_MAXIMA, len(sites) + 1)))
    means = scene.belief.mean(sites)
    maxima = np.maximum((means + draws.deviations).max(axis=1), means.max() + _HEADROOM)

    def field(points: Array) -> Array:
        mean, variance = scene.moments(points)
        losses = truncation_entropy((maxima[:, None] - mean) / deviation(variance))
        return np.log(losses.mean(axis=0) + 1e-300)

    return field


def truncation_entropy(heights: Array) -> Array:
    """Return γφ(γ) / 2Φ(γ) − log Φ(γ): what a standard normal loses if cut off above γ."""
    heights = np.clip(heights, -1e3, 36.0)
    return heights / (np.sqrt(2 * np.pi) * erfcx(-heights / np.sqrt(2))) - log_ndtr(heights)
