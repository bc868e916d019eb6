"""What every noise model provides. The defaults are normal noise of one size."""

from typing import TYPE_CHECKING

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.prediction import Prediction

if TYPE_CHECKING:
    from nextpoint.gp.inference.belief import Belief
    from nextpoint.gp.model import Model

# A value that arrives between two trainings can be any size; this keeps its square finite.
_LATENT_LIMIT = 1e8


class Scatter:
    """Stands a normal measurement in for each real one, so that inference need know no other."""

    name = "constant"

    def latent(self, model: "Model", data: Data) -> tuple[Array, Array]:
        """Return values on the warped scale, and their variances: NaN where `model.noise` holds.

        A row's answer must not depend on which other rows are given.
        """
        with np.errstate(over="ignore"):
            values = model.warp.forward(data.values)
            stds = data.stds * model.warp.slope(data.values)
        return np.clip(values, -_LATENT_LIMIT, _LATENT_LIMIT), np.minimum(stds, _LATENT_LIMIT) ** 2

    def variance(self, belief: "Belief", points: Array) -> Array:
        """Return the noise variance to expect of a new measurement at each point."""
        return np.full(len(points), belief.expected_noise)

    def in_user_units(
        self, model: "Model", mean: Array, variance: Array, noise: Array | float
    ) -> Prediction:
        moments = model.warp.moments
        return Prediction(*moments(mean, variance), moments(mean, variance + noise)[1])

    def doubts(self, belief: "Belief") -> Array:
        """Return the measured points that are worth measuring again, shape (m, d)."""
        return belief.data.points[:0]
