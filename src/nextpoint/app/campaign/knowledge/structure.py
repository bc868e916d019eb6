"""The kernel, the prior mean, and their hyperparameters."""

from typing import TYPE_CHECKING, Literal

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class StructureFields(Strict):
    unsupported = frozenset({"symmetry", "isotropic"})

    kernel: Literal["auto", "matern12", "matern32", "matern52", "rbf"] = "auto"
    """From the roughest to the smoothest. `auto` chooses from the data."""


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
