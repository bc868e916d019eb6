"""How a model is conditioned on its data."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class InferenceFields(Strict):
    unsupported = frozenset({"inference"})


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
