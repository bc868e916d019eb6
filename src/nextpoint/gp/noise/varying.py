"""Noise whose size varies over the space: a second GP, of its logarithm (after Kersting 2007)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, polygamma

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.kernels import Kernel
from nextpoint.gp.knowledge import Training
from nextpoint.gp.model import Model
from nextpoint.gp.noise.misses import Misses
from nextpoint.gp.noise.rows import Memo, some_rows
from nextpoint.gp.noise.scatter import Scatter, warped
from nextpoint.gp.noise.sites import with_scatter, with_typical_noise
from nextpoint.gp.priors import Normal
from nextpoint.gp.training.fitting import Fit, neighbourhoods, refit
from nextpoint.gp.training.selection import Family
from nextpoint.gp.warps import Linear, Warp

# The noise is learned from this many rows, in blocks, and their errors pooled in cells.
_ROWS, _BLOCK, _CELLS, _CELL_ROWS = 4096, 256, 128, 4
_TRAINING_ROWS, _ROUNDS = 1024, 3
_LENGTH, _LENGTH_SPREAD, _SIGNAL = 0.2, 0.8, Normal(-1.5, 2.0)
# Where noise is a smaller share of an error than this, steps are taken as if it were this.
_LEAST_SHARE = 0.4
_LEAST_LOG, _MOST_LOG = -18.0, 5.0
# To be noticed, noise must be this share of the typical error, and uneven by so many nats.
_FEWEST_ROWS, _GLANCED_ROWS, _GLANCED_BLOCK = 48, 512, 128
_NOTICED_SHARE, _UNEVEN = 0.6, 9.0
# Where this share of the values are one and the same, their noise would seem to be nothing.
_TIES = 0.2
# To be kept, it must gain this many nats a row, and may raise the errors by this factor.
_GAIN, _TOLERATED = 0.05, 1.01


@dataclass(frozen=True)
class Varying(Scatter):
    """The variance exp(level + kernel(x, centres) weights) under `warp`, on top of a stated one.

    Attributes:
        stated: The stated variance of a typical measurement.
    """

    warp: Warp
    kernel: Kernel
    centres: Array
    weights: Array
    level: float
    stated: float = 0.0

    @property
    def name(self) -> str:
        return "varying"

    def learned(self, points: Array) -> Array:
        logs = self.level + self.kernel(points, self.centres) @ self.weights
        return np.exp(np.clip(logs, _LEAST_LOG, _MOST_LOG))

    def stand_ins(self, data: Data) -> Data:
        return self._memo.stand_ins(data, self._computed)

    def variance(self, belief: Belief, points: Array) -> Array:
        return self.learned(points) + self.stated

    @cached_property
    def _memo(self) -> Memo:
        return Memo()

    def _computed(self, data: Data) -> Data:
        stds = np.sqrt(self.learned(data.points)) / self.warp.slope(data.values)
        return replace(data, stds=np.hypot(stds, np.nan_to_num(data.stds)))


def learn_varying(
    axes: Indices, training: Training, data: Data, previous: Fit | None, quick: bool
) -> Fit:
    """A `Stage`: train the function and its noise in turn."""
    if previous is None or not isinstance(previous.model.scatter, Varying):
        few = data[some_rows(len(data), _TRAINING_ROWS)]
        previous = _started(axes, training, data, training(few, previous, True))
    return _continued(axes, training, data, previous, quick)


def learn_if_varying(
    axes: Indices, training: Training, data: Data, previous: Fit | None, quick: bool
) -> Fit:
    """A `Stage`: keep the noise constant unless the errors show clearly that it is not.

    Fine structure also makes errors uneven, but taking it for noise makes them larger.
    """
    if previous is not None and isinstance(previous.model.scatter, Varying):
        if quick:
            return _continued(axes, training, data, previous, quick)
        previous = with_scatter(previous, Scatter())
    plain = training(data, previous, quick)
    if quick or not _seems_to_vary(plain.model, data):
        return plain
    fit = _continued(axes, training, data, _started(axes, training, data, plain), quick)
    before, after = (Misses.of(each.model, data, _ROWS, _BLOCK) for each in (plain, fit))
    gain = after.log_score(fit.model) - before.log_score(plain.model)
    is_likelier = gain > _UNEVEN + _GAIN * len(after.data)
    is_as_close = after.size(fit.model) < _TOLERATED * before.size(plain.model)
    return fit if is_likelier and is_as_close else plain


def _seems_to_vary(model: Model, data: Data) -> bool:
    if len(data) < _FEWEST_ROWS or not np.isnan(data.stds).all():
        return False
    if np.unique(data.values, return_counts=True)[1].max() > _TIES * len(data):
        return False
    misses = Misses.of(model, data, _GLANCED_ROWS, _GLANCED_BLOCK)
    return np.median(misses.noise_shares) > _NOTICED_SHARE and misses.unevenness() > _UNEVEN


def _started(axes: Indices, training: Training, data: Data, plain: Fit) -> Fit:
    few = data[some_rows(len(data), _TRAINING_ROWS)]
    return _continued(axes, training, few, _with_noise(axes, plain, few), True)


def _continued(axes: Indices, training: Training, data: Data, previous: Fit, quick: bool) -> Fit:
    scatter = previous.model.scatter
    fit = training(scatter.stand_ins(data), with_scatter(previous, Scatter()), quick)
    return _with_noise(axes, with_scatter(fit, scatter), data)


def _with_noise(axes: Indices, fit: Fit, data: Data) -> Fit:
    """Learn the noise anew, with the function's hyperparameters held."""
    few, length = data[some_rows(len(data), _ROWS)], _LENGTH * np.sqrt(axes.max() + 1)
    family = Family(axes, ("matern32",), length, Normal(np.log(length), _LENGTH_SPREAD), _SIGNAL)
    cells = neighbourhoods(few.points, max(_CELL_ROWS, -(-len(few) // _CELLS)))
    field, warp = family.untrained(Linear()), fit.model.warp
    stated = np.nan_to_num(warped(warp, few)[1])
    for _ in range(_ROUNDS):
        misses = Misses.of(fit.model, few, _ROWS, _BLOCK)
        learned = np.maximum(misses.noise - stated, 0.05 * misses.noise)
        logs = _pooled(misses, learned, cells)
        field = refit(field, logs, tolerance=0.1, evaluations=12)
        belief = Posterior(field.model, logs)
        found = Varying(warp, field.model.kernel, logs.points, belief.weights, field.model.mean)
        level = found.level + _shortfall(misses, learned, found.learned(few.points))
        level += float(belief.moments(logs.points)[1].mean()) / 2  # The mean of a log-normal.
        fit = with_scatter(fit, replace(found, level=level, stated=float(np.median(stated))))
    return with_typical_noise(fit, few)


def _pooled(misses: Misses, learned: Array, cells: list[Indices]) -> Data:
    """Estimate the log of the noise in each cell, with its standard error.

    The log of a mean of m squared z-scores is off by ψ(m/2) − log(m/2), with the variance
    ψ'(m/2): for m = 1, −1.27 and π²/2. It follows the noise only by the noise's share of the
    errors, so a sparse region does not look noisy.
    """
    order = np.concatenate(cells)
    starts = np.cumsum([0, *map(len, cells[:-1])])
    shares = learned / misses.variances

    def total(values: Array) -> Array:
        return np.add.reduceat(values[order], starts)

    weight, squared = total(shares), total(shares**2)
    half, share = 0.5 * weight**2 / squared, squared / weight
    excess = np.log(total(shares * misses.squares) / weight + 1e-4) + np.log(half) - digamma(half)
    logs = total(shares * np.log(learned)) / weight + excess / np.maximum(share, _LEAST_SHARE)
    centres = total(misses.data.points) / total(np.ones(len(order)))[:, None]
    return Data(centres, logs, np.sqrt(polygamma(1, half)) / np.maximum(share, 0.1))


def _shortfall(misses: Misses, before: Array, after: Array) -> float:
    """Return the log of the factor on the noise that makes the errors likeliest.

    Logarithms follow the typical error, which falls short of the mean square under heavy tails.
    """
    logs = np.linspace(-0.5, 1.0, 31)
    variances = np.maximum(misses.variances - before, 0.0) + np.exp(logs)[:, None] * after
    return float(logs[np.argmin((np.log(variances) + misses.errors**2 / variances).sum(axis=1))])
