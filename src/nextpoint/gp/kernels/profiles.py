"""Correlation as a function of the distance r, in length scales.

Each profile takes r², which it may overwrite. It returns k(r), and a function that gives
k'(r)/r, since most callers need no gradient.
"""

from collections.abc import Callable

import numpy as np

from nextpoint.gp.arrays import Array

Profile = Callable[[Array], tuple[Array, Callable[[], Array]]]

# Smaller correlations are of no consequence, and their products would be subnormal numbers,
# which slow a factorisation several times over.
_LOWEST_EXPONENT = -80.0


def decay(exponent: Array) -> Array:
    np.maximum(exponent, _LOWEST_EXPONENT, out=exponent)
    return np.exp(exponent, out=exponent)


def matern12(squared: Array) -> tuple[Array, Callable[[], Array]]:
    """exp(−r). Its slope at r = 0, where it has a kink, is taken as zero."""
    r = np.sqrt(squared, out=squared)
    falloff = decay(-r)
    return falloff, lambda: falloff / np.where(r > 1e-12, -r, np.inf)


def matern32(squared: Array) -> tuple[Array, Callable[[], Array]]:
    """(1 + s) exp(−s), with s = √3 r."""
    s = np.sqrt(squared, out=squared)
    s *= np.sqrt(3.0)
    falloff = decay(-s)
    s += 1.0
    s *= falloff
    return s, lambda: -3.0 * falloff


def matern52(squared: Array) -> tuple[Array, Callable[[], Array]]:
    """(1 + s + s²/3) exp(−s), with s = √5 r."""
    s = np.sqrt(squared)
    s *= np.sqrt(5.0)
    falloff = decay(-s)
    s += 1.0
    s *= falloff
    squared *= falloff
    squared *= 5.0 / 3.0
    squared += s
    return squared, lambda: (-5.0 / 3.0) * s


def rbf(squared: Array) -> tuple[Array, Callable[[], Array]]:
    """exp(−r²/2)."""
    squared *= -0.5
    falloff = decay(squared)
    return falloff, lambda: -falloff


# From the roughest to the smoothest.
PROFILES: dict[str, Profile] = {
    "matern12": matern12,
    "matern32": matern32,
    "matern52": matern52,
    "rbf": rbf,
}
