"""From a definition's tree of kernels to the kernel."""

import inspect
from dataclasses import dataclass, field

from nextpoint.app.campaign import plugins
from nextpoint.app.campaign.errors import Invalid, at, quoted, unknown
from nextpoint.app.campaign.knowledge.kernels import KernelTree
from nextpoint.app.planning.structure.geometry import Geometry
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Dials, Ranges
from nextpoint.gp.kernels import Kernel, LengthScales
from nextpoint.gp.kernels.algebra import Product, Sum
from nextpoint.gp.kernels.catalogue import MAKERS, Maker
from nextpoint.gp.kernels.maps import Mapped
from nextpoint.gp.kernels.scope import Scope

# Parts of a sum over the same parameters start from long to short, or they would stay alike.
_LONGEST_REACH, _REACH_STEP = 3.0, 4.0
# What multiplies a periodic kernel starts out changing slowly.
_ENVELOPE_REACH = 5.0


@dataclass(frozen=True)
class Builder:
    """See `Scope` for its fields. The data's values are standardised."""

    geometry: Geometry
    data: Data
    probes: Array
    plain: LengthScales
    ranges: Ranges
    periods: dict[str, list[float]] = field(default_factory=dict)

    def kernel(
        self, tree: KernelTree, names: list[str], prefix: str = "", reach: float = 1.0
    ) -> Kernel:
        """Make the kernel of a tree whose parent sees these parameters."""
        for name in set(tree.parameters or ()) - set(names):
            raise Invalid(unknown("parameter", name, names))
        names, prefix = _seen(tree, names), f"{prefix}{tree.name}_" if tree.name else prefix
        if tree.type is not None:
            return self._leaf(tree, names, prefix, reach)
        parts, amplitudes = [], []
        for index, (part, factor) in enumerate(zip(tree.parts, _reaches(tree, names), strict=True)):
            if tree.sum and not part.name:
                part = part.model_copy(update={"name": f"part{index + 1}"})
            amplitudes.append(f"{prefix}{part.name}_amplitude")
            with at(f"{'sum' if tree.sum else 'product'}[{index}]"):
                parts.append(self.kernel(part, names, prefix, reach * factor))
        if tree.product:
            return Product(tuple(parts))
        return Sum(Dials.positive(amplitudes[1:], 0.3, 2.0), tuple(parts))

    def _leaf(self, tree: KernelTree, names: list[str], prefix: str, reach: float) -> Kernel:
        chart = self.geometry.chart(names, prefix, reach)
        points, probes = (chart.map(x) if chart.map else x for x in (self.data.points, self.probes))
        scope = Scope(
            chart.axes,
            chart.columns,
            points,
            self.data.values,
            probes,
            self.plain,
            prefix,
            self.ranges,
            self.periods,
        )
        if tree.options and tree.type in MAKERS:
            raise Invalid("only a site's kernel has options")
        make = _maker(str(tree.type))
        try:
            inspect.signature(make).bind(scope, **tree.settings)
        except TypeError as error:
            raise Invalid(f"the kernel {quoted(tree.type)}: {error}") from None
        try:
            kernel = make(scope, **tree.settings)
        except ValueError as error:
            raise Invalid(f"the kernel {quoted(tree.type)}: {error}") from None
        return kernel if chart.map is None else Mapped(chart.map, kernel)


def covered(tree: KernelTree, names: list[str]) -> set[str]:
    """Return the parameters that some part of a tree sees."""
    names = _seen(tree, names)
    return set(names) if tree.type else set().union(*(covered(p, names) for p in tree.parts))


def _seen(tree: KernelTree, names: list[str]) -> list[str]:
    return [name for name in names if tree.parameters is None or name in tree.parameters]


def _reaches(tree: KernelTree, names: list[str]) -> list[float]:
    """Return for each part how many times the usual its length scales start at."""
    repeats = [any(leaf.type == "periodic" for leaf in part.leaves()) for part in tree.parts]
    seen = [covered(part, names) for part in tree.parts]
    reaches = []
    for index, own in enumerate(seen):
        rivals = [i for i, other in enumerate(seen) if own & other and not repeats[i]]
        if tree.product:
            is_envelope = any(own & other for other, r in zip(seen, repeats, strict=True) if r)
            reaches.append(_ENVELOPE_REACH if is_envelope else 1.0)
        elif index in rivals and len(rivals) > 1:
            reaches.append(_LONGEST_REACH / _REACH_STEP ** min(rivals.index(index), 3))
        else:
            reaches.append(1.0)
    return reaches


def _maker(name: str) -> Maker:
    if name in MAKERS:
        return MAKERS[name]
    if name not in (offered := plugins.names("kernels")):
        raise Invalid(unknown("kernel", name, [*MAKERS, *offered]))
    return plugins.load("kernels", name)
