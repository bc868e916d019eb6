"""Block Metropolis sampling, for a log density that has no gradient.

During burn-in each block's steps are tuned in size and shape (Vihola 2012). They are then left
alone, so the draws are those of a plain Markov chain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array, Indices

# Gives −∞ where a proposal is refused.
LogDensity = Callable[[Array], float]

_ACCEPTANCE = 0.25
# The best step for a normal density, in standard deviations (Roberts, Gelman and Gilks 1997).
_STRIDE = 2.38


@dataclass(frozen=True)
class Chain:
    """All that is needed to go on.

    Attributes:
        steps: For each block, the matrix that turns normal numbers into a proposed move.
        burnt: The sweeps of burn-in so far.
        samples: The position after each later sweep, with its log density in `densities`.
        accepted: The proposals taken during those.
    """

    position: Array
    density: float
    blocks: tuple[Indices, ...]
    steps: tuple[Array, ...]
    samples: Array
    densities: Array
    burnt: int = 0
    accepted: int = 0

    @property
    def acceptance(self) -> float:
        return self.accepted / max(len(self.samples) * len(self.blocks), 1)


def metropolis(
    log_density: LogDensity,
    start: Array,
    blocks: Sequence[Indices],
    rng: np.random.Generator,
    *,
    burn_in: int,
    draws: int,
    covariance: Array | None = None,
) -> Chain:
    """Start a chain. This costs one evaluation, and one more for each block in each sweep.

    Args:
        blocks: The parameters that move together. Those in no block stay as they are.
        covariance: A first guess at that of the density.
    """
    guess = np.eye(len(start)) if covariance is None else covariance
    steps = tuple(
        _STRIDE / np.sqrt(len(each)) * _root(guess[np.ix_(each, each)]) for each in blocks
    )
    none = np.empty((0, len(start)))
    chain = Chain(start, log_density(start), tuple(blocks), steps, none, np.empty(0))
    return advance(chain, log_density, rng, burn_in=burn_in, draws=draws)


def advance(
    chain: Chain, log_density: LogDensity, rng: np.random.Generator, *, burn_in: int, draws: int
) -> Chain:
    """Return the chain after so many more sweeps of each kind."""
    position, density, steps = chain.position, chain.density, list(chain.steps)
    samples, densities, accepted = np.empty((draws, len(position))), np.empty(draws), 0
    for sweep in range(burn_in + draws):
        for index, block in enumerate(chain.blocks):
            shock = rng.standard_normal(len(block))
            trial = position.copy()
            trial[block] += steps[index] @ shock
            value = log_density(trial)
            chance = float(np.exp(min(value - density, 0.0))) if np.isfinite(value) else 0.0
            if rng.random() < chance:
                position, density, accepted = trial, value, accepted + (sweep >= burn_in)
            if sweep < burn_in:
                steps[index] = _tuned(steps[index], shock, chance, chain.burnt + sweep + 1)
        if sweep >= burn_in:
            samples[sweep - burn_in], densities[sweep - burn_in] = position, density
    return Chain(
        position,
        density,
        chain.blocks,
        tuple(steps),
        np.concatenate([chain.samples, samples]),
        np.concatenate([chain.densities, densities]),
        chain.burnt + burn_in,
        chain.accepted + accepted,
    )


def _tuned(step: Array, shock: Array, chance: float, sweeps: int) -> Array:
    """Stretch the step along the direction just tried, or shrink it."""
    rate = min(2.0, 2.0 * len(shock) * sweeps ** (-2 / 3))
    stretch = np.expm1(rate * (chance - _ACCEPTANCE))
    return step + stretch * np.outer(step @ shock, shock) / (shock @ shock)


def _root(covariance: Array) -> Array:
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(np.maximum(variances, 1e-12))
