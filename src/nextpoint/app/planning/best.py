"""The answer to which measurement is best."""

import numpy as np

from nextpoint.app.campaign.parameters import Mask
from nextpoint.app.planning.answering import Rest, Source, answer
from nextpoint.app.planning.messages import Best
from nextpoint.app.planning.planner import Planner
from nextpoint.app.planning.pools import Pools
from nextpoint.app.planning.snapshot import Snapshot
from nextpoint.gp.optimisation import Maximising


@answer.register
def _best(question: Best, planner: Planner, pools: Pools) -> Rest:
    sought = [each.name for each in planner.definition.outputs if each.is_optimised]
    if not sought:
        return lambda: None
    learner = Source.of(planner, *sought).learner
    rows = planner.observations.rows(learner.recipe)
    is_legal = planner.observations.are_legal(rows)
    if not is_legal.any():
        return lambda: None
    model, values = learner.current(), learner.data.values

    def rest() -> tuple[int, float, float] | None:
        snapshot = model()
        modelled = snapshot.trained.rows(len(rows))
        if not is_legal[modelled].any():  # The subset has none of them: go by the readings.
            return int(rows[np.argmax(np.where(is_legal, values, -np.inf))]) + 1, np.nan, np.nan
        row, mean, std = pools.foreground.run(_judged, snapshot, is_legal[modelled])
        return int(rows[modelled][row]) + 1, mean, std

    return rest


def _judged(snapshot: Snapshot, is_eligible: Mask) -> tuple[int, float, float]:
    """Return the eligible row that the model judges best, and its prediction."""
    strategy, context = snapshot.recipe.strategy, snapshot.recipe.context
    assert isinstance(strategy, Maximising)
    data = context.restated(snapshot.belief) if context else snapshot.data
    row = int(np.argmax(np.where(is_eligible, strategy.merits(snapshot.fit, data), -np.inf)))
    prediction = snapshot.predict(snapshot.data.points[row, None])
    return row, prediction.mean.item(), prediction.std.item()
