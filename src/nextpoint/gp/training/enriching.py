"""Large data can support more than a plain kernel: a rotation, a second scale and a slope."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Dials
from nextpoint.gp.inference.conditionals import Conditional, Product, conditionals
from nextpoint.gp.inference.likelihood import Likelihood
from nextpoint.gp.inference.vecchia import Vecchia
from nextpoint.gp.kernels import PROFILES, LengthScales
from nextpoint.gp.kernels.algebra import Sum
from nextpoint.gp.kernels.rotated import sheared
from nextpoint.gp.model import Model
from nextpoint.gp.training.fitting import Fit, refit
from nextpoint.gp.trends import Plane

_BLOCKS = 64
# An addition must gain this many nats, and this many more for each of its parameters.
_MARGIN, _MARGIN_EACH = 5.0, 3.0
_MOST_ROTATED_COLUMNS = 4
_FIRST_DOUBT = 0.02


@dataclass(frozen=True)
class _Trial(Vecchia):
    """The same conditionals for every rival, each counted once, so that nats are real ones."""

    terms: tuple[Conditional, ...] = ()

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        return Product(self.terms, points, values, stated)


def enriched(fit: Fit, data: Data, numbers: Indices) -> Fit:
    """Choose the roughness again, and take up each addition that clearly raises the likelihood.

    Args:
        fit: One whose kernel is plain length scales.
        numbers: The columns that hold numbers.
    """
    coordinates = fit.model.kernel.coordinates(data.points)
    terms = list(conditionals(coordinates, Vecchia.given, _BLOCKS))
    rows = np.unique(np.concatenate([term.rows for term in terms]))
    trial = _Trial(terms=tuple(Conditional(rows.searchsorted(t.rows), t.given) for t in terms))
    few = data[rows]

    def fitted(model: Model) -> Fit:
        start = Fit(model, -np.inf, _FIRST_DOUBT * np.eye(len(model.parameters)), len(few))
        return refit(start, few, tolerance=0.1, evaluations=40)

    def better(best: Fit, models: Iterator[Model]) -> Fit:
        for model in models:
            extra = len(model.parameters) - len(best.model.parameters)
            needed = best.score + (_MARGIN + _MARGIN_EACH * extra if extra > 0 else 0.0)
            best = rival if (rival := fitted(model)).score > needed else best
        return best

    best = fitted(replace(fit.model, inference=trial))
    best, added = better(best, _other_profiles(best.model)), []
    additions = {"rotation": _rotated, "second scale": _two_scales, "slope": _sloping}
    for name, addition in additions.items():
        if (winner := better(best, addition(best.model, data, numbers))) is not best:
            best, added = winner, [*added, name]
    size = sum(len(term.rows) - term.given for term in terms)
    return replace(best, size=size, notes={**fit.notes, "added": added})


def _other_profiles(model: Model) -> Iterator[Model]:
    names = list(PROFILES)
    for index, name in enumerate(names):
        if abs(index - names.index(str(model.kernel.profile))) == 1:
            yield replace(model, kernel=model.kernel.with_profile(name))


def _rotated(model: Model, data: Data, numbers: Indices) -> Iterator[Model]:
    kernel, columns = model.kernel, data.points.shape[1]
    assert isinstance(kernel, LengthScales)
    if 2 <= len(numbers) == columns <= _MOST_ROTATED_COLUMNS:
        yield replace(model, kernel=replace(kernel, inner=sheared(kernel.inner, columns)))


def _two_scales(model: Model, data: Data, numbers: Indices) -> Iterator[Model]:
    """Add a rough, long part, which carries the field across gaps."""
    kernel = model.kernel
    assert isinstance(kernel, LengthScales)
    long = replace(kernel.with_profile("matern12"), log_lengths=kernel.log_lengths + 2.0)
    short = kernel
    if kernel.profile == "matern12":  # Then it is the long part, and a smoother one is added.
        short = replace(kernel.with_profile("matern32"), log_lengths=kernel.log_lengths - 2.0)
        long = kernel
    both = Sum(Dials.positive(["long_amplitude"], 1.0, spread=2.0), (short, long))
    yield replace(model, kernel=both, signal=model.signal / 2)


def _sloping(model: Model, data: Data, numbers: Indices) -> Iterator[Model]:
    if len(numbers):
        yield replace(model, trend=Plane.through(data, numbers))
