"""The interface that all methods of inference share."""

from collections.abc import Callable
from typing import Protocol

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.belief import Belief
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.likelihood import Likelihood, log_likelihood
from nextpoint.gp.model import Model


class Inference(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_dense(self) -> bool:
        """Whether the data is small enough for a `Posterior` to stand in, to choose points."""

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        """Prepare `log_likelihood` of these measurements, for models close to this one."""

    def condition(self, model: Model, data: Data) -> Belief: ...


class Exact:
    name, is_dense = "exact", True

    def likelihood(
        self, model: Model, points: Array, values: Array, stated: Array
    ) -> Callable[[Model], Likelihood]:
        return lambda trial: log_likelihood(trial, points, values, stated)

    def condition(self, model: Model, data: Data) -> Belief:
        return Posterior(model, data)


def inference_of(model: Model) -> Inference:
    return model.inference or Exact()


def condition(model: Model, data: Data) -> Belief:
    return inference_of(model).condition(model, data)
