"""How a model is conditioned on its data."""

from dataclasses import replace
from functools import partial

import numpy as np

from nextpoint.app.campaign.knowledge.inference import thinned_outputs
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.knowledge import sparsity
from nextpoint.gp.inference.choice import METHODS
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.training.large import with_inference


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    definition = encoding.definition
    if output.name in thinned_outputs(definition):
        return knowledge
    if definition.model.inference == "gp2scale":
        return sparsity.added_to(knowledge, encoding)
    # What a scientist has declared of the kernel stands, and a search needs its own kind.
    is_open = not (knowledge.profiles or knowledge.declarations or output.is_optimised)
    numbers = np.flatnonzero(definition.axes.is_numeric[encoding.axes]) if is_open else None
    stage = partial(with_inference, METHODS.get(definition.model.inference), numbers)
    return replace(knowledge.staged(stage), takes_all_rows=True)
