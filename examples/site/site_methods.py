"""A site's own methods. Install this folder beside the server: `pip install examples/site`."""

import numpy as np


def centroid(axis, values, background=0.0):
    """A reduction: the centre of mass of what rises above the background."""
    weights = np.maximum(values - background, 0)
    return weights @ axis / weights.sum()
