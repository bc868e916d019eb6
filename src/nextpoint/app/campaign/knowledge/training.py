"""How hyperparameters are found."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class TrainingFields(Strict):
    unsupported = frozenset({"training"})


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
