"""The range and the shape of an output."""

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.knowledge import Knowledge


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    return knowledge
