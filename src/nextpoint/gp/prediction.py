"""What a model says about an output, in the user's units."""

from typing import NamedTuple, Protocol, runtime_checkable

from nextpoint.gp.arrays import Array, Indices


class Prediction(NamedTuple):
    """`std` is the uncertainty of the function; `measurement_std` adds the noise."""

    mean: Array
    std: Array
    measurement_std: Array


class Predictor(Protocol):
    def predict(self, points: Array) -> Prediction:
        """Predict at any number of points, shape (m, d)."""

    def cross_validate(self) -> Prediction:
        """Predict each measurement from the others."""


@runtime_checkable
class SpotChecked(Protocol):
    """A predictor with so many measurements that a sample of them must do."""

    def spot_check(self) -> tuple[Indices, Prediction]:
        """Return some rows, and the prediction of each from all the others."""
