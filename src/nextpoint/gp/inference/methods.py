"""The interface that all methods of inference share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.likelihood import Likelihood, log_likelihood
from nextpoint.gp.model import Model

# Up to this many rows, exact inference is quick enough for the loop.
DENSE_ROWS = 3000


class Inference(Protocol):
    @property
    def name(self) -> str: ...

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        """Prepare `log_likelihood` of these measurements, for models close to this one."""

    def condition(self, model: Model, data: Data) -> Belief: ...


class Exact:
    name = "exact"

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        return lambda trial: log_likelihood(trial, points, values, stated)

    def condition(self, model: Model, data: Data) -> Belief:
        return Posterior(model, data)


@dataclass(frozen=True)
class WhenLarge:
    """A method for all the data, which gives way to the exact one on a small part of it."""

    method: Inference

    @property
    def name(self) -> str:
        return self.method.name

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        return self._for(len(values)).likelihood(model, points, values, stated)

    def condition(self, model: Model, data: Data) -> Belief:
        return self._for(len(data)).condition(model, data)

    def _for(self, rows: int) -> Inference:
        return self.method if rows > DENSE_ROWS else Exact()


def inference_of(model: Model) -> Inference:
    return model.inference or Exact()


def condition(model: Model, data: Data) -> Belief:
    return inference_of(model).condition(model, data)
