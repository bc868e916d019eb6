"""Outputs that are modelled together."""

from typing import cast

import numpy as np

from nextpoint.app.campaign.knowledge.coupling import ends_of, groups, is_fraction
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.knowledge.shape import SMOOTH, column_of
from nextpoint.app.planning.recipe import Recipe
from nextpoint.gp.acquisition.strategy import Strategy
from nextpoint.gp.coupling.fractions import Closure
from nextpoint.gp.coupling.joint import Ties
from nextpoint.gp.coupling.slopes import Slope
from nextpoint.gp.coupling.strategy import Coupled


def coupled(encoding: Encoding, recipes: list[Recipe]) -> list[Recipe]:
    """Given a recipe for each output, put one in the place of those of each group."""
    for names in groups(encoding.definition):
        members = [each for each in recipes if each.names[0] in names]
        recipes = [
            _together(encoding, members) if each is members[0] else each
            for each in recipes
            if each is members[0] or each.names[0] not in names
        ]
    return recipes


def _together(encoding: Encoding, recipes: list[Recipe]) -> Recipe:
    """An optimised output comes first, then those that choose points."""
    recipes = sorted(recipes, key=lambda each: (not each.is_search, each.aim is None))
    first, outputs = recipes[0], tuple(each.outputs[0] for each in recipes)
    turns = [column for column, each in enumerate(recipes) if each.aim]
    aim = ", ".join(str(recipes[column].aim) for column in turns)
    if first.is_search:  # It gets every other turn, or all where a map would leave its start.
        mapped = [] if encoding.definition.start else turns[1:]
        turns = [turn for column in mapped for turn in (0, column)] or [0]
    strategy = Coupled(
        first.domain,
        tuple(cast(Strategy, each.strategy) for each in recipes),
        _ties(encoding, outputs),
        tuple(output.name for output in outputs),
        tuple(output.sign for output in outputs),
        tuple(turns or [0]),
        first.context,
    )
    return Recipe(outputs, first.domain, strategy, first.seed, aim or None)


def _ties(encoding: Encoding, outputs: tuple[Output, ...]) -> Ties:
    definition, names = encoding.definition, [output.name for output in outputs]
    slopes = []
    for task, output in enumerate(outputs):
        if output.derivative:
            parent = names.index(output.derivative.of)
            column, unit, log_span = column_of(encoding, output.derivative.by)
            gain = output.sign * outputs[parent].sign / unit
            slopes.append(Slope(task, parent, column, gain, log_span))
    closure = None
    if tasks := [task for task, output in enumerate(outputs) if is_fraction(definition, output)]:
        facts = [(outputs[task].sign, *ends_of(definition, outputs[task])) for task in tasks]
        closure = Closure(tuple(tasks), *np.array(facts).T)
    choice = definition.model.coupling
    terms = None if choice.terms == "auto" else choice.terms
    profiles = SMOOTH if slopes and definition.model.kernel == "auto" else ()
    return Ties(terms, choice.rank, closure, tuple(slopes), profiles)
