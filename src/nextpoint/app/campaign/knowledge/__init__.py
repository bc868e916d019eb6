"""The fields in which a scientist declares what is known, and how to model it."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.knowledge import (
    coupling,
    inference,
    noise,
    shape,
    sparsity,
    structure,
    training,
)

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class ModelChoice(
    training.TrainingFields,
    sparsity.SparsityFields,
    inference.InferenceFields,
    coupling.CouplingFields,
    noise.NoiseFields,
    structure.StructureFields,
):
    """How the outputs are modelled."""


class OutputKnowledge(coupling.DerivativeFields, shape.ShapeFields, noise.OutputNoiseFields):
    """What is known of one output."""


def check(definition: "Definition") -> None:
    """Refuse what cannot work, with the reason."""
    for topic in structure, noise, shape, coupling, inference, sparsity, training:
        topic.check(definition)
