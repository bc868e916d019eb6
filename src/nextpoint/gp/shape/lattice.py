"""Cubic splines across the shaped columns, which carry a rule from a lattice to every point.

A B-spline is monotone or convex wherever its coefficients are. So a function is read on a lattice
through each point, its spline's coefficients are repaired, and the spline is read at the point.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import csr_array

from nextpoint.gp.arrays import Array, Indices, Mask
from nextpoint.gp.shape.rules import Rule, repaired

# Takes points, shape (m, d), and gives the values of several functions there, shape (m, count).
Functions = Callable[[Array], Array]

_ORDER = 4
_MOST_NODES, _FEWEST_NODES, _NODES_PER_LENGTH = 128, 12, 10
# The size of a lattice that serves all points, and of one that each point may need for itself.
_SHARED_SIZE, _OWN_SIZE = 8192, 768
_CHUNK_POINTS, _CHUNK_ENTRIES = 8192, 500_000


class _Basis:
    """The splines along one column. `nodes` are their Greville points."""

    def __init__(self, rule: Rule, size: int) -> None:
        self.rule = rule
        self._knots = np.pad(rule.positions(np.linspace(0, 1, size - 2)), _ORDER - 1, mode="edge")
        self.nodes = np.convolve(self._knots[1:-1], np.ones(3) / 3, mode="valid")
        self._splines = BSpline(self._knots, np.eye(size), _ORDER - 1)
        self.interpolation = np.linalg.inv(self._splines(self.nodes))

    def taps(self, points: Array) -> tuple[Indices, Array]:
        """Return the four splines at each point, and their values. Outside, they go straight on."""
        positions = self.rule.positions(points[:, self.rule.column])
        inside = np.clip(positions, self._knots[0], self._knots[-1])
        values = self._splines(inside) + (positions - inside)[:, None] * self._splines(inside, 1)
        last = np.minimum(np.searchsorted(self._knots, inside, side="right"), len(self.nodes))
        indices = last[:, None] + np.arange(-_ORDER, 0)
        return indices, np.take_along_axis(values, indices, axis=1)


class Lattice:
    """One lattice for each setting of the other columns.

    Args:
        lengths: The length scale of each column, which sets how fine it is.
        ends: The output's range.

    Attributes:
        is_cheap: Whether scattered points need few nodes each.
    """

    def __init__(self, rules: Sequence[Rule], lengths: Array, ends: Array) -> None:
        self._rules, self._ends = rules, ends
        self._columns = [rule.column for rule in rules]
        is_shared = len(rules) == len(lengths)
        self.is_cheap = is_shared or len(rules) == 1
        most = min(int((_SHARED_SIZE if is_shared else _OWN_SIZE) ** (1 / len(rules))), _MOST_NODES)
        wanted = _FEWEST_NODES + _NODES_PER_LENGTH / lengths[self._columns]
        self._shape = np.minimum(np.inf if is_shared else wanted, [most] * len(rules)).astype(int)
        self._bases = [_Basis(*pair) for pair in zip(rules, self._shape.tolist(), strict=True)]
        grids = np.meshgrid(*(each.rule.units(each.nodes) for each in self._bases), indexing="ij")
        self._nodes = np.column_stack([grid.ravel() for grid in grids])

    def holds(self, points: Array) -> Mask:
        """Say which points lie within the bounds of the shaped columns."""
        return np.abs(points[:, self._columns] - 0.5).max(axis=1) <= 0.5 + 1e-9

    def shaped(
        self, points: Array, count: int, functions: Functions, offsets: Functions | None = None
    ) -> Array:
        """Return `count` functions at the points, made to obey the rules, shape (m, count).

        Args:
            offsets: Added to the functions. They are smoothed, not interpolated, so that ones
                with kinks keep their signs and their order.
        """
        result = np.empty((len(points), count))
        for rows, origins, owners in self._chunks(points, count):
            nodes = origins.repeat(len(self._nodes), axis=0)
            nodes[:, self._columns] = np.tile(self._nodes, (len(origins), 1))
            shape = -1, len(origins), *self._shape
            coefficients = functions(nodes).T.reshape(shape)
            for axis, basis in enumerate(self._bases, 2):
                solved = np.tensordot(coefficients, basis.interpolation, (axis, 1))
                coefficients = np.moveaxis(solved, -1, axis)
            if offsets is not None:
                coefficients = coefficients + offsets(nodes).T.reshape(shape)
            places = [basis.nodes for basis in self._bases]
            mended = repaired(coefficients, self._rules, places, self._ends)
            result[rows] = (
                self._reading(points[rows], owners, len(nodes)) @ mended.reshape(count, -1).T
            )
        return result

    def _chunks(self, points: Array, count: int) -> Iterator[tuple[Indices, Array, Indices]]:
        """Yield rows, a point on each lattice that they need, and which of those each row is on."""
        flat = points.copy()
        flat[:, self._columns] = 0.0
        origins, owners = np.unique(flat, axis=0, return_inverse=True)
        order = np.argsort(owners, kind="stable")
        step = max(1, _CHUNK_ENTRIES // (len(self._nodes) * max(count, 16)))
        for group in np.split(
            order, np.searchsorted(owners[order], range(step, len(origins), step))
        ):
            for start in range(0, len(group), _CHUNK_POINTS):
                own = owners[rows := group[start : start + _CHUNK_POINTS]]
                yield rows, origins[own[0] : own[-1] + 1], own - own[0]

    def _reading(self, points: Array, owners: Indices, size: int) -> csr_array:
        """Return the matrix that takes all lattices' coefficients to the values at the points."""
        indices, weights = owners[:, None], np.ones((len(points), 1))
        for basis in self._bases:
            taps, values = basis.taps(points)
            indices = (indices[..., None] * len(basis.nodes) + taps[:, None]).reshape(len(taps), -1)
            weights = (weights[..., None] * values[:, None]).reshape(len(taps), -1)
        starts = np.arange(len(points) + 1) * weights.shape[1]
        return csr_array((weights.ravel(), indices.ravel(), starts), shape=(len(points), size))
