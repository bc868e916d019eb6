"""How measurements scatter."""

from nextpoint.app.campaign.knowledge.noise import noise_of
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.noise.kinds import with_noise, with_transform


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    definition = encoding.definition
    if output.transform != "auto":
        knowledge = with_transform(knowledge, output.transform, output.sign)
    return with_noise(
        knowledge,
        noise_of(definition, output),
        encoding.axes,
        sign=output.sign,
        is_observed=encoding.is_observed,
        can_repeat=definition.can_recheck and (output.goal != "none" or output.require is not None),
        is_search=output.goal in ("maximize", "minimize"),
    )
