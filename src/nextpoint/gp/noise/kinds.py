"""The kinds of noise by name, as stages of training."""

from dataclasses import replace
from functools import partial
from typing import Literal

from nextpoint.gp.arrays import Indices, Mask
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.noise.counts import Counts
from nextpoint.gp.noise.labels import Labels
from nextpoint.gp.noise.links import Linked
from nextpoint.gp.noise.scatter import Scatter
from nextpoint.gp.noise.sites import learn_sites
from nextpoint.gp.noise.student import StudentT
from nextpoint.gp.noise.varying import learn_varying
from nextpoint.gp.noise.wary import Wary, learn_warily
from nextpoint.gp.warps import Linear

Kind = Literal["auto", "constant", "varying", "poisson", "student-t", "yes-no"]


def with_noise(
    knowledge: Knowledge,
    kind: Kind,
    axes: Indices,
    *,
    sign: float = 1.0,
    is_observed: Mask | None = None,
    can_repeat: bool = True,
    is_search: bool = False,
) -> Knowledge:
    """The model sees the output times `sign`. For the other arguments, see `Wary`."""
    plain = Scatter()
    if kind in ("auto", "varying"):
        knowledge = knowledge.staged(partial(learn_varying, axes, kind == "varying"))
    elif kind == "student-t":
        knowledge = replace(knowledge.staged(partial(learn_sites, StudentT())), is_plain=False)
    elif kind != "constant":
        plain = linked = Counts(sign=sign) if kind == "poisson" else Labels(sign=sign)
        knowledge = knowledge.staged(partial(learn_sites, linked))
        knowledge = replace(knowledge, warp=linked.warp, is_plain=False)
    if kind in ("constant", "yes-no"):
        return knowledge
    wary = Wary(plain, axes < 0 if is_observed is None else is_observed, can_repeat, is_search)
    return knowledge.staged(partial(learn_warily, wary))


def with_transform(knowledge: Knowledge, name: str, sign: float = 1.0) -> Knowledge:
    """`name` is none, log or logit."""
    warp = Linear.standardising if name == "none" else partial(Linked.standardising, name, sign)
    return replace(knowledge, warp=warp)
