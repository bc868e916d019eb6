"""What a joint model says of each output, as a fit of that output."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.coupling.joint import Joint
from nextpoint.gp.coupling.tasks import stacked
from nextpoint.gp.coupling.training import terms_of
from nextpoint.gp.data import Data
from nextpoint.gp.kernels.fixed import Fixed
from nextpoint.gp.training.fitting import Fit

_PLACES = 16


def parts_of(
    joint: Joint,
    alone: Sequence[Fit],
    apart: Sequence[bool],
    data: Data,
    names: Sequence[str],
    signs: Sequence[float],
) -> tuple[Fit, ...]:
    """Each that is not apart gets the joint model's noise, and its strongest kernel."""
    places, terms = data.points[:: len(data) // _PLACES + 1], terms_of(joint.kernel)
    related = _correlations(joint, places) * np.outer(signs, signs)
    free, parts = joint.members.free, []
    for task, fit in enumerate(alone):
        model = fit.model if apart[task] else replace(fit.model, noise=float(joint.noises[task]))
        notes: dict[str, Any] = {"coupling": "icm" if len(terms) == 1 else "lmc"}
        notes["predicted_alone"] = apart[task]
        if task in free:
            kernel = max(terms, key=lambda term: term.mixing.matrix[task, task]).inner
            signal = joint.variance(places, task).mean() / kernel.diagonal(places).mean()
            if not (apart[task] or isinstance(kernel, Fixed) or model.restrictions):
                model = replace(model, kernel=kernel, signal=max(float(signal), 1e-12))
            others = [other for other in free if other != task and alone[other].size]
            notes["correlations"] = {names[other]: float(related[task, other]) for other in others}
        parts.append(
            replace(fit, model=model, notes={**fit.notes, **notes, **_sums(joint, data, task)})
        )
    return tuple(parts)


def _correlations(joint: Joint, places: Array) -> Array:
    """Return those between the outputs' functions at one place, averaged over these places."""
    tasks = np.arange(len(joint.members))
    rows = [stacked(np.tile(place, (len(tasks), 1)), tasks) for place in places]
    covariance = np.mean([joint.kernel(each, each) for each in rows], axis=0)
    stds = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    return np.clip(covariance / stds / stds[:, None], -1.0, 1.0)


def _sums(joint: Joint, data: Data, task: int) -> dict[str, float]:
    """A median far from 1 shows per cents, or a fraction that was left off the list."""
    closure = joint.members.ties.closure
    if closure is None or task not in closure.tasks:
        return {}
    sums = data.values[:, list(closure.tasks)] @ closure.signs
    return {} if np.isnan(sums).all() else {"measured_sum": float(np.nanmedian(sums))}
