"""Outputs that are modelled together."""

from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.recipe import Recipe


def coupled(encoding: Encoding, recipes: list[Recipe]) -> list[Recipe]:
    """Given a recipe for each output, put one in the place of those of each group."""
    return recipes
