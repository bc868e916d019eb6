"""A model's log posterior as a `Terrain`, and how users read a place on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nextpoint.gp.analysis.hyperparameters import labels
from nextpoint.gp.arrays import Array, Mask
from nextpoint.gp.data import Data
from nextpoint.gp.model import Model
from nextpoint.gp.training.ascent import Summit, ascend
from nextpoint.gp.training.fitting import Landscape
from nextpoint.gp.training.terrain import Spot, Terrain

# Gives a model's hyperparameters in the user's units. Each follows one of its parameters.
Naming = Callable[[Model], dict[str, float]]

# On the logarithm of a positive hyperparameter, and on any other. It is safe to compute with.
_LIMIT = 25.0
# Without bounds, a search starts within this many standard deviations of the prior's top.
_REACH, _WIDEST_PRIOR = 2.5, 10.0
# A hyperparameter is loose if the data leave it this share of its prior's spread.
_LOOSE = 0.5
_NOISE = 1


class Surface:
    """The log posterior over the parameters that are free to move. The noise must be normal."""

    def __init__(self, model: Model, data: Data) -> None:
        self.model, self._data = model, data
        parameters, named = model.parameters, labels(model)
        steps = np.array([named[i].step if i in named else 1.0 for i in range(len(parameters))])
        safe = np.maximum(_LIMIT / steps, np.abs(parameters))
        lows, highs = model.restrictions.bounds(model) if model.restrictions else (-safe, safe)
        self._free = lows < highs
        self._free[_NOISE] &= np.isnan(data.stds).any()
        self._is_bounded = ((-safe < lows) & (highs < safe))[self._free]
        ends = np.clip([-safe, safe], lows, highs)[:, self._free]
        self._limits = ends[0], ends[1]
        self.start = np.clip(parameters[self._free], *self._limits)

    def __call__(self, position: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"):
            value, gradient = self._landscape(self._whole(position))
        if np.isfinite(value) and np.isfinite(gradient).all():
            return float(value), gradient[self._free]
        return -np.inf, np.zeros(len(position))

    @cached_property
    def terrain(self) -> Terrain:
        model, start = self.model, self.start
        top = ascend(self._prior, start, np.diag(self.spreads**2), evaluations=5).parameters
        lows = np.minimum(top - _REACH * self.spreads, start - 1)
        highs = np.maximum(top + _REACH * self.spreads, start + 1)
        box = np.where(self._is_bounded, self._limits, np.clip([lows, highs], *self._limits))
        is_constrained = model.restrictions and len(model.restrictions.slack(model))
        return Terrain(self, self._limits, tuple(box), self._slack if is_constrained else None)

    @cached_property
    def spreads(self) -> Array:
        """The prior's standard deviations. It is about normal, so one step shows them all."""
        bends = self._prior(self.start)[1] - self._prior(self.start + 1.0)[1]
        return 1 / np.sqrt(np.maximum(bends, _WIDEST_PRIOR**-2))

    def model_at(self, position: Array) -> Model:
        return self.model.with_parameters(self._whole(position))

    def trained_at(self, spot: Spot) -> Model:
        """As `model_at`, with the mean that suits it."""
        return self._landscape.fit_at(Summit(self._whole(spot.position), 0.0, np.empty(0))).model

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_landscape", "terrain")}

    @cached_property
    def _landscape(self) -> Landscape:
        return Landscape(self.model, self._data)

    def _whole(self, position: Array) -> Array:
        parameters = self.model.parameters.copy()
        parameters[self._free] = position
        return parameters

    def _prior(self, position: Array) -> tuple[float, Array]:
        value, gradient = self.model_at(position).log_prior()
        return value, gradient[self._free]

    def _slack(self, position: Array) -> Array:
        assert self.model.restrictions is not None
        return self.model.restrictions.slack(self.model_at(position))


@dataclass(frozen=True)
class Reader:
    """Names what is free to move. Under a warp, spreads are those at `mean`."""

    surface: Surface
    naming: Naming
    mean: float

    def values(self, position: Array) -> dict[str, float]:
        found = self._named(np.clip(position, *self.surface.terrain.limits))
        return {name: found[name] for name in self._free_names}

    def intervals(self, low: Array, high: Array) -> dict[str, list[float]]:
        lows, highs = self.values(low), self.values(high)
        return {name: sorted([lows[name], highs[name]]) for name in lows}

    def names(self, mask: Mask) -> list[str]:
        here, there = self._named(self.surface.start), self._named(self.surface.start + mask)
        return [name for name in here if here[name] != there[name]]

    def loose(self, stds: Array) -> list[str]:
        return self.names(stds > _LOOSE * self.surface.spreads)

    @cached_property
    def _free_names(self) -> list[str]:
        return self.names(np.ones(len(self.surface.start), dtype=bool))

    def _named(self, position: Array) -> dict[str, float]:
        return self.naming(replace(self.surface.model_at(position), mean=self.mean))
