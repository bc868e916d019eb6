"""What every noise model provides. The defaults are normal noise of one size."""

from typing import TYPE_CHECKING

import numpy as np

from nextpoint.gp.arrays import Array, Mask
from nextpoint.gp.data import Data
from nextpoint.gp.prediction import Prediction
from nextpoint.gp.warps import Warp

if TYPE_CHECKING:
    from nextpoint.gp.inference.belief import Belief
    from nextpoint.gp.model import Model

# A value that arrives between two trainings can be any size; this keeps its square finite.
_LATENT_LIMIT = 1e8


def warped(warp: Warp, data: Data) -> tuple[Array, Array]:
    """Return the values on the warped scale, and their stated variances."""
    with np.errstate(over="ignore"):
        values, stds = warp.forward(data.values), data.stds * warp.slope(data.values)
    return np.clip(values, -_LATENT_LIMIT, _LATENT_LIMIT), np.minimum(stds, _LATENT_LIMIT) ** 2


class Scatter:
    """Stands a normal measurement in for each real one, so that inference need know no other."""

    @property
    def name(self) -> str:
        return "constant"

    @property
    def is_linked(self) -> bool:
        """Whether its stand-ins are normal only under the model's own warp, as for counts."""
        return False

    def stand_ins(self, data: Data) -> Data:
        """Return a normal measurement for each row, for a model with the plain `Scatter`.

        A row's answer depends on no other row, unless it is not `trusted`.
        """
        return data

    def readings(self, data: Data) -> Data:
        """Return each row's own estimate of the function, such as a count over its exposure."""
        return data

    def trusted(self, data: Data) -> Mask:
        """Say which rows are believed. The stand-ins of the others have next to no weight."""
        return np.ones(len(data), dtype=bool)

    def latent(self, model: "Model", data: Data) -> tuple[Array, Array]:
        """Return values on the warped scale, and their variances: NaN where `model.noise` holds."""
        return warped(model.warp, self.stand_ins(data))

    def variance(self, belief: "Belief", points: Array) -> Array:
        """Return the noise variance to expect of a new measurement at each point."""
        return np.full(len(points), belief.expected_noise)

    def in_user_units(
        self, model: "Model", mean: Array, variance: Array, noise: Array | float
    ) -> Prediction:
        warp = model.warp
        return Prediction(*warp.moments(mean, variance), warp.measured_std(mean, variance, noise))

    def as_measured(
        self, belief: "Belief", mean: Array, variance: Array, noise: Array
    ) -> Prediction:
        """As `in_user_units` for the belief's own rows, to be compared with their values."""
        prediction = self.in_user_units(belief.model, mean, variance, noise)
        return self.as_posted(prediction, belief.data)

    def as_posted(self, prediction: Prediction, data: Data) -> Prediction:
        """Turn a prediction at these rows' points into one of their values, as a rate to counts."""
        return prediction

    def doubts(self, data: Data) -> Array:
        """Return the measured points that are worth measuring again, shape (m, d)."""
        return data.points[:0]
