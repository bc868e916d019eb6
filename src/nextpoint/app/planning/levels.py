"""The levels of fidelity that a campaign may choose from."""

import numpy as np

from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.search.levels import Levels


def levels_of(encoding: Encoding, context: Array) -> Levels | None:
    """A frozen level is the only one, and is searched as if it were the truth."""
    definition = encoding.definition
    if (fidelity := definition.fidelity) is None:
        return None
    top = int(fidelity.number(definition.frozen.get(fidelity.name, fidelity.truth)))
    return Levels(
        encoding.domain(context),
        encoding.columns_of(fidelity.name),
        np.array(fidelity.costs),
        top,
        () if fidelity.name in definition.frozen else tuple(range(top)),
        definition.stop.cost or np.inf,
    )


def cheaply(encoding: Encoding, context: Array, places: Array) -> Array:
    """Move the places of a start to the cheapest level at which any is legal."""
    levels = levels_of(encoding, context)
    for level in levels.cheaper if levels else ():
        if levels and len(moved := levels.legal_at(level, places + context)):
            return moved * ~encoding.is_observed
    return places
