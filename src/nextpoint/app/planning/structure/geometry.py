"""The flat coordinates in which a kernel sees a campaign's parameters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextpoint.app.campaign.errors import Invalid, quoted
from nextpoint.app.campaign.parameters import BaseParameter, Categorical, Numeric
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.kernels.charts import Circle, Levels, Roots, Sphere
from nextpoint.gp.kernels.maps import InputMap, SideBySide, Stretched
from nextpoint.gp.kernels.scope import Axis

# Levels that have learned coordinates start out this much more alike besides.
_EMBEDDED_REACH = 4.0


class Block(NamedTuple):
    """A map of the columns of some parameters to `width` coordinates."""

    names: list[str]
    map: InputMap
    width: int
    is_straight: bool = False
    has_length: bool = True


class Chart(NamedTuple):
    """A map to coordinates, or None if the columns are those already. See `Scope`."""

    map: InputMap | None
    axes: tuple[Axis, ...]
    columns: Indices


class Geometry:
    def __init__(self, encoding: Encoding) -> None:
        self._axes, self._model = encoding.axes, encoding.definition.model
        self._parameters = encoding.definition.axes.by_name
        self._numbers = {n: p for n, p in self._parameters.items() if isinstance(p, Numeric)}
        self._totals = {
            name: max(self._numbers[each].bounds[1] for each in group)
            for group in self._model.simplices
            for name in group
        }
        linked = [each.names for each in self._model.symmetry if each.is_planar or each.permutation]
        self._ties = {name: {name} for name in self._parameters}
        for names in *self._model.isotropic, *linked, *(s.names for s in self._model.spheres):
            tie = set().union(*(self._ties[name] for name in names))
            self._ties |= dict.fromkeys(tie, tie)
            if tie & self._totals.keys() and not tie <= self._totals.keys():
                raise Invalid(
                    f"{quoted(sorted(tie))} share a length, so all or none must be shares"
                )

    def columns(self, names: Sequence[str]) -> Indices:
        order = list(self._parameters)
        return np.concatenate([np.flatnonzero(self._axes == order.index(n)) for n in names])

    def chart(self, names: Sequence[str], prefix: str, reach: float) -> Chart:
        """Chart these parameters. `prefix` is as in `Scope`, and `reach` as in `Axis`."""
        blocks = list(self._blocks(names, prefix))
        groups: dict[str, list[Block]] = {}
        for block in (each for each in blocks if each.has_length):
            groups.setdefault(self._group(block, names), []).append(block)
        axes = tuple(
            Axis(
                group,
                self._unit(members[0].names[0]),
                all(member.is_straight for member in members),
                reach * (_EMBEDDED_REACH if members[0].names[0] in self._model.embedded else 1),
            )
            for group, members in groups.items()
        )
        owners = [list(groups).index(self._group(b, names)) if b.has_length else -1 for b in blocks]
        columns = np.repeat(owners, [block.width for block in blocks])
        inputs = tuple(self.columns(block.names) for block in blocks)
        return Chart(_joined([b.map for b in blocks], inputs, len(self._axes)), axes, columns)

    def _group(self, block: Block, names: Sequence[str]) -> str:
        return "_".join(name for name in names if name in self._ties[block.names[0]])

    def _unit(self, name: str) -> float:
        """What a distance of 1 is in the user's units: the widest range of those that are tied."""
        if name in self._totals:
            return 1.0
        return max(_range(self._parameters[each]) for each in self._ties[name])

    def _blocks(self, names: Sequence[str], prefix: str) -> Iterator[Block]:
        pairs = list(self._pairs(names))
        yield from pairs
        for name in (n for n in names if not any(n in pair.names for pair in pairs)):
            parameter = self._parameters[name]
            if isinstance(parameter, Numeric):
                yield self._number(parameter)
                continue
            columns = self.columns([name])
            yield Block([name], Stretched(np.ones(len(columns))), len(columns))
            if isinstance(parameter, Categorical) and name in self._model.embedded:
                levels = [f"{prefix}place_{name}_{level}" for level in parameter.values]
                yield Block([name], Levels.named(levels), 2, has_length=False)

    def _number(self, parameter: Numeric) -> Block:
        name, extent, unit = parameter.name, parameter.extent, self._unit(parameter.name)
        if total := self._totals.get(name):
            return Block([name], Roots(parameter.bounds[0] / total, extent / total), 1)
        if period := parameter.period:
            start, rate = 2 * np.pi / period * np.array([parameter.bounds[0], extent])
            return Block([name], Circle(start, rate, period / (2 * np.pi * unit)), 2)
        return Block([name], Stretched(np.array([extent / unit])), 1, is_straight=True)

    def _pairs(self, names: Sequence[str]) -> Iterator[Block]:
        """Yield the directions, and the planes whose axes are oblique."""
        for sphere in self._model.spheres:
            if len(seen := set(sphere.names) & set(names)) == 1:
                raise Invalid(
                    f"it sees {quoted(seen.pop())}, so it needs that sphere's other angle"
                )
            if seen:
                angles = [self._numbers[name] for name in sphere.names]
                radian = (angles[1].period or np.nan) / (2 * np.pi)
                starts, rates = np.transpose([[a.bounds[0], a.extent] for a in angles]) / radian
                starts[0] += np.pi / 2 * bool(sphere.elevation)
                radius = radian / self._unit(sphere.azimuth)
                yield Block(sphere.names, Sphere(starts, rates, radius), 3)
        for each in self._model.symmetry:
            if each.angle and set(each.names) <= set(names):
                extents = np.array([[self._numbers[name].extent] for name in each.names])
                matrix = extents * oblique(each.angle) / self._unit(each.names[0])
                yield Block(each.names, Stretched(matrix), 2)


def oblique(degrees: float) -> Array:
    """Return the two axes of a plane as Cartesian rows."""
    return np.array([[1.0, 0.0], [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]])


def _range(parameter: BaseParameter) -> float:
    """No two angles are more than half a period apart."""
    if not isinstance(parameter, Numeric):
        return 1.0
    return min(parameter.extent, (parameter.period or np.inf) / 2)


def _joined(maps: list[InputMap], inputs: tuple[Indices, ...], width: int) -> InputMap | None:
    """Maps that only scale their columns become one, which is quicker."""
    scales = [each.scale for each in maps if isinstance(each, Stretched) and each.scale.ndim == 1]
    if len(scales) < len(maps):
        return SideBySide(tuple(maps), inputs)
    scale, columns = np.concatenate(scales), np.concatenate(inputs)
    if np.array_equal(columns, np.arange(width)):
        return None if (scale == 1).all() else Stretched(scale)
    return SideBySide((Stretched(scale),), (columns,))
