"""The fields that say how points are chosen."""

from typing import TYPE_CHECKING, Literal

from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class StrategyChoice(Strict):
    unsupported = frozenset({"batch"})

    acquisition: Literal["auto", "variance"] = "auto"
    """`auto` follows each output's goal. `variance` measures where the model is least sure."""


def check(definition: "Definition") -> None:
    if sum(output.is_optimised for output in definition.outputs) > 1:
        raise Invalid(
            "outputs: optimising several at once is not supported yet; "
            'give all but one the goal "none"'
        )
