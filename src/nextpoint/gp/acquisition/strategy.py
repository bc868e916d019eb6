"""What a planner needs from a way of choosing points."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.prediction import Predictor
from nextpoint.gp.training.fitting import Fit


class Scored(NamedTuple):
    """Legal points, shape (m, d), and the logarithm of what measuring each would gain."""

    points: Array
    log_gains: Array


class Chooser(Protocol):
    """A fit, conditioned on data and ready to choose. It can be pickled."""

    @property
    def belief(self) -> Belief:
        """What it believes of its output, or of the first of several."""

    def update(self, data: Data, pending: Array) -> None:
        """Take account of all measurements, and of points that have no value yet.

        Usually `data` has grown at its end, but any row may have changed.
        """

    def anticipate(self, rng: np.random.Generator) -> None:
        """Use idle time, after an update, to make the next choice quicker or better."""

    def candidates(self, rng: np.random.Generator) -> Scored:
        """Score points all over the domain. The caller takes the best that is still free."""

    def is_surprised(self) -> bool:
        """Say whether the measurements since the fit call for training again."""


class Guide(Protocol):
    """How to train and to choose points, over one domain. It can be pickled."""

    @property
    def start_size(self) -> int:
        """The number of measurements to spread evenly before a model takes over."""

    @property
    def eager_until(self) -> int:
        """Up to this many measurements, a quick fit comes before every choice."""

    def fit(self, data: Data, previous: Fit | None, *, quick: bool = False) -> Fit:
        """Train on one or more measurements. A quick fit takes milliseconds at any size."""

    def chooser(self, fit: Fit, data: Data, rng: np.random.Generator) -> Chooser: ...


class Strategy(Guide, Protocol):
    """A guide for one output."""

    def predictor(self, fit: Fit, data: Data) -> Predictor: ...


class TableStrategy(Guide, Protocol):
    """A guide for several outputs. Its data is a table, and its fit has a part for each column."""

    def beliefs(self, fit: Fit, data: Data) -> Sequence[Belief]:
        """Return a belief for each column. Its `data` holds the rows with a value there."""

    def predictors(self, fit: Fit, data: Data) -> Sequence[Predictor]: ...
