"""A trained model's hyperparameters, as a person would read them."""

from typing import NamedTuple

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.kernels import LengthScales
from nextpoint.gp.model import Model


class Hyperparameters(NamedTuple):
    """In the output's own unit. Under a warp, the spreads are those at the prior mean.

    Attributes:
        lengths: A length scale for each axis.
        noise_std: That of measurements which state none.
    """

    kernel: str
    transform: str
    lengths: Array
    mean: float
    signal_std: float
    noise_std: float


def describe(model: Model) -> Hyperparameters:
    assert isinstance(model.kernel, LengthScales)
    mean = model.warp.inverse(np.array([model.mean]))
    signal, noise = (np.sqrt([model.signal, model.noise]) / model.warp.slope(mean)).tolist()
    lengths = np.exp(model.kernel.log_lengths)
    profile = str(model.kernel.profile)
    return Hyperparameters(profile, model.warp.name, lengths, mean.item(), signal, noise)
