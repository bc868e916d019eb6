"""How the levels of a fidelity inform each other."""

from functools import partial

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.kernels.cokriging import cokriged
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.training.levels import trying_simple_links


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    if (fidelity := encoding.definition.fidelity) is None:
        return knowledge
    columns = encoding.columns_of(fidelity.name)
    knowledge = knowledge.declaring(partial(cokriged, columns, tuple(fidelity.values)))
    return knowledge.staged(trying_simple_links)
