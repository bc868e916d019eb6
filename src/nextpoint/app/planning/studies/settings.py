"""The studies that look for settings."""

from typing import Any

import numpy as np

from nextpoint.app.campaign.errors import quoted
from nextpoint.app.campaign.parameters import Array, Numeric
from nextpoint.app.campaign.studies import MatchStudy, ToleranceStudy
from nextpoint.app.planning.studies.subject import Subject
from nextpoint.app.planning.studies.summaries import estimate
from nextpoint.gp.inverse.limits import Limit
from nextpoint.gp.inverse.matching import Matching, Solution
from nextpoint.gp.inverse.surface import Surface
from nextpoint.gp.inverse.tolerance import Judged, Tolerating
from nextpoint.gp.inverse.work import Work

# As shares of the function's spread: exact data must still match, and very noisy data not always.
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.02, 0.25
_SPREAD_POINTS = 512
# In margins. The search tries only some of many corners, so others may be a little worse.
_SLIGHT_EXCESS = 0.1


def match(study: MatchStudy, subject: Subject, rng: np.random.Generator) -> Work[dict[str, Any]]:
    subject = subject.holding(study.fixed)
    surfaces, axes = subject.surfaces, subject.definition.axes
    tolerances = {
        name: target.tolerance or _usual_tolerance(surfaces[name], target.value)
        for name, target in study.targets.items()
    }
    limits = {name: each for name, each in _limits(subject).items() if name not in study.targets}
    solutions, found = yield from Matching(
        list(surfaces.values()),
        np.array([target.value for target in study.targets.values()]),
        np.array(list(tolerances.values())),
        subject.domain,
        axes.is_numeric[subject.encoding.axes],
        list(limits.values()),
    ).solve(study.solutions, rng)
    shown = surfaces | {name: limit.surface for name, limit in limits.items()}

    def described(solution: Solution) -> dict[str, Any]:
        cloud = subject.numbers(solution.cloud)
        guesses = {name: each.predict(solution.point[None]) for name, each in shown.items()}
        return {
            "parameters": subject.setting(solution.point),
            "ranges": {
                each.name: [each.value(float(column.min())), each.value(float(column.max()))]
                for each, column in zip(axes.parameters, cloud.T, strict=True)
                if isinstance(each, Numeric) and each.controlled and found
            },
            "predicted": {
                name: {"mean": guess.mean.item(), "std": guess.std.item()}
                for name, guess in guesses.items()
            },
            "misfit": solution.misfit,
            "probability": solution.chance,
        }

    entries = list(map(described, solutions))
    aims = "all targets" + " and requirements" * bool(limits)
    return {
        "tolerances": tolerances,
        "found": found,
        "solutions": entries if found else [],
        "closest": None if found else entries[0],
        "warnings": _unheeded(subject)
        + [f"the model knows of no setting that meets {aims}"] * (not found),
    }


def _usual_tolerance(surface: Surface, value: float) -> float:
    measured, scatter = surface.belief.data.points, 2 * surface.noise_near(value)
    spread = float(surface.centre(measured[:: len(measured) // _SPREAD_POINTS + 1]).std())
    return min(max(scatter, _LEAST_TOLERANCE * spread), _MOST_TOLERANCE * spread) or scatter or 1.0


def tolerance(
    study: ToleranceStudy, subject: Subject, rng: np.random.Generator
) -> Work[dict[str, Any]]:
    subject = subject.holding(study.fixed)
    definition, ((name, surface),) = subject.definition, subject.surfaces.items()
    goal = study.goal or subject.snapshots[name].output.goal

    def shifted(points: Array, offsets: Array) -> Array:
        rows = study.shifted(definition, subject.numbers(points), offsets)
        encoded = subject.encoding.encode(rows.reshape(-1, rows.shape[2]))
        return encoded.reshape(*rows.shape[:2], -1)

    def described(judged: Judged) -> dict[str, Any]:
        point, *draws = judged
        estimates = dict(zip(Judged._fields[1:], map(estimate, draws), strict=True))
        return {"parameters": subject.setting(point)} | estimates

    sign, loose = 1.0 if goal == "maximize" else -1.0, len(study.loose)
    limits = _limits(subject)
    search = Tolerating(surface, sign, subject.domain, shifted, loose, list(limits.values()))
    robust, plain = yield from search.solve(study.criterion == "worst", rng)

    corners = rng.choice([-1.0, 1.0], (256, loose))
    reach = study.shifted(definition, subject.numbers(robust.point[None]), corners)[0]
    warnings = _unheeded(subject) + [
        f"a setting within the tolerance breaks what is required of {quoted(limited)}"
        for limited, limit in limits.items()
        if limit.excess(subject.encoding.encode(reach)).max() > _SLIGHT_EXCESS
    ]
    reach = reach[:, definition.axes.is_controlled]
    if not definition.controls.within(reach).all():
        warnings.append("the tolerance reaches past the bounds, where the model extrapolates")
    if not definition.space.constraints.met(reach).all():
        warnings.append("a setting within the tolerance may break a constraint")
    return {
        "output": name,
        "best": described(robust),
        "without_tolerance": described(plain),
        "warnings": warnings,
    }


def _limits(subject: Subject) -> dict[str, Limit]:
    limits = {}
    for name, snapshot in subject.limited.items():
        surface, require = Surface(snapshot.belief, snapshot.output.sign), snapshot.output.require
        assert require is not None
        low, high = require.ends
        margin = _usual_tolerance(surface, high if require.min is None else low)
        limits[name] = Limit(surface, low, high, min(margin, (high - low) / 2))
    return limits


def _unheeded(subject: Subject) -> list[str]:
    return [
        f"{quoted(each.name)} has no measured value, so what is required of it is not heeded"
        for each in subject.definition.outputs
        if each.require and each.name not in subject.limited
    ]
