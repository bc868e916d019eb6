"""Putting a declared kernel, mean and restrictions together. Users' units end here."""

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.knowledge.structure import declared


def check(definition: Definition) -> None:
    """Refuse a model that cannot be put together. This can take a while."""
    if declared(definition):
        # The server's own process needs the mathematics for nothing else.
        from nextpoint.app.planning.structure import checks

        checks.check(definition)
