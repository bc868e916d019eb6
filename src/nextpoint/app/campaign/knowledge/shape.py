"""The range and the shape of an output."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class ShapeFields(Strict):
    unsupported = frozenset({"range", "increasing", "decreasing", "convex", "concave"})


def check(definition: "Definition") -> None:
    """These fields depend on no others."""
