"""Forgetting old measurements along a campaign's clock."""

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.knowledge.kernels import KernelTree


def drifting(tree: KernelTree, definition: Definition) -> KernelTree:
    """Multiply by exp(−|t − t'| / τ) (Bogunovic et al. 2016), unless a part names the clock."""
    for clock in definition.clocks:
        if not _names(tree, clock.name):
            others = [name for name in definition.axes.by_name if name != clock.name]
            in_space = tree.model_copy(update={"parameters": tree.parameters or others})
            in_time = KernelTree(type="matern12", parameters=[clock.name])
            return KernelTree.model_construct(product=[in_space, in_time])
    return tree


def _names(tree: KernelTree, name: str) -> bool:
    return name in (tree.parameters or ()) or any(_names(part, name) for part in tree.parts)
