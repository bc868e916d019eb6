"""The kernel, the prior mean, and their hyperparameters."""

from dataclasses import replace

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.knowledge import Knowledge


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    kernel = encoding.definition.model.kernel
    return knowledge if kernel == "auto" else replace(knowledge, profiles=(kernel,))
