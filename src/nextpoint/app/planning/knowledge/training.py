"""How hyperparameters are found."""

from functools import partial

from nextpoint.app.campaign.knowledge.structure import declared
from nextpoint.app.campaign.knowledge.training import is_thorough
from nextpoint.app.campaign.outputs import Output
from nextpoint.app.campaign.space import Axes
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.analysis.hyperparameters import named_values
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.model import Model
from nextpoint.gp.training.thorough import Plan, thoroughly


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    definition, model = encoding.definition, encoding.definition.model
    if not is_thorough(definition):
        return knowledge
    naming = named_values if declared(definition) else partial(_with_lengths, definition.axes)
    plan = Plan(model.training, model.training_effort, model.training_seconds, naming)
    return knowledge.staged(partial(thoroughly, plan))


def _with_lengths(axes: Axes, model: Model) -> dict[str, float]:
    """The plain kernel knows no names."""
    lengths = axes.lengths(model.kernel.axis_lengths)
    return named_values(model) | {f"length_{name}": each for name, each in lengths.items()}
