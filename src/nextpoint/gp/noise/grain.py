"""Detail finer than the spacing of the measurements, which a model takes for noise."""

import numpy as np

from nextpoint.gp.data import Data
from nextpoint.gp.model import Model
from nextpoint.gp.noise.rows import some_rows
from nextpoint.gp.prediction import Prediction

_ROUGH = "matern12", "matern32"
# Grain is about as large as the error that the model owns to. A variance of more than this many
# times that is ever more likely to be true noise.
_MOST_GRAIN = 2.0
# So many replicates that differ, among so many rows, have measured the noise.
_REPLICATES, _ROWS = 5, 20_000


def with_grain(prediction: Prediction, model: Model, data: Data) -> Prediction:
    """Move into `std` the part of the noise that may well belong to a rough sample."""
    is_guessed = not model.scatter.is_linked and np.isnan(data.stds).mean() > 0.5
    if model.kernel.profile not in _ROUGH or not is_guessed or _has_replicates(data):
        return prediction
    size = float(prediction.measurement_std.max()) or 1.0  # Squares of huge values would overflow.
    own = (prediction.std / size) ** 2
    noise = np.maximum((prediction.measurement_std / size) ** 2 - own, 0.0)
    share = min(_MOST_GRAIN * own.mean() / (noise.mean() + 1e-300), 1.0) ** 2
    return prediction._replace(std=size * np.sqrt(own + share * noise))


def _has_replicates(data: Data) -> bool:
    few = data[some_rows(len(data), _ROWS)]
    readings = np.unique(np.column_stack([few.points, few.values]), axis=0)
    return len(readings) - len(np.unique(readings[:, :-1], axis=0)) >= _REPLICATES
