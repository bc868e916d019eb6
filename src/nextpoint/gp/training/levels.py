"""Second starts for co-kriging, whose first ones are led by the many cheap measurements."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from nextpoint.gp.data import Data
from nextpoint.gp.dials import members, with_members
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.kernels import LengthScales
from nextpoint.gp.kernels.cokriging import CoKriging
from nextpoint.gp.knowledge import Training
from nextpoint.gp.model import Model
from nextpoint.gp.optimisation.bending import Bent
from nextpoint.gp.training.fitting import Fit, refit

# A bend harms the few rows at the top, so the many below must gain this many nats by it.
_PROOF = 4.0
_SMOOTH_LENGTH = 2.0
_MOST_ROWS = 256


def trying_simple_links(training: Training, data: Data, previous: Fit | None, quick: bool) -> Fit:
    """A `Stage`. It tries no bend, and levels that differ by little more than a tilt.

    One level is a multiple of another only in the units that they are measured in.
    """
    fit = training(data, previous, quick)
    model, kernel = fit.model, fit.model.kernel
    if len(data) > _MOST_ROWS or not isinstance(kernel, CoKriging):
        return fit
    starts, bar = [_regressed(model, kernel, data)], fit.score
    if isinstance(model.warp, Bent) and model.warp.bend:
        model = replace(model, warp=Bent.standardising(data.values, 0.0))
        starts, bar = [kernel, *starts], bar - _PROOF
    for start in filter(None, starts):
        rival = refit(Fit.untrained(replace(model, kernel=start)), data, tolerance=0.05, rival=bar)
        if rival.score > bar:
            fit, bar = replace(rival, notes=fit.notes), rival.score
    return fit


def _regressed(model: Model, kernel: CoKriging, data: Data) -> CoKriging | None:
    """Take each ρ from a regression on the level below and a tilt, if there are rows to spare."""
    posterior, rhos = Posterior(model, data), []
    for below, level in pairwise(kernel.columns):
        own = data[data.points[:, level] == 1]
        lowered = own.points.copy()
        lowered[:, [below, level]] = 1.0, 0.0
        design = np.column_stack([model.warp.inverse(posterior.mean(lowered)), own.points])
        slopes, _, rank, _ = np.linalg.lstsq(design, own.values)
        if rank >= len(own) or not slopes[0]:
            return None
        rhos.append(slopes[0])
    return replace(
        kernel,
        scales=kernel.scales.with_parameters(np.log(np.abs(rhos))),
        links=kernel.links.with_parameters(np.sign(rhos)),
        owns=kernel.owns.with_parameters(np.zeros(len(rhos))),
        upper=tuple(map(_smoothed, kernel.upper)),
    )


def _smoothed(kernel: Any) -> Any:
    if isinstance(kernel, LengthScales):
        return replace(kernel, log_lengths=np.full_like(kernel.log_lengths, np.log(_SMOOTH_LENGTH)))
    return with_members(kernel, _smoothed) if any(members(kernel)) else kernel
