"""Measuring where the model is least sure, whatever the goal."""

from dataclasses import dataclass

import numpy as np

from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.acquisition.strategy import Scored
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.inference.pool import Pool
from nextpoint.gp.training.fitting import Fit

_POOL_SIZE = 4096


@dataclass
class VarianceChooser:
    pool: Pool
    fitted_rows: int

    @classmethod
    def over(
        cls, domain: Domain, fit: Fit, data: Data, rng: np.random.Generator
    ) -> "VarianceChooser":
        return cls(Pool(Posterior(fit.model, data), domain.sample(_POOL_SIZE, rng)), len(data))

    def update(self, data: Data, pending: Array) -> None:
        self.pool.posterior.update(data, pending)
        self.pool.follow()

    def anticipate(self, rng: np.random.Generator) -> None:
        """Nothing is left to do: the variances do not depend on the next value."""

    def candidates(self, rng: np.random.Generator) -> Scored:
        return Scored(self.pool.points, np.log(self.pool.variance + 1e-300))

    @property
    def belief(self) -> Posterior:
        return self.pool.posterior

    def is_surprised(self) -> bool:
        return self.pool.posterior.is_surprised_since(self.fitted_rows)
