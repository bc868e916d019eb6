"""The points to measure again, because a model doubts what was read there."""

import numpy as np
from scipy.spatial.distance import cdist

from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.learner import Learner
from nextpoint.app.planning.planner import Planner, Scores
from nextpoint.app.planning.vacancy import SAME
from nextpoint.gp.acquisition.strategy import Scored


def rechecks(planner: Planner, learner: Learner) -> Scores:
    """Return the doubted places, as of the learner's latest choice.

    A place is tried twice at most: its repeat may fail, or the motors may miss it.
    """
    places = _doubted(learner) if learner.recipe.aim and learner.is_guiding else np.empty((0, 0))
    if len(places):
        encoding, visited = planner.encoding, planner.observations.visited()
        places = encoding.place(planner.definition.space.legalise(encoding.decode(places)))
        places = places[(cdist(places, visited) < SAME).sum(axis=1) < 2]
    return Scores(Scored(places, np.zeros(len(places))), "recheck")


def _doubted(learner: Learner) -> Array:
    trained = learner.choosing_with
    data = learner.data[trained.rows(len(learner.data))]
    fits = trained.fit.parts if data.is_table else [trained.fit]
    found = [fit.model.scatter.doubts(data.column(column)) for column, fit in enumerate(fits)]
    return np.concatenate(found)
