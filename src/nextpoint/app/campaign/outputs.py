"""What a campaign measures."""

from typing import Literal, Self

from pydantic import model_validator

from nextpoint.app.campaign.errors import Invalid, quoted
from nextpoint.app.campaign.knowledge import OutputKnowledge
from nextpoint.app.campaign.reductions import Clusters, Reduction
from nextpoint.app.campaign.schema import Label


class Output(OutputKnowledge):
    """Something that is measured."""

    unsupported = frozenset({"value", "require"})

    name: Label
    goal: Literal["map", "maximize", "minimize", "none"] = "map"
    """`map` learns it everywhere; `none` only records and models it."""
    unit: Label | None = None
    reduce: Reduction | None = None
    """How the server computes it from an array."""

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        if self.is_label and self.is_optimised:
            raise Invalid(f'the clusters of {quoted(self.name)} have no order; use the goal "map"')
        return self

    @property
    def is_optimised(self) -> bool:
        return self.goal in ("maximize", "minimize")

    @property
    def is_label(self) -> bool:
        """Whether its values only name classes."""
        return isinstance(self.reduce, Clusters)

    @property
    def sign(self) -> float:
        """Its values times this are better the larger they are."""
        return -1.0 if self.goal == "minimize" else 1.0
