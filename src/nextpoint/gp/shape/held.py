"""The base of beliefs that hold another one to what is declared."""

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.prediction import Prediction


class Held(Belief):
    """Its mean obeys. What it says of single measurements is what the free belief says."""

    def __init__(self, free: Belief) -> None:
        super().__init__(free.model, free.data)
        self.free, self.data, self.values = free, free.data, free.values

    def update(self, data: Data, pending: Array | None = None) -> None:
        self.free.update(data, pending)
        self.data, self.values = self.free.data, self.free.values

    def covariance(self, a: Array, b: Array) -> Array:
        return self.free.covariance(a, b)

    def leave_one_out(self) -> tuple[Array, Array]:
        return self.free.leave_one_out()

    def is_surprised_since(self, row: int) -> bool:
        return self.free.is_surprised_since(row)

    def noise_at(self, points: Array) -> Array:
        return self.free.noise_at(points)

    def cross_validate(self) -> Prediction:
        return self.free.cross_validate()

    def predict(self, points: Array) -> Prediction:
        """Under a warp this is the median. An average would follow the variance out of shape."""
        mean, variance = self.moments(points)
        noise = self.noise_at(points)
        centre = self.in_user_units(mean, np.zeros(len(mean)), noise).mean
        return self.in_user_units(mean, variance, noise)._replace(mean=centre)
