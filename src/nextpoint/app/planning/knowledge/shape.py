"""The range and the shape of an output, and what being tied to others asks of its model."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from nextpoint.app.campaign.knowledge import coupling
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.parameters import Numeric
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.coupling.fractions import fraction_warp
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.shape.belief import Shape
from nextpoint.gp.shape.rules import Rule
from nextpoint.gp.shape.stages import with_range, with_shape
from nextpoint.gp.warps import Linear

SMOOTH = "matern52", "rbf"
_SITES = 64


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    definition = encoding.definition
    is_sloped = coupling.is_sloped(definition, output)
    if coupling.is_fraction(definition, output):
        knowledge = replace(knowledge, warp=fraction_warp)
    elif output.bent or any(output.name in group for group in coupling.groups(definition)):
        # A warp chosen for one output alone would bend its straight relation to the others.
        knowledge = replace(knowledge, warp=knowledge.warp or Linear.standardising)
    if output.bent or is_sloped:
        knowledge = replace(knowledge, profiles=knowledge.profiles or SMOOTH)
    low, high = sorted(output.sign * end for end in coupling.ends_of(definition, output))
    if math.isfinite(low) or math.isfinite(high):
        knowledge = knowledge.staged(partial(with_range, low, high))
    if output.shaped:
        rules = tuple(_rule(encoding, output, name) for name in output.shaped)
        shares = Cube(len(definition.axes)).sample(_SITES, np.random.default_rng(0))
        sites = encoding.encode(definition.axes.quantile(shares))
        shape = Shape(rules, sites, knowledge.is_plain and not output.is_optimised)
        knowledge = knowledge.staged(partial(with_shape, shape))
    return knowledge


def column_of(encoding: Encoding, name: str) -> tuple[int, float, float]:
    """Return a number's column, its unit per the column's at 0, and log(max / min) if on logs."""
    parameters = encoding.definition.axes.by_name
    parameter = parameters[name]
    assert isinstance(parameter, Numeric)
    column = int(np.searchsorted(encoding.axes, list(parameters).index(name)))
    if parameter.scale != "log":
        return column, parameter.extent, 0.0
    log_span = parameter.extent * math.log(10)
    return column, parameter.bounds[0] * log_span, log_span


def _rule(encoding: Encoding, output: Output, name: str) -> Rule:
    column, _, log_span = column_of(encoding, name)
    slope = (name in output.increasing) - (name in output.decreasing)
    bend = (name in output.convex) - (name in output.concave)
    return Rule(column, int(output.sign) * slope, int(output.sign) * bend, log_span)
