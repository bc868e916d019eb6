"""A site's own methods. Install this folder beside the server: `pip install examples/site`."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.kernels import Gradients, Piece


def centroid(axis, values, background=0.0):
    """A reduction: the centre of mass of what rises above the background."""
    weights = np.maximum(values - background, 0)
    return weights @ axis / weights.sum()


@dataclass(frozen=True)
class Polynomial(Piece):
    """(1 + a·b)^degree."""

    degree: int

    def forward(self, a, b):
        base = 1 + a @ b.T

        def backward(weights):
            pull = weights * self.degree * base ** (self.degree - 1)
            return Gradients(np.empty(0), pull @ b, pull.T @ a)

        return base**self.degree, backward


def polynomial(scope, degree=2):
    """A kernel: a response surface, with a trained scale for each parameter."""
    if degree not in range(1, 6):
        raise ValueError("degree should be a whole number from 1 to 5")
    return scope.scaled(Polynomial(degree))


def arrhenius(parameters, rate, energy, of="temperature"):
    """A mean: `rate` at 300 K, with an activation energy in eV."""
    return rate * np.exp(energy * 11604.5 * (1 / 300 - 1 / parameters[of]))


def cautious(scene, risk=1.0):
    """An acquisition: prefer points whose value is high even if the model is `risk` σ off."""

    def log_gains(points):
        mean, variance = scene.moments(points)
        return mean - risk * np.sqrt(variance)

    return log_gains
