"""Sampling directions evenly. A box of angles crowds its points at the poles."""

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.knowledge.symmetry import Sphere, numeric
from nextpoint.app.campaign.parameters import Array


def from_the_axis(definition: Definition, sphere: Sphere, tilts: Array) -> Array:
    """Return the radius of the circle of latitude at each tilt, on a sphere of radius 1."""
    (azimuth,) = numeric(definition.axes, [sphere.azimuth])
    radians = 2 * np.pi * tilts / (azimuth.period or np.nan)
    return np.abs(np.cos(radians) if sphere.elevation else np.sin(radians))


def sample_by_area(definition: Definition, count: int, rng: np.random.Generator) -> Array:
    """Return up to `count` legal points. A space that can be listed keeps all of its points."""
    if not definition.model.spheres or definition.space.all_points is not None:
        return definition.interest.sample(count, rng)
    numbers, names = definition.interest.sample(2 * count, rng), list(definition.controls.by_name)
    areas = np.ones(len(numbers))
    for sphere in (each for each in definition.model.spheres if each.names[0] in names):
        areas *= from_the_axis(definition, sphere, numbers[:, names.index(sphere.names[0])])
    urges = (areas + 1e-12) / (1.0 - rng.random(len(numbers)))
    return numbers[np.sort(np.argsort(-urges)[:count])]
