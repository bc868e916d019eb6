"""From what a definition says of hyperparameters to a model's restrictions."""

from collections.abc import Mapping
from functools import lru_cache, partial

import numpy as np

from nextpoint.app.campaign.expressions import Condition, Expression
from nextpoint.app.campaign.knowledge.kernels import Limits
from nextpoint.app.campaign.knowledge.structure import StructureFields
from nextpoint.gp.arrays import Array
from nextpoint.gp.restrictions import Stated, Statement

# An equality is met to a part in a million: this many times what a parameter's constraint allows.
_LOOSENESS = 1e4


def stated(model: StructureFields) -> Stated:
    statements = {name: _statement(given) for name, given in model.hyperparameters.items()}
    return Stated(
        statements, partial(slacks, tuple(model.constraints)) if model.constraints else None
    )


def slacks(texts: tuple[str, ...], values: Mapping[str, float]) -> Array:
    """An equality has two, one on each side."""
    numbers, found = np.array([list(values.values())]), []
    with np.errstate(all="ignore"):
        for condition in _conditions(texts, tuple(values)):
            excess, tolerance = condition.measure(numbers)
            if condition.is_equality:
                found += [_LOOSENESS * tolerance - excess, _LOOSENESS * tolerance + excess]
            else:
                found.append(tolerance - excess)
    return np.nan_to_num(np.concatenate(found), nan=-1e100, posinf=1e100, neginf=-1e100)


@lru_cache(maxsize=64)
def _conditions(texts: tuple[str, ...], names: tuple[str, ...]) -> list[Condition]:
    return [each for text in texts for each in Expression(text, dict.fromkeys(names)).conditions()]


def _statement(given: float | Limits) -> Statement:
    if not isinstance(given, Limits):
        return Statement(given, given)
    return Statement(
        -np.inf if given.min is None else given.min,
        np.inf if given.max is None else given.max,
        given.start,
        (given.prior.mean, given.prior.std) if given.prior else None,
    )
