"""The part of a domain that lies close to some points."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from nextpoint.gp.acquisition.domain import Domain, Part
from nextpoint.gp.arrays import Array

LISTED_ROWS = 4096


@dataclass(frozen=True)
class Vicinity(Part):
    """A `Domain`: an ellipsoid around each centre. Categories are not confined.

    Attributes:
        centres: Shape (k, d).
        reach: The ellipsoids' semi-axes, shape (d,).
        rows: A list of candidates may have none that close, so there it is this many nearest.
    """

    centres: Array
    reach: Array
    rows: int = 16

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        if not self.ordered.any():
            points = self.whole.sample(LISTED_ROWS, rng)
            nearest = np.argsort(cdist(points, self.centres).min(axis=1))[: self.rows]
            return rng.permutation(points[nearest])[:count]
        points = self.centres[rng.integers(len(self.centres), size=count)]
        if not self.ordered.all():
            others = np.resize(self.whole.sample(count, rng), points.shape)
            points = np.where(self.ordered, points, others)
        offsets = rng.normal(size=points.shape) * self.ordered
        radii = rng.uniform(size=(count, 1)) ** (1 / self.ordered.sum())
        offsets *= radii / np.linalg.norm(offsets, axis=1, keepdims=True)
        return rng.permutation(np.unique(self.legalise(points + offsets * self.reach), axis=0))

    def legalise(self, points: Array) -> Array:
        scale = self.ordered / self.reach
        distances = cdist(points * scale, self.centres * scale)
        centres = self.centres[distances.argmin(axis=1)]
        excess = 1.0 - 1.0 / np.maximum(distances.min(axis=1, keepdims=True), 1.0)
        return self.whole.legalise(points + excess * (centres - points) * self.ordered)


def step_sizes(domain: Domain) -> Array:
    """Estimate each column's step. That of a continuous one is next to nothing."""
    points = np.sort(domain.sample(256, np.random.default_rng(0)), axis=0)
    gaps = np.diff(points, axis=0)
    return np.where(gaps > 1e-9, gaps, 1.0).min(axis=0, initial=1.0)
