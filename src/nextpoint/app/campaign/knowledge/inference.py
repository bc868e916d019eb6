"""How a model is conditioned on its data."""

from typing import TYPE_CHECKING, Literal

from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.knowledge.coupling import groups
from nextpoint.app.campaign.schema import Strict

if TYPE_CHECKING:
    from nextpoint.app.campaign.definition import Definition


class InferenceFields(Strict):
    inference: Literal["auto", "exact", "vecchia", "fitc", "vfe", "gp2scale"] = "auto"
    """`auto` is exact on few measurements, and on many chooses a method that takes them all."""


def check(definition: "Definition") -> None:
    method = definition.model.inference
    if method not in ("auto", "exact") and all(each.is_label for each in definition.outputs):
        raise Invalid(f'model.inference: "{method}" models numbers, and every output is a label')


def thinned_outputs(definition: "Definition") -> list[str]:
    """Name the outputs whose models take a subset of very many measurements."""
    is_exact, joint = definition.model.inference == "exact", set[str]().union(*groups(definition))
    return [o.name for o in definition.outputs if is_exact or o.is_label or o.name in joint]


def outputs_on_a_subset(definition: "Definition") -> list[str]:
    """Name those too that share a search with a thinned output, since a search has one table."""
    outputs, thinned = definition.outputs, set(thinned_outputs(definition))
    limited = {each.name for each in outputs if each.require}
    sought = {each.name for each in outputs if each.is_optimised}
    goals = [{each.name} for each in outputs if each.is_mapped] + [sought] * bool(sought)

    def company(name: str) -> set[str]:
        return next((goal | limited for goal in goals if name in goal | limited), set()) | {name}

    return [each.name for each in outputs if company(each.name) & thinned]
