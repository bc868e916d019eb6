"""Which method chooses for an output: the one that `strategy` names, or else the default."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from nextpoint.app.campaign import plugins
from nextpoint.app.campaign.acquisitions import ACQUISITIONS
from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.strategies import StrategyChoice
from nextpoint.gp.search.batches import Batch, Jointly
from nextpoint.gp.search.fronts import along_front
from nextpoint.gp.search.method import Method
from nextpoint.gp.search.roles import Asynchronous, ThreeParts
from nextpoint.gp.search.scene import Score
from nextpoint.gp.search.scores import contours, improvement, matching, uncertainty
from nextpoint.gp.search.scores.mixes import mixed
from nextpoint.gp.search.weights import feasibility

# A method with no score, or one that defers, leaves a plain output to its own strategy.
_DEFAULTS = {
    "map": Method(None),
    "maximize": Method(improvement.lead, defers=True),
    "minimize": Method(improvement.lead, defers=True),
    "target": Method(improvement.expected),
    "level": Method(
        partial(mixed, parts=[(contours.target_probability, 2), (uncertainty.variance, 1)])
    ),
}
# An output's own strategy would take a cheap reading for the truth.
_AT_LEVELS = {
    "map": Method(uncertainty.integrated_variance),
    "maximize": Method(improvement.lead),
    "minimize": Method(improvement.lead),
}
# The first that can weigh as many objectives.
_USUAL = "ei", "ehvi", "srmo"
_HEDGED = "pi", "ei", "ucb"


def aim_of(definition: Definition, goal: list[Output]) -> str:
    """The reason that suggestions give."""
    choice = definition.strategy
    named = " + ".join(choice.weights) if choice.is_named_for(goal[0]) else None
    return ", ".join(f"{named or output.goal} {output.name}" for output in goal)


def method_for(definition: Definition, goal: list[Output]) -> Method:
    """`goal` holds one mapped output, or all that are optimised."""
    choice, output = definition.strategy, goal[0]
    is_named = choice.is_named_for(output)
    batch = choice.batch if output.is_optimised else "auto"
    if batch == "auto" and not is_named and len(goal) == 1:
        return (_AT_LEVELS if definition.fidelity else {}).get(output.goal, _DEFAULTS[output.goal])
    if batch == "auto" and not is_named and all(each.goal == "target" for each in goal):
        return Method(matching.together, search=along_front)
    usual = next(name for name in _USUAL if len(goal) <= ACQUISITIONS[name].objectives[1])
    score = _mix(choice, choice.weights if is_named else {usual: 1.0}, batch)
    method = Method(score) if len(goal) == 1 else Method(score, search=along_front)
    if batch == "aphbo":
        portfolio = {name: _score(choice, name, batch) for name in _HEDGED if not is_named}
        return replace(method, weight=feasibility, batch=Asynchronous(portfolio))
    if batch == "pbo":
        return replace(method, weight=feasibility, batch=ThreeParts())
    return replace(method, batch=Jointly() if batch == "monte_carlo" else Batch())


def _mix(choice: StrategyChoice, weights: dict[str, float], batch: str) -> Score:
    parts = [(_score(choice, name, batch), weight) for name, weight in weights.items()]
    return parts[0][0] if len(parts) == 1 else partial(mixed, parts=parts)


def _score(choice: StrategyChoice, name: str, batch: str) -> Score:
    if (each := ACQUISITIONS.get(name)) is None:
        return partial(plugins.load("acquisitions", name), **choice.options)
    path = each.joint if batch == "monte_carlo" else each.score
    return partial(resolve_name(f"nextpoint.gp.search.scores.{path}"), **choice.arguments(each))
