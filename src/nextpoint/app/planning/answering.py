"""How questions about a campaign's models reach the code that answers them.

An answer takes what it needs from the planner on the planner's thread, and returns the slow rest,
for another thread to wait on while the loop goes on.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import singledispatch
from typing import Any, NamedTuple

from nextpoint.app.planning.learner import Learner
from nextpoint.app.planning.planner import Planner
from nextpoint.app.planning.pools import Pools
from nextpoint.app.planning.snapshot import Snapshot

Rest = Callable[[], Any]
Awaited = Callable[[], Snapshot]


@singledispatch
def answer(question: object, planner: Planner, pools: Pools) -> Rest:
    """Each kind of question registers its own answer, in a module that the worker imports."""
    raise TypeError(f"nothing answers a {type(question).__name__}")


class Source(NamedTuple):
    """The learner that answers for an output, and the output's column in its data."""

    learner: Learner
    column: int

    @classmethod
    def of(cls, planner: Planner, name: str) -> "Source":
        learner = next(each for each in planner.learners if name in each.recipe.names)
        return cls(learner, learner.recipe.names.index(name))

    @property
    def has_data(self) -> bool:
        return bool(self.learner.data.has(self.column).any())

    def seen(self, model: Awaited) -> Awaited:
        return lambda: replace(model(), column=self.column)


def models(planner: Planner, *, retrain: bool = False) -> dict[str, Awaited]:
    """Return a way to wait for the model of each output that has a value."""
    sources = {name: Source.of(planner, name) for name in planner.definition.output_names}
    return {
        name: source.seen(source.learner.current(retrain=retrain))
        for name, source in sources.items()
        if source.has_data
    }
