"""How measurements scatter."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class NoiseFields(Strict):
    unsupported = frozenset({"noise"})


class OutputNoiseFields(Strict):
    unsupported = frozenset({"noise"})


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
