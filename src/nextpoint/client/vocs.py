"""Translating gest-api's VOCS into a campaign's definition."""

import math
import re
from numbers import Real
from typing import Any

from gest_api.vocs import (
    VOCS,
    BoundsConstraint,
    ContextualVariable,
    DiscreteVariable,
    ExploreObjective,
    GreaterThanConstraint,
    LessThanConstraint,
    MaximizeObjective,
    MinimizeObjective,
)

_GOALS = {MaximizeObjective: "maximize", MinimizeObjective: "minimize", ExploreObjective: "map"}
_WHOLE, _REAL = re.compile(r"u?int|bool|[<>=]?[iu]\d"), re.compile(r"float|double|[<>=]?f\d")


def definition_of(vocs: VOCS) -> dict[str, Any]:
    """Return the parameters and the outputs, or raise ValueError for what the server lacks."""
    goals = {name: _goal(name, objective) for name, objective in vocs.objectives.items()}
    limits = {name: {"require": _limit(name, each)} for name, each in vocs.constraints.items()}
    goals |= {name: "none" for name in limits if name not in goals}
    # What comes from a set is sorted, so that a rerun makes the same definition.
    for name, observable in sorted(vocs.observables.items()):
        if _is_one_number(observable):
            goals.setdefault(name, "none")
    return {
        "parameters": [_parameter(name, variable) for name, variable in vocs.variables.items()],
        "outputs": [{"name": n, "goal": goal} | limits.get(n, {}) for n, goal in goals.items()],
    }


def categories(variable: Any) -> dict[str, Any]:
    """Return a discrete variable's values by their labels, unless they are all numbers."""
    values = variable.values if isinstance(variable, DiscreteVariable) else ()
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return {}
    return {str(value): value for value in values}


def _goal(name: str, objective: Any) -> str:
    for kind, goal in _GOALS.items():
        if isinstance(objective, kind) and _is_one_number(objective):
            return goal
    raise ValueError(
        f"the objective {name!r} should be one number to minimize, maximize or explore"
    )


def _limit(name: str, constraint: Any) -> dict[str, float]:
    if isinstance(constraint, BoundsConstraint):
        return {"min": constraint.range[0], "max": constraint.range[1]}
    if isinstance(constraint, LessThanConstraint | GreaterThanConstraint):
        return {"max" if isinstance(constraint, LessThanConstraint) else "min": constraint.value}
    raise ValueError(f"the constraint {name!r} should be LESS_THAN, GREATER_THAN or BOUNDS")


def _parameter(name: str, variable: Any) -> dict[str, Any]:
    if labels := categories(variable):
        if len(labels) < len(variable.values):
            raise ValueError(f"two values of the variable {name!r} are the same as text")
        return {"name": name, "type": "categorical", "values": sorted(labels)}
    if not _is_one_number(variable):
        raise ValueError(f"the variable {name!r} should be one number, not {variable.dtype!r}")
    if isinstance(variable, DiscreteVariable):
        return {"name": name, "type": "discrete", "values": sorted(variable.values)}
    low, high = variable.domain
    if not math.isfinite(high - low):
        raise ValueError(
            f"the variable {name!r} needs a finite domain; for a contextual one, give the range "
            "that you expect, as in ContextualVariable(domain=[15, 30])"
        )
    if isinstance(variable, ContextualVariable):
        return {"name": name, "min": low, "max": high, "controlled": False}
    if _WHOLE.match(_type_name(variable)):
        return {"name": name, "type": "integer", "min": math.ceil(low), "max": math.floor(high)}
    return {"name": name, "min": low, "max": high}


def _is_one_number(field: Any) -> bool:
    return any(kind.match(_type_name(field)) for kind in (_WHOLE, _REAL))


def _type_name(field: Any) -> str:
    """A dtype is a type or its name, or for an array a tuple."""
    return getattr(field.dtype, "__name__", str(field.dtype or "float"))
