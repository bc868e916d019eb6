"""The untrained model that a definition declares."""

from dataclasses import replace

import numpy as np
from scipy.stats import qmc

from nextpoint.app.campaign.errors import Invalid, at, quoted
from nextpoint.app.campaign.knowledge.kernels import KernelTree
from nextpoint.app.planning.encoding import Encoding
from nextpoint.app.planning.structure.drift import drifting
from nextpoint.app.planning.structure.geometry import Geometry
from nextpoint.app.planning.structure.groups import group_of
from nextpoint.app.planning.structure.means import trend_of
from nextpoint.app.planning.structure.statements import stated
from nextpoint.app.planning.structure.trees import Builder, covered
from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.dials import Ranges
from nextpoint.gp.kernels import Kernel, LengthScales
from nextpoint.gp.kernels.declared import Declared
from nextpoint.gp.kernels.symmetric import Symmetric
from nextpoint.gp.model import Model
from nextpoint.gp.priors import Normal
from nextpoint.gp.training.selection import Family
from nextpoint.gp.warps import Linear

_PROBES, _FEW_PROBES = 1024, 16
_MOST_TERMS = 144
# A trend may leave next to nothing for the kernel to explain.
_SIGNAL_BESIDE_A_TREND = Normal(-2.0, 4.0)
# The first part of a sum may be slight, or a slow trend that goes far beyond the measured values.
_SIGNAL_OF_A_PART = Normal(0.0, 4.0)


def declare(encoding: Encoding, sign: float, model: Model, data: Data) -> Model:
    """A `Declaration`."""
    fields, restrictions = encoding.definition.model, stated(encoding.definition.model)
    ranges = {name: each.likely for name, each in restrictions.statements.items()}
    model = _assembled(encoding, sign, model, data, ranges)
    return restrictions.started(model) if fields.hyperparameters or fields.constraints else model


def _assembled(encoding: Encoding, sign: float, model: Model, data: Data, ranges: Ranges) -> Model:
    """Give a plain model its kernel and its trend."""
    with at("model.mean"):
        trend = trend_of(encoding, sign, data, ranges)
    residuals = data.values - (trend.evaluate(data.points)[0] if trend else 0.0)
    left = Data.of(data.points, Linear.standardising(residuals).forward(residuals))
    assert isinstance(model.kernel, LengthScales)
    builder = Builder(Geometry(encoding), left, probes(encoding), model.kernel, ranges)
    model = replace(model, kernel=_kernel(encoding, builder), trend=trend)
    fields = encoding.definition.model
    if fields.mean != "constant":
        misses = model.warp.forward(data.values) - model.prior_mean(data.points)
        rest = float(np.clip(np.mean(misses**2), 1e-6, 1.0))
        return replace(model, signal=rest, noise=0.05 * rest, signal_prior=_SIGNAL_BESIDE_A_TREND)
    return (
        replace(model, signal_prior=_SIGNAL_OF_A_PART)
        if KernelTree.of(fields.kernel).sum
        else model
    )


def trial(encoding: Encoding) -> Model:
    """Put the model together on made-up data, before any restriction."""
    points = probes(encoding)[: 2 * _FEW_PROBES]
    data = Data.of(points, np.random.default_rng(0).normal(size=len(points)))
    plain = Family(encoding.axes, ["matern52"], 0.3, Normal(0.0, 1.0)).untrained(Linear())
    return _assembled(encoding, 1.0, plain.model, data, {})


def probes(encoding: Encoding) -> Array:
    """Return points spread over the whole box, always the same."""
    axes = encoding.definition.axes
    return encoding.encode(axes.quantile(qmc.Sobol(len(axes), rng=0).random(_PROBES)))


def _kernel(encoding: Encoding, builder: Builder) -> Kernel:
    fields, names = encoding.definition.model, list(encoding.definition.axes.by_name)
    # The strategy has taken a plain name as its only choice.
    tree = KernelTree.of("auto" if fields.has_plain_kernel else fields.kernel)
    tree = drifting(tree, encoding.definition)
    few = builder.probes[:_FEW_PROBES]
    with at("model.kernel"):
        kernel = builder.kernel(tree, names)
        for name in set(names) - covered(tree, names):
            raise Invalid(f"no part of it sees the parameter {quoted(name)}")
    if fields.symmetry:
        group = group_of(encoding)
        kernel = Symmetric(kernel, group, group.preserves(kernel, few))
        if kernel.terms > _MOST_TERMS:
            raise Invalid(
                f"model.symmetry: it makes {len(group)} points equal, and a kernel that does not "
                f"treat them alike allows {np.sqrt(_MOST_TERMS):.0f}; use a stationary kernel"
            )
    return Declared(kernel, encoding.axes, few)
