"""Outputs that are modelled together."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class CouplingFields(Strict):
    unsupported = frozenset({"sum_to_one"})


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
