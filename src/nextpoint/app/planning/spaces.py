"""The methods for mixed spaces, and for those of many dimensions, that `strategy.method` names."""

from dataclasses import replace
from functools import partial

import numpy as np

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.parameters import BaseParameter, Numeric
from nextpoint.app.campaign.width import is_coarse
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.methods import method_for
from nextpoint.gp.optimisation import Maximising
from nextpoint.gp.search.method import Method
from nextpoint.gp.search.regions import trust_region
from nextpoint.gp.search.scores import mixture, sampling


def method_in(encoding: Encoding, goal: list[Output]) -> Method:
    """Return `method_for`, with the parts that the named method puts in."""
    definition = encoding.definition
    method, choice = method_for(definition, goal), definition.strategy
    if choice.method == "mixture" and goal[0].is_optimised:
        coarse = [_choice(encoding, p) for p in definition.controls.parameters if is_coarse(p)]
        return replace(method, score=partial(mixture.improvement, choices=coarse), defers=False)
    if choice.method == "trust_region" and goal[0].is_optimised:
        start = Maximising(encoding.domain(encoding.middle_context)).start_size
        is_named = choice.is_named_for(goal[0]) or choice.batch == "monte_carlo"
        score = method.score if is_named else sampling.thompson
        return replace(method, score=score, focus=partial(trust_region, start), defers=False)
    return method


def _choice(encoding: Encoding, parameter: BaseParameter) -> mixture.Choice:
    columns, ranks = encoding.columns_of(parameter.name), np.arange(parameter.size, dtype=float)
    if isinstance(parameter, Numeric):
        return mixture.Choice(columns, parameter.to_unit(parameter.level(ranks))[:, None])
    return mixture.Choice(columns, np.eye(len(columns)))
