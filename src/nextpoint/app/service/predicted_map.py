"""The map that goes into an export: a grid over up to three parameters."""

import asyncio
import logging

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.errors import Problem
from nextpoint.app.campaign.inquiries import Extras
from nextpoint.app.campaign.parameters import Array, BaseParameter, Categorical, Point, Value
from nextpoint.app.campaign.records import Campaign
from nextpoint.app.formats.nexus.writing import PredictedMap
from nextpoint.app.planning import slices
from nextpoint.app.service import models
from nextpoint.app.service.backend import Backend

log = logging.getLogger(__name__)

_TICKS_BY_DIMENSIONS = {1: 501, 2: 101, 3: 21}


async def predicted_map(backend: Backend, campaign: Campaign) -> PredictedMap | None:
    """Return None if there is no model to ask: the data must be exported all the same."""
    if not campaign.counted or campaign.definition.is_embedded:
        return None
    definition = campaign.definition
    try:
        best = await models.best(backend, campaign.name)
        centre = {} if isinstance(best, str) else best[0].measurement.parameters
        ticks, held = await asyncio.to_thread(_layout, definition, centre)
        values = ticks | {name: [value] for name, value in held.items()}
        numbers, is_inside = await asyncio.to_thread(slices.grid, definition, values)
        points = await asyncio.to_thread(
            list[Point], map(definition.axes.point, numbers[is_inside])
        )
        if not (points and ticks):
            return None
        predictions = await models.predict(
            backend, campaign.name, points, Extras(), may_be_empty=True
        )
    except Problem as problem:
        log.warning("%s is exported without its map: %s", campaign.name, problem)
        return None

    def on_grid(inside: Array) -> Array:
        layer = np.full(len(numbers), np.nan)
        layer[is_inside] = inside
        return layer.reshape([len(each) for each in ticks.values()])

    outputs = {name: (on_grid(p["mean"]), on_grid(p["std"])) for name, p in predictions.items()}
    return PredictedMap(ticks, held, outputs) if outputs else None


def _layout(definition: Definition, centre: Point) -> tuple[dict[str, list[Value]], Point]:
    """The last parameter of each equality is in neither part, since it follows from the others."""
    following = {tie.parameters[-1] for tie in slices.ties(definition)} - definition.frozen.keys()
    given = [each for each in definition.parameters if each.name not in following]
    free = [each for each in given if each.controlled and each.name not in definition.frozen]
    varied = sorted(free, key=lambda each: isinstance(each, Categorical))[:3]
    ticks = {each.name: _ticks(each, _TICKS_BY_DIMENSIONS[len(varied)]) for each in varied}
    middle = {
        each.name: each.value(each.snap(each.from_unit(np.array([0.5]))).item()) for each in given
    }
    held = middle | centre | definition.truth | definition.frozen
    return ticks, {name: held[name] for name in middle if name not in ticks}


def _ticks(parameter: BaseParameter, count: int) -> list[Value]:
    if parameter.size <= count:
        numbers = parameter.level(np.arange(parameter.size))
    else:
        numbers = np.unique(parameter.snap(parameter.from_unit(np.linspace(0, 1, count))))
    return [parameter.value(number) for number in numbers.astype(float).tolist()]
