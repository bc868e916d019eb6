"""Studies take turns in a process of their own, so that nothing else ever waits for one."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from uuid import UUID

from cachetools import LRUCache

from nextpoint.app.campaign import limits
from nextpoint.app.campaign.errors import Conflict, Problem, Unavailable, quoted
from nextpoint.app.campaign.studies import MatchStudy, Study, ToleranceStudy
from nextpoint.app.planning.answering import Rest, Source, answer
from nextpoint.app.planning.planner import Planner
from nextpoint.app.planning.pools import Pools
from nextpoint.app.planning.studies.reports import Report, report
from nextpoint.app.planning.studies.steps import Begin, Continue, Drop, Stand
from nextpoint.app.planning.studies.subject import Subject
from nextpoint.gp.inverse.work import Unanswerable, Work

T = TypeVar("T")

_STEP_SECONDS = 0.25
# A pool goes round an overdue job with another process, which would lack the paused studies.
_turn = threading.Lock()

# In the studies' process. Those of a campaign that was deleted are never dropped by name.
_paused: LRUCache[UUID, Work[Report]] = LRUCache(2 * limits.SERVER_JOBS)


@answer.register
def _begin(question: Begin, planner: Planner, pools: Pools) -> Rest:
    definition, context = planner.definition, planner.observations.context()
    try:
        sources = {
            output.name: Source.of(planner, output.name)
            for output in question.study.studied(definition)
        }
        for name, source in sources.items():
            if not source.has_data:
                raise Conflict(f"the output {quoted(name)} has no measured value to study yet")
    except Problem as problem:
        return partial(Stand, problem=problem)
    is_limited = isinstance(question.study, MatchStudy | ToleranceStudy)
    limited = {o.name: Source.of(planner, o.name) for o in definition.outputs if o.require}
    limited = {name: source for name, source in limited.items() if is_limited and source.has_data}
    awaited = {name: s.seen(s.learner.glance()) for name, s in (sources | limited).items()}

    def rest() -> Stand:
        models = {name: model() for name, model in awaited.items()}
        studied, limiting = ({name: models[name] for name in each} for each in (sources, limited))
        subject = Subject(definition, studied, context, limiting)
        return _in_turn(pools, partial(_first_step, question.key, question.study, subject))

    return rest


@answer.register
def _continue(question: Continue, planner: Planner, pools: Pools) -> Rest:
    return partial(_in_turn, pools, partial(_step, question.key))


@answer.register
def _drop(question: Drop, planner: Planner, pools: Pools) -> Rest:
    return partial(_in_turn, pools, partial(_forget, question.key))


def _in_turn(pools: Pools, job: Callable[[], T]) -> T:
    with _turn:
        return pools.studies.run(job)


def _first_step(key: UUID, study: Study, subject: Subject) -> Stand:
    _paused[key] = report(study, subject)
    return _step(key)


def _step(key: UUID) -> Stand:
    if (work := _paused.pop(key, None)) is None:
        return Stand(problem=Unavailable("its process ended before it was done; start it again"))
    end = time.monotonic() + _STEP_SECONDS
    try:
        share = next(work)
        while time.monotonic() < end:
            share = next(work)
    except StopIteration as stop:
        return Stand(1.0, stop.value)
    except Unanswerable as reason:
        return Stand(problem=Conflict(str(reason)))
    except Problem as problem:
        return Stand(problem=problem)
    _paused[key] = work
    return Stand(share)


def _forget(key: UUID) -> None:
    _paused.pop(key, None)
