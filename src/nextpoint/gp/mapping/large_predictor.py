"""The blended map, for more measurements than an exact model can hold."""

import numpy as np

from nextpoint.gp.arrays import Array, Indices
from nextpoint.gp.inference.approximate import CHECKED_ROWS, Approximate
from nextpoint.gp.mapping.forest import Forest
from nextpoint.gp.mapping.local import NEIGHBOURS
from nextpoint.gp.mapping.neighbours import Neighbours
from nextpoint.gp.mapping.predictor import LeftOut, MapPredictor
from nextpoint.gp.noise.rows import some_rows
from nextpoint.gp.prediction import Prediction

# Measurements are left out where they lie, which says little of the blend a few steps into a gap.
_SPACED_FROM = 6


class LargeMapPredictor(MapPredictor):
    """A sample of the rows sets the blend. The local models alone tell where errors are large."""

    _posterior: Approximate

    def spot_check(self) -> tuple[Indices, Prediction]:
        return self._checked, self._left_out

    def cross_validate(self) -> Prediction:
        """That of the global model alone, which is many times quicker than the blend."""
        return self._posterior.cross_validate()

    def _leave_out(self) -> LeftOut:
        points = self._local.points
        self._forest, self._misses = Forest(points), np.broadcast_to(1.0, len(points))
        self._checked = rows = some_rows(len(points), CHECKED_ROWS)
        neighbours = Neighbours.within(points, NEIGHBOURS, rows)
        return LeftOut(rows, neighbours, *self._posterior.left_out(rows), np.ones((len(rows), 1)))

    def _neighbours(self, scaled: Array) -> Neighbours:
        return self._forest.nearest(scaled, NEIGHBOURS)

    def _spacings_of(self, rows: Indices) -> Array:
        distinct, places = np.unique(rows, return_inverse=True)
        around = self._forest.nearest(self._local.points[distinct], _SPACED_FROM + 1)
        return around.distances[places.reshape(rows.shape), -1]
