"""From a definition's prior mean to a trend."""

import inspect
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from nextpoint.app.campaign import plugins
from nextpoint.app.campaign.errors import Invalid, quoted
from nextpoint.app.campaign.expressions import Expression, Formula
from nextpoint.app.campaign.knowledge.kernels import Law
from nextpoint.app.campaign.knowledge.structure import periodic
from nextpoint.app.campaign.parameters import BaseParameter, Categorical, Numeric
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp import formulas
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Ranges
from nextpoint.gp.trends import Plane, Trend


def trend_of(encoding: Encoding, sign: float, data: Data, ranges: Ranges) -> Trend | None:
    """A constant needs a trend only where the user has said something of it."""
    model = encoding.definition.model
    if isinstance(model.mean, Law):
        law = law_of(encoding, model.mean, sign)
        return formulas.Formula.fitted(law, model.mean.coefficients, ranges, data)
    if model.mean == "constant":
        is_named = "mean" in model.hyperparameters or any("mean" in c for c in model.constraints)
        return Plane.through(data, np.arange(0), [("mean", sign)]) if is_named else None
    if not (slopes := list(_slopes(encoding))):
        raise Invalid("every parameter has a period or a symmetry, which a slope would break")
    names = [("intercept", sign), *((name, sign * factor) for _, name, factor in slopes)]
    return Plane.through(data, np.array([column for column, _, _ in slopes]), names)


def law_of(encoding: Encoding, mean: Law, sign: float) -> formulas.Law:
    """It holds only what a small pickle can."""
    names = {name: tuple(v) if v else None for name, v in encoding.definition.axes.labels.items()}
    for name in names.keys() & mean.coefficients.keys():
        raise Invalid(f"the coefficient {quoted(name)} has the name of a parameter")
    columns = (*names.items(), *((name, None) for name in mean.coefficients))
    if mean.formula is not None:
        used = Expression(mean.formula, dict(columns)).used_columns
        _parsed(mean.formula, columns)
        for name in (n for i, n in enumerate(mean.coefficients, len(names)) if i not in used):
            raise Invalid(f"the formula does not use the coefficient {quoted(name)}")
        function = partial(_by_formula, mean.formula, columns)
    else:
        try:
            signature = inspect.signature(plugins.load("means", str(mean.site)))
            signature.bind({}, **mean.coefficients, **mean.options)
        except TypeError as error:
            raise Invalid(f"the site mean {quoted(mean.site)}: {error}") from None
        function = partial(_by_site, mean, columns[: len(names)])
    return partial(_signed, function, tuple(encoding.definition.parameters), sign)


def _slopes(encoding: Encoding) -> Iterator[tuple[int, str, float]]:
    """Yield each column that may slope, with a name and the factor to the user's units."""
    definition, model = encoding.definition, encoding.definition.model
    groups = [each.names for each in model.symmetry] + [each.names for each in model.spheres]
    level = {name for names in groups for name in names} | periodic(definition).keys()
    for axis, parameter in enumerate(definition.parameters):
        columns, name = np.flatnonzero(encoding.axes == axis).tolist(), parameter.name
        if name in level:
            continue
        if isinstance(parameter, Numeric):
            yield columns[0], f"slope_{name}", 1.0 / parameter.extent
        elif isinstance(parameter, Categorical):
            for column, value in list(zip(columns, parameter.values, strict=True))[1:]:
                yield column, f"offset_{name}_{value}", 1.0


Columns = tuple[tuple[str, tuple[str, ...] | None], ...]


def _signed(
    function: formulas.Law,
    parameters: tuple[BaseParameter, ...],
    sign: float,
    points: Array,
    coefficients: Array,
) -> Array:
    """Call a function of the parameters' numbers. Points may lie beyond the bounds."""
    numbers, start = np.empty((len(points), len(parameters))), 0
    for axis, parameter in enumerate(parameters):
        if isinstance(parameter, Numeric):
            numbers[:, axis], start = parameter.from_unit(points[:, start]), start + 1
        else:
            numbers[:, axis] = points[:, start : (start := start + int(parameter.size))].argmax(1)
    return sign * function(numbers, coefficients)


def _by_formula(text: str, columns: Columns, numbers: Array, coefficients: Array) -> Array:
    rows = np.hstack(
        [np.tile(numbers, (len(coefficients), 1)), coefficients.repeat(len(numbers), 0)]
    )
    return _parsed(text, columns)(rows).reshape(len(coefficients), len(numbers))


def _by_site(mean: Law, columns: Columns, numbers: Array, coefficients: Array) -> Array:
    values = {
        name: column if labels is None else np.array(labels)[column.astype(int)]
        for (name, labels), column in zip(columns, numbers.T, strict=True)
    }
    function, means = (
        plugins.load("means", str(mean.site)),
        np.empty((len(coefficients), len(numbers))),
    )
    for row, each in zip(means, coefficients.tolist(), strict=True):
        row[:] = function(values, **dict(zip(mean.coefficients, each, strict=True)), **mean.options)
    return means


@lru_cache(maxsize=64)
def _parsed(text: str, columns: Columns) -> Formula:
    return Expression(text, dict(columns)).formula()
