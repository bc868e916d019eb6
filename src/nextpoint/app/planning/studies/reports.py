"""Each kind of study, from its request to its report in the user's names and units."""

from typing import Any

import numpy as np

from nextpoint.app.campaign import studies
from nextpoint.app.planning.studies import settings, spreads
from nextpoint.app.planning.studies.subject import Subject
from nextpoint.gp.inverse.work import Work

Report = dict[str, Any]

_KINDS: dict[type[studies.Study], Any] = {
    studies.MatchStudy: settings.match,
    studies.ToleranceStudy: settings.tolerance,
    studies.InversionStudy: spreads.invert,
    studies.PropagationStudy: spreads.propagate,
    studies.SobolStudy: spreads.sobol,
}


def report(study: studies.Study, subject: Subject) -> Work[Report]:
    study.check(subject.definition)  # It may have been edited since the request.
    found = yield from _KINDS[type(study)](study, subject, np.random.default_rng(study.seed))
    return found | {"measurements": min(each.size for each in subject.snapshots.values())}
