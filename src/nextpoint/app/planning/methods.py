"""Which method chooses for an output: the one that `strategy` names, or else the default."""

from functools import partial
from pkgutil import resolve_name

from nextpoint.app.campaign import plugins
from nextpoint.app.campaign.acquisitions import SITE
from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.strategies import StrategyChoice
from nextpoint.gp.search.method import Method
from nextpoint.gp.search.scene import Score
from nextpoint.gp.search.scores import contours, improvement

# A method with no score, or one that defers, leaves a plain output to its own strategy.
_DEFAULTS = {
    "map": Method(None),
    "maximize": Method(improvement.lead, defers=True),
    "minimize": Method(improvement.lead, defers=True),
    "target": Method(improvement.expected),
    "level": Method(contours.level_set),
}


def aim_of(definition: Definition, goal: list[Output]) -> str:
    """The reason that suggestions give."""
    choice = definition.strategy
    named = " + ".join(choice.weights) if choice.is_named_for(goal[0]) else None
    return ", ".join(f"{named or output.goal} {output.name}" for output in goal)


def method_for(definition: Definition, goal: list[Output]) -> Method:
    """`goal` holds one mapped output, or all that are optimised."""
    choice, output = definition.strategy, goal[0]
    if not choice.is_named_for(output):
        return _DEFAULTS[output.goal]
    return Method(_score(choice, next(iter(choice.weights))))


def _score(choice: StrategyChoice, name: str) -> Score:
    each = choice.named[name]
    if each is SITE:
        return partial(plugins.load("acquisitions", name), **choice.arguments(each))
    return partial(
        resolve_name(f"nextpoint.gp.search.scores.{each.score}"), **choice.arguments(each)
    )
