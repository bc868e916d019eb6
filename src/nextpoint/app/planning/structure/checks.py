"""Refusing a declared model that cannot work, by putting it together on made-up data."""

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.errors import Invalid, at, quoted, unknown
from nextpoint.app.campaign.expressions import Expression
from nextpoint.app.campaign.knowledge.kernels import Law
from nextpoint.app.campaign.parameters import require_distinct
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.structure.assembly import probes, trial
from nextpoint.app.planning.structure.means import law_of
from nextpoint.app.planning.structure.statements import slacks, stated
from nextpoint.app.planning.twins import equals_of
from nextpoint.gp.analysis.hyperparameters import labels, named_values
from nextpoint.gp.arrays import Array
from nextpoint.gp.dials import Label, labels_of
from nextpoint.gp.model import Model
from nextpoint.gp.restrictions import Statement
from nextpoint.gp.training.constrained import nearest_allowed

_MOST_HYPERPARAMETERS, _MOST_UNDER_CONSTRAINTS = 1200, 60
_ROWS = 32
# How many times its usual size, or its parameter's range, a kernel's hyperparameter may be.
_WIDEST_RATIO = 1e9


def check(definition: Definition) -> None:
    encoding, fields = Encoding(definition), definition.model
    points = probes(encoding)[:_ROWS]
    if isinstance(fields.mean, Law):
        with at("model.mean"):
            _check_law(encoding, fields.mean, points)
    free = trial(encoding)
    most = _MOST_UNDER_CONSTRAINTS if fields.constraints else _MOST_HYPERPARAMETERS
    if len(free.parameters) > most:
        raise Invalid(
            f"model: it has {len(free.parameters)} hyperparameters, and may have {most}"
            + " under constraints" * bool(fields.constraints)
        )
    found = list(labels(free).values())
    with at('model: kernels need a "name" to tell their hyperparameters apart'):
        require_distinct("hyperparameter", [label.name for label in found])
    known = {label.name: label for label in found}
    own = {label.name for label in labels_of(free.kernel).values()}
    for name, statement in stated(fields).statements.items():
        with at("model.hyperparameters"):
            if name not in known:
                raise Invalid(unknown("hyperparameter", name, known))
            _check_statement(known[name], statement, is_sized=name in own)
    if fields.constraints:
        _check_constraints(tuple(fields.constraints), stated(fields).started(free))


def _check_law(encoding: Encoding, mean: Law, points: Array) -> None:
    law, starts = law_of(encoding, mean, 1.0), np.array(list(mean.coefficients.values()))
    # A coefficient that starts at zero would hide its term.
    others = starts * 1.01 + 0.01 * np.sqrt(np.arange(len(starts)) + 2) * (starts == 0)
    with np.errstate(all="ignore"):
        try:
            values = law(points, starts[None])
        except (LookupError, TypeError, ValueError) as error:
            raise Invalid(f"it fails on this campaign's parameters: {error!r}") from None
        if not np.isfinite(values).any():
            raise Invalid("it has no finite value within the bounds, at the coefficients given")
        means = law(equals_of(encoding, points), others[None]).reshape(-1, len(points))
        size = np.abs(means[np.isfinite(means)]).max(initial=0.0)
        if not np.allclose(means, means[0], rtol=0, atol=1e-4 * size, equal_nan=True):
            raise Invalid("it differs between points that a period or a symmetry makes equal")


def _check_statement(label: Label, statement: Statement, *, is_sized: bool) -> None:
    """`is_sized` says that the label's unit does not depend on the measured values."""
    name, prior = quoted(label.name), statement.prior
    targets = [statement.high, statement.start, prior and prior[0]]
    targets = [
        each for each in (*targets, max(statement.low, 0) or None) if each not in (None, np.inf)
    ]
    for value in np.array(targets, dtype=float).tolist():
        if (
            label.is_positive
            and value <= 0
            and (label.name, value, prior) != ("noise_std", 0, None)
        ):
            raise Invalid(f"{name} is above 0, so it cannot be {value:g}")
        size = abs(value / label.unit)
        if is_sized and (size > _WIDEST_RATIO or (label.is_positive and size < 1 / _WIDEST_RATIO)):
            raise Invalid(f"{value:g} is over a billion times off the usual size of {name}")


def _check_constraints(texts: tuple[str, ...], model: Model) -> None:
    """Those over values whose scale comes from the data can only be read, not tried."""
    names = list(named_values(model))
    sized = {label.name for label in labels_of(model.kernel).values() if label.step == 1}
    tried = []
    for index, text in enumerate(texts):
        with at(f"model.constraints[{index}]"):
            expression = Expression(text, dict.fromkeys(names))
            expression.conditions()
        tried += [text] * ({names[column] for column in expression.used_columns} <= sized)

    def slack(parameters: Array) -> Array:
        return slacks(tuple(tried), named_values(model.with_parameters(parameters)))

    assert model.restrictions is not None
    bounds = model.restrictions.bounds(model)
    if tried and (slack(nearest_allowed(slack, model.parameters, bounds)) < 0).any():
        raise Invalid("model.constraints: no hyperparameters were found that meet them all")
