"""What a user has said of hyperparameters, by name and in the user's units."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nextpoint.gp.analysis.hyperparameters import labels, named_values
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Label
from nextpoint.gp.knowledge import Training
from nextpoint.gp.model import Model
from nextpoint.gp.training.fitting import Fit

# The logarithm that stands for that of zero, or of a number too large to compute with.
_EXTREME = 100.0


@dataclass(frozen=True)
class Statement:
    """Of one hyperparameter.

    Attributes:
        prior: Its mean and standard deviation: log-normal if it is positive, and else normal.
    """

    low: float = -np.inf
    high: float = np.inf
    start: float | None = None
    prior: tuple[float, float] | None = None

    @property
    def likely(self) -> tuple[float, float]:
        """The range in which to look for a start."""
        mean, std = self.prior or (0.0, np.inf)
        ends = [mean - 3 * std, mean + 3 * std] if self.start is None else [self.start] * 2
        low, high = np.clip(ends, self.low, self.high).tolist()
        return low, high

    def bounds(self, label: Label) -> list[float]:
        ends = sorted(label.parameter(value) for value in (self.low, self.high))
        limit = _EXTREME / label.step if label.is_positive else np.inf
        return np.clip(ends, -limit, limit).tolist()

    def normal(self, label: Label) -> tuple[float, float]:
        """Return the centre and the spread of the prior, on the scale of training."""
        if self.prior is None:
            return 0.0, np.inf
        mean, std = self.prior
        if not label.is_positive:
            return label.parameter(mean), std / abs(label.unit)
        spread = float(np.sqrt(np.log1p(np.clip(std / mean, 1e-8, 1e8) ** 2)))
        return label.parameter(mean) - 0.5 * spread**2 / label.step, spread / label.step


@dataclass(frozen=True)
class Stated:
    """The `Restrictions` of a model.

    Attributes:
        slacks: Takes all named values, and is negative for each constraint that they break.
    """

    statements: Mapping[str, Statement]
    slacks: Callable[[Mapping[str, float]], Array] | None = None

    def started(self, model: Model) -> Model:
        """Put these restrictions on a model, and move it to where they start."""
        parameters = model.parameters.copy()
        for index, label, statement in self._applying(model):
            if statement.start is not None:
                parameters[index] = label.parameter(statement.start)
            elif statement.prior is not None:
                parameters[index] = statement.normal(label)[0]
        moved = model.with_parameters(np.clip(parameters, *self.bounds(model)))
        return replace(moved, restrictions=self)

    def bounds(self, model: Model) -> tuple[Array, Array]:
        ends = np.full((len(model.parameters), 2), [-np.inf, np.inf])
        for index, label, statement in self._applying(model):
            ends[index] = statement.bounds(label)
        return ends[:, 0], ends[:, 1]

    def slack(self, model: Model) -> Array:
        return self.slacks(named_values(model)) if self.slacks else np.empty(0)

    def log_prior(self, model: Model) -> tuple[float, Array]:
        parameters = model.parameters
        value, gradient = 0.0, np.zeros(len(parameters))
        if any(statement.prior for statement in self.statements.values()):
            for index, label, statement in self._applying(model):
                centre, spread = statement.normal(label)
                z = (parameters[index] - centre) / spread
                value, gradient[index] = value - 0.5 * z**2, -z / spread
        return value, gradient

    def _applying(self, model: Model) -> list[tuple[int, Label, Statement]]:
        named = labels(model).items()
        return [
            (i, each, self.statements[each.name])
            for i, each in named
            if each.name in self.statements
        ]


def noting_broken_constraints(
    training: Training, data: Data, previous: Fit | None, quick: bool
) -> Fit:
    """A `Stage`. Whether some constraints can be met shows only once there is data."""
    fit = training(data, previous, quick)
    if fit.model.restrictions is None or (fit.model.restrictions.slack(fit.model) >= 0).all():
        return fit
    note = "training found no hyperparameters that meet all of model.constraints"
    return replace(fit, notes={**fit.notes, "constraints": note})
