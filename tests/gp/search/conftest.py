import numpy as np
import pytest

from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.kernels import LengthScales, Stationary
from nextpoint.gp.model import Model
from nextpoint.gp.priors import Normal
from nextpoint.gp.search.aims import Goal
from nextpoint.gp.search.scene import Scene

MEASURED = np.random.default_rng(0).random((9, 2))


@pytest.fixture
def scene():
    """Makes the scene of nine measurements, with a model that is given, not trained."""

    def make(noise=1e-8, pending=MEASURED[:0], length=0.3, value=None, seed=1, **more):
        function = more.get("function", lambda x: np.sin(4 * x[:, 0]) * x[:, 1])
        data = Data.of(points := more.get("points", MEASURED), function(points))
        kernel = LengthScales(
            Stationary("matern52"), np.log([length]), np.zeros(2, int), Normal(0, 1)
        )
        blind = pending if more.get("hallucinates") else pending[:0]
        belief = Posterior(Model(kernel, noise=noise), data, blind)
        rng, goal = np.random.default_rng(seed), Goal(0, more.get("is_sought", True), value)
        far = Cube(2).sample(512, rng)
        return Scene(
            data,
            [belief],
            [goal],
            [],
            None,
            Cube(2),
            far,
            pending,
            blind,
            rng,
            counts_pending=False,
        )

    return make
