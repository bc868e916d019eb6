"""What a campaign with levels of fidelity may ask for."""

from typing import TYPE_CHECKING

from nextpoint.app.campaign.errors import Invalid, quoted
from nextpoint.app.campaign.knowledge.coupling import groups
from nextpoint.app.campaign.parameters import Fidelity

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


def check(definition: "Definition") -> None:
    fidelity, budget = definition.fidelity, definition.stop.cost
    if fidelity is None:
        if budget is not None:
            raise Invalid('stop.cost needs a parameter of the type "fidelity"')
        return
    if sum(isinstance(each, Fidelity) for each in definition.parameters) > 1:
        raise Invalid('parameters: only one can have the type "fidelity"; list each combination')
    if budget is not None and budget < fidelity.costs[-1]:
        raise Invalid(f"stop.cost must pay for one measurement at {quoted(fidelity.truth)}")
    clashes = {
        "clusters": any(output.is_label for output in definition.outputs),
        "outputs that are modelled together": groups(definition),
        'the batch "monte_carlo"': definition.strategy.batch == "monte_carlo",
        f"{quoted(fidelity.name)} in model.embedded": fidelity.name in definition.model.embedded,
    }
    for what in (what for what, clash in clashes.items() if clash):
        raise Invalid(f"levels of fidelity cannot be combined with {what}")
