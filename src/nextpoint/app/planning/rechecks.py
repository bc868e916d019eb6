"""The points to measure again, because a model doubts what was read there."""

import numpy as np
from scipy.spatial.distance import cdist

from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.learner import Learner
from nextpoint.app.planning.planner import Planner, Scores
from nextpoint.app.planning.vacancy import SAME
from nextpoint.gp.acquisition.strategy import Scored

_MOST_TRIES = 4


def rechecks(planner: Planner, learner: Learner) -> Scores:
    """Return the doubted places, as of the learner's latest choice.

    One repeat ends a doubt, even if the motors missed the place. So do a few that fail.
    """
    places = _doubted(learner) if learner.recipe.aim and learner.is_guiding else np.empty((0, 0))
    if len(places):
        encoding, observations = planner.encoding, planner.observations
        places = encoding.place(planner.definition.space.legalise(encoding.decode(places)))
        is_there = cdist(places, observations["places"]) < SAME
        visits = (is_there & observations["is_visit"]).sum(axis=1)
        places = places[(visits < 2) & (is_there.sum(axis=1) < _MOST_TRIES)]
    return Scores(Scored(places, np.zeros(len(places))), "recheck")


def _doubted(learner: Learner) -> Array:
    trained = learner.choosing_with
    data = learner.data[trained.rows(len(learner.data))]
    fits = trained.fit.parts if data.is_table else [trained.fit]
    found = [fit.model.scatter.doubts(data.column(column)) for column, fit in enumerate(fits)]
    return np.concatenate(found)
