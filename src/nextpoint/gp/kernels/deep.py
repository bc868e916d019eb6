"""A deep kernel: a small network warps the space (Wilson et al. 2016)."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.dials import Dials
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.maps import InputMap, Mapped, Pullback
from nextpoint.gp.kernels.scope import Scope, numbered
from nextpoint.gp.priors import Shrinking

# These make a step of 1 a fair one in each layer, and set the weight decay.
_STEEPNESS, _REACH = 4.0, 0.05


@dataclass(frozen=True)
class Network(InputMap):
    """g(x) = x + tanh(x W₁ + b) W₂. `first` holds W₁ and then b, and `second` holds W₂."""

    first: Dials
    second: Dials
    middle: Array

    def forward(self, points: Array) -> tuple[Array, Pullback]:
        first = self.first.parameters.reshape(len(self.middle) + 1, -1)
        second = _REACH * self.second.parameters.reshape(-1, len(self.middle))
        inputs = _STEEPNESS * np.column_stack([points - self.middle, np.full(len(points), 0.3)])
        hidden = np.tanh(inputs @ first)

        def pullback(by: Array) -> tuple[Array, Array]:
            by_sums = by @ second.T * (1.0 - hidden**2)
            own = np.append(inputs.T @ by_sums, _REACH * hidden.T @ by)
            return own, by + _STEEPNESS * by_sums @ first[:-1].T

        return points + hidden @ second, pullback


def deep(scope: Scope, base: str = "auto", hidden: int = 16) -> Kernel:
    start = np.random.default_rng(0).normal(size=(scope.width + 1, hidden))
    start[:-1] *= np.sqrt(2 / scope.width)
    names = numbered(scope.prefix + "inner_weight", start.size)
    first = Dials.signed(names, Shrinking(start.ravel(), 1.0), start.ravel())
    names = numbered(scope.prefix + "outer_weight", hidden * scope.width)
    network = Network(first, Dials.signed(names, Shrinking(0.0, 1.0)), scope.probes.mean(axis=0))
    return Mapped(network, scope.scaled(scope.base(base)), "deep")
