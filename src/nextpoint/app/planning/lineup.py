"""From a definition to its recipes: which models there are, and which of them choose points."""

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.coupling import coupled
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.knowledge import knowledge_of
from nextpoint.app.planning.recipe import Recipe
from nextpoint.gp.acquisition.context import Context
from nextpoint.gp.acquisition.strategy import Strategy
from nextpoint.gp.mapping import Mapping
from nextpoint.gp.optimisation import Maximising
from nextpoint.gp.spectra.boundaries import Boundaries


def lineup(encoding: Encoding, context: Array, seed: int) -> list[Recipe]:
    """The first recipe that holds an output answers for it."""
    alone = [_alone(encoding, output, context, seed) for output in encoding.definition.outputs]
    return coupled(encoding, alone)


def _alone(encoding: Encoding, output: Output, context: Array, seed: int) -> Recipe:
    definition, domain = encoding.definition, encoding.domain(context)
    knowledge = knowledge_of(encoding, output)
    strategy: Strategy = Mapping(domain, knowledge)
    if output.is_label:
        strategy = Boundaries(domain, knowledge.profiles or Boundaries.profiles)
    if output.is_optimised:
        start = definition.legal_start
        place = encoding.place_points([start])[0] + context if start else None
        strategy = Maximising(domain, knowledge, place)
    is_compared = output.is_optimised and definition.observed
    common = Context(encoding.is_observed, context) if is_compared else None
    acquisition = definition.strategy.acquisition
    aim = f"{output.goal if acquisition == 'auto' else acquisition} {output.name}"
    chosen = None if output.goal == "none" else aim
    return Recipe((output,), domain, strategy, seed, chosen, common, acquisition=acquisition)
