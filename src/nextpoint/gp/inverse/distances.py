"""How far a sample lies from a target sample."""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np
from scipy import stats

from nextpoint.gp.arrays import Array

Distance = Callable[[Array, Array], float]

_GRID = 512
_MOST_KERNELS = 1024
_RESAMPLES = 10
# Replicates lie within the tolerance this often.
_COVERED = 0.9


def wasserstein(target: Array, sample: Array) -> float:
    """The area between the two cumulative distributions, in the unit of the values."""
    return float(stats.wasserstein_distance(target, sample))


def kullback_leibler(target: Array, sample: Array) -> float:
    """KL(target ‖ sample) between kernel density estimates, in nats."""
    margin = 4 * _bandwidth(target)
    grid, cell = np.linspace(target.min() - margin, target.max() + margin, _GRID, retstep=True)
    # A sample of equal values still gets a width, and none is narrower than the grid can show.
    wanted, found = _density(target, grid, cell), _density(sample, grid, cell)
    return max(float(np.average(np.log(wanted / found), weights=wanted)), 0.0)


DISTANCES: dict[str, Distance] = {"wasserstein": wasserstein, "kl": kullback_leibler}


def scatter(distance: Distance, replicates: Sequence[Array]) -> float:
    """Return the distance within which most pairs of replicates lie."""
    return float(np.quantile([distance(*pair) for pair in permutations(replicates, 2)], _COVERED))


def resampled(target: Array) -> list[Array]:
    """Stand in for replicates, as far as the target's values are independent."""
    return list(np.random.default_rng(0).choice(target, (_RESAMPLES, len(target))))


def _bandwidth(sample: Array) -> float:
    """Silverman's rule."""
    spread = min(sample.std(), stats.iqr(sample) / 1.34) or sample.std()
    return float(0.9 * spread * min(len(sample), _MOST_KERNELS) ** -0.2)


def _density(sample: Array, grid: Array, narrowest: float) -> Array:
    """One more kernel has heavy tails, so that a far-off sample's divergence stays finite."""
    width, spread = max(_bandwidth(sample), narrowest), max(sample.std(), narrowest)
    if len(sample) > _MOST_KERNELS:
        sample = np.quantile(sample, (np.arange(_MOST_KERNELS) + 0.5) / _MOST_KERNELS)
    kernels = np.exp(-0.5 * ((grid[:, None] - sample) / width) ** 2).sum(axis=1)
    tails = 1 / (np.pi * spread * (1 + ((grid - np.median(sample)) / spread) ** 2))
    return (kernels / (width * np.sqrt(2 * np.pi)) + tails) / (len(sample) + 1)
