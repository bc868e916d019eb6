"""The studies of distributions."""

from typing import Any

import numpy as np

from nextpoint.app.campaign.errors import quoted
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.campaign.studies import InversionStudy, PropagationStudy, SobolStudy
from nextpoint.app.planning.studies.subject import Subject
from nextpoint.app.planning.studies.summaries import distribution, of_parameter
from nextpoint.gp.inverse import consistency, propagation
from nextpoint.gp.inverse.sobol import sobol_indices
from nextpoint.gp.inverse.work import Unanswerable, Work, spanning

_ROWS_AT_ONCE = 2048
_RETURNED_SAMPLES, _PROBES = 2000, 256
# Past these, an inversion warns: of its diagnostic, its sample size, and the model's own error.
_OFF_ONE, _FEW_SAMPLES, _MODEL_SHARE = 0.1, 200, 0.3


def propagate(
    study: PropagationStudy, subject: Subject, rng: np.random.Generator
) -> Work[dict[str, Any]]:
    inputs = subject.inputs(study.inputs, paired=study.paired)
    points, outputs = subject.encoding.encode(inputs.sample(study.samples, rng)), {}
    ends = np.linspace(0, 1, len(subject.surfaces) + 1).tolist()
    for index, (name, surface) in enumerate(subject.surfaces.items()):
        work = propagation.propagate(surface, points, rng)
        mean, own, models, draws = yield from spanning(ends[index], ends[index + 1], work)
        means = draws.mean(axis=1)
        outputs[name] = distribution(draws.ravel()) | {
            "mean": mean,
            "std": float(np.sqrt(own + models)),
            "mean_interval": np.quantile(means - means.mean() + mean, [0.025, 0.975]).tolist(),
            "variance": {"inputs": float(own), "model": float(models)},
        }
    return {"outputs": outputs, "warnings": inputs.warnings}


def sobol(study: SobolStudy, subject: Subject, rng: np.random.Generator) -> Work[dict[str, Any]]:
    inputs, ((name, surface),) = subject.inputs(study.inputs), subject.surfaces.items()
    if not len(inputs.varying):
        raise Unanswerable("none of the inputs varies")

    def points_of(shares: Array) -> Array:
        return subject.encoding.encode(inputs.independent(shares))

    def index(quantiles: Array) -> dict[str, Any]:
        return {"value": float(quantiles[1]), "interval": quantiles[::2].tolist()}

    found = yield from sobol_indices(surface, points_of, len(inputs.varying), study.samples, rng)
    indices = [
        {
            "parameter": subject.definition.parameters[inputs.varying[row]].name,
            "first_order": index(found.first_order[row]),
            "total": index(found.total[row]),
        }
        for row in np.argsort(-found.total[:, 1], kind="stable")
    ]
    return {
        "output": name,
        "variance": found.variance,
        "indices": indices,
        "warnings": inputs.warnings,
    }


def invert(
    study: InversionStudy, subject: Subject, rng: np.random.Generator
) -> Work[dict[str, Any]]:
    inputs, surfaces = subject.inputs(study.inputs, paired=study.paired), subject.surfaces
    numbers, observed = inputs.sample(study.samples, rng), study.observations(rng)
    points, predicted = subject.encoding.encode(numbers), np.empty((len(numbers), len(surfaces)))
    for start in range(0, len(points), _ROWS_AT_ONCE):
        chunk = slice(start, start + _ROWS_AT_ONCE)
        predicted[chunk] = np.column_stack([s.centre(points[chunk]) for s in surfaces.values()])
        yield 0.9 * start / len(points)
    found = consistency.update(predicted, observed, rng)
    weights, warnings = found.weights, inputs.warnings
    kept = rng.permutation(np.flatnonzero(found.is_accepted))[:_RETURNED_SAMPLES]

    if abs(weights.mean() - 1) > _OFF_ONE:
        warnings.append(
            f"the diagnostic is {weights.mean():.2f}, not 1: the initial distribution does not "
            "reach all that was observed, so the result does not reproduce it"
        )
    if found.effective_size < _FEW_SAMPLES:
        warnings.append("few samples carry the result; ask for more, or narrow the inputs")
    outputs = {}
    for column, (name, surface) in enumerate(surfaces.items()):
        doubt = float(np.sqrt(np.mean(surface.predict(points[kept[:_PROBES]]).std ** 2)))
        outputs[name] = distribution(predicted[:, column], weights) | {"model_std": doubt}
        if doubt > _MODEL_SHARE * observed[:, column].std():
            warnings.append(
                f"the model of {quoted(name)} is uncertain by {doubt:.3g}, which is much beside "
                "the observed spread; measure more around the result"
            )
    columns = [(subject.definition.parameters[i], numbers[:, i]) for i in inputs.varying]
    return {
        "diagnostic": float(weights.mean()),
        "effective_samples": found.effective_size,
        "information": found.information,
        "inputs": {each.name: of_parameter(each, own, weights) for each, own in columns},
        "outputs": outputs,
        "samples": {each.name: list(map(each.value, own[kept].tolist())) for each, own in columns},
        "warnings": warnings,
    }
