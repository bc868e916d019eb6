"""The group that a campaign's symmetries generate, as maps of its columns."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from nextpoint.app.campaign.definition import stored_definition
from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.knowledge.structure import periodic
from nextpoint.app.campaign.knowledge.symmetry import MOST_TWINS, Symmetry, named, numeric
from nextpoint.app.campaign.parameters import BaseParameter, Numeric
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.structure.geometry import Geometry, oblique
from nextpoint.gp.arrays import Array
from nextpoint.gp.kernels.symmetric import Group

_MOST_COLUMNS = 200


def group_of(encoding: Encoding) -> Group:
    return _closure(encoding.definition.text)


def column_periods(encoding: Encoding) -> dict[int, float]:
    """Return the period of each column that has one, in unit coordinates."""
    definition, periods = encoding.definition, periodic(encoding.definition)
    return {
        int(np.argmax(encoding.axes == axis)): periods[each.name] / each.extent
        for axis, each in enumerate(definition.parameters)
        if isinstance(each, Numeric) and each.period
    }


@lru_cache(maxsize=32)
def _closure(text: str) -> Group:
    """A map is a matrix that acts on a row of columns with a 1 at its end."""
    encoding = Encoding(stored_definition(text))
    symmetries, periods = encoding.definition.model.symmetry, column_periods(encoding)
    if len(encoding.axes) > _MOST_COLUMNS:
        raise Invalid(f"model.symmetry: it allows {_MOST_COLUMNS} numbers and levels of categories")
    generators = [each for symmetry in symmetries for each in _generators(encoding, symmetry)]
    turns = np.array(list(periods.values()))

    def is_same(a: Array, b: Array) -> bool:
        b = b.copy()
        b[-1, list(periods)] += turns * np.rint((a - b)[-1, list(periods)] / turns)
        return bool((np.abs(a - b) <= 1e-7 * (1 + np.abs(a))).all())

    elements = [np.eye(len(encoding.axes) + 1)]
    for element in elements:
        for product in (element @ generator for generator in generators):
            if not any(is_same(product, known) for known in elements):
                elements.append(product)
            if len(elements) > MOST_TWINS:
                raise Invalid(
                    f"model.symmetry: together these make over {MOST_TWINS} points equal; "
                    "declare fewer, and check that they share a centre"
                )
    return Group(np.array(elements)[:, :-1, :-1], np.array(elements)[:, -1, :-1])


def _generators(encoding: Encoding, symmetry: Symmetry) -> Iterator[Array]:
    """Each move is made in physical coordinates, x M + s, and carried over to the unit cube."""
    parameters = named(encoding.definition.axes, symmetry.names)
    columns = Geometry(encoding).columns(symmetry.names)
    levels = len(columns) // len(parameters)
    starts, lengths = np.repeat([_ends(each) for each in parameters], levels, axis=0).T
    for move, shift in _moves(encoding, symmetry):
        matrix, whole = np.kron(move, np.eye(levels)), np.eye(len(encoding.axes) + 1)
        whole[np.ix_(columns, columns)] = lengths[:, None] * matrix / lengths
        whole[-1, columns] = (starts @ matrix + shift.repeat(levels) - starts) / lengths
        yield whole


def _moves(encoding: Encoding, symmetry: Symmetry) -> Iterator[tuple[Array, Array]]:
    centre = np.array(symmetry.origin)
    same = np.eye(len(centre))
    if symmetry.rotation and not symmetry.is_planar:
        (angle,) = numeric(encoding.definition.axes, symmetry.names)
        yield same, np.array([angle.period]) / symmetry.rotation
        return
    if symmetry.rotation:
        turn, axes = 2 * np.pi / symmetry.rotation, oblique(symmetry.angle or 90)
        rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        matrices = [axes @ rotation @ np.linalg.inv(axes)]
    elif symmetry.permutation:
        matrices = [same - np.outer(a - b, a - b) for a, b in pairwise(same)]
    else:
        matrices = [same - 2 * np.diag(row) for row in same] if symmetry.mirror else [-same]
    for matrix in matrices:
        yield matrix, centre - centre @ matrix


def _ends(parameter: BaseParameter) -> tuple[float, float]:
    """The start and the length of an axis, which on a log scale are in decades."""
    if not isinstance(parameter, Numeric):
        return 0.0, 1.0
    low = parameter.bounds[0]
    return float(np.log10(low)) if parameter.scale == "log" else low, parameter.extent
