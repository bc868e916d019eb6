"""A site's own methods. Install this folder beside the server: `pip install examples/site`."""

import numpy as np


def centroid(axis, values, background=0.0):
    """A reduction: the centre of mass of what rises above the background."""
    weights = np.maximum(values - background, 0)
    return weights @ axis / weights.sum()


def cautious(scene, risk=1.0):
    """An acquisition: prefer points whose value is high even if the model is `risk` σ off."""

    def log_gains(points):
        mean, variance = scene.moments(points)
        return mean - risk * np.sqrt(variance)

    return log_gains
