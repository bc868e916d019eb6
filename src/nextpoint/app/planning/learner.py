"""Keeps one recipe's model trained, without making the loop wait."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.pools import Pools, in_thread
from nextpoint.app.planning.recipe import Recipe, Trained
from nextpoint.app.planning.snapshot import Snapshot
from nextpoint.gp.acquisition.strategy import Chooser, Scored
from nextpoint.gp.data import Data

log = logging.getLogger(__name__)

T = TypeVar("T")

# Train again when the data has grown by this share, or by the second if it surprises the model.
_GROWTH, _SURPRISED_GROWTH = 0.15, 0.03
# Up to this many rows, training takes less time than a trip to another process. It runs between
# requests instead, which also makes a seeded campaign repeat exactly.
_SMALL = 128
# More new rows than this at once are an import: factorising afresh elsewhere beats appending.
_IMPORT = 200


@dataclass(frozen=True)
class Surroundings:
    """What a learner needs from the worker.

    Attributes:
        wake: Asks for a call of `anticipate`, from any thread.
        publish: Takes an output's name, its number of rows and its scores, from any thread.
    """

    pools: Pools
    wake: Callable[[], object]
    publish: Callable[[str, int, dict[str, float]], None]


@dataclass
class _Ready:
    """A chooser, the training behind it, and the number of rows that it has been shown."""

    trained: Trained
    chooser: Chooser
    shown: int


class Learner:
    """Its data only grows: when an earlier row changes, a new learner takes over.

    One thread calls it. Its background work only ever replaces `_trained` and `_incoming`.
    """

    def __init__(self, recipe: Recipe, data: Data, surroundings: Surroundings) -> None:
        self.recipe = recipe
        self._measured, self.data = data, recipe.prepared(data)
        self._surroundings = surroundings
        self._pools = surroundings.pools
        self._identity = uuid4()
        self._trained: Trained | None = None
        self._ready: _Ready | None = None
        self._incoming: _Ready | None = None
        self._training: Future[Trained] | None = None
        self._awaited: Future[Trained] | None = None
        self._training_rows = 0
        self._follow_up: Future[Any] | None = None
        self._assessing: Future[Any] | None = None
        self._is_outdated = False
        self._is_closed = False

    @property
    def is_guiding(self) -> bool:
        return self.recipe.can_guide(self.data)

    @property
    def choosing_with(self) -> Trained:
        """The training behind the latest `candidates`."""
        assert self._ready is not None
        return self._ready.trained

    def is_continued_by(self, data: Data) -> bool:
        old, new = self._measured, data[: len(self._measured)]
        pairs = (old.points, new.points), (old.values, new.values), (old.stds, new.stds)
        return all(np.array_equal(*pair, equal_nan=True) for pair in pairs)

    def observe(self, data: Data) -> None:
        self._measured, self.data = data, self.recipe.prepared(data)

    def follow(self, recipe: Recipe) -> None:
        """Choose in another context. A training that is due at once brings its chooser."""
        self.recipe, self._is_outdated = recipe, True

    def candidates(self, pending: Array, rng: np.random.Generator) -> Scored:
        ready = self._ready
        is_eager = len(self.data) <= self.recipe.strategy.eager_until
        if ready is None or self._is_far_behind(ready):
            self._ready = self._first_chooser()
        elif is_eager and ready.trained.seen < len(self.data):
            self._trained = self.recipe.train(self.data, self._trained, quick=True)
            self._ready = self._with_chooser(self.recipe, self._trained, self.data)
        return self._show(pending).candidates(rng)

    def doubts(self) -> Array:
        """The points that the model behind the latest `candidates` wants measured again."""
        if self._ready is None:
            return self.data.points[:0]
        belief = self._ready.chooser.belief
        return belief.model.scatter.doubts(belief)

    def anticipate(self, pending: Array, rng: np.random.Generator) -> None:
        """Use the time until the next request."""
        self.train_if_due()
        self._take_incoming()
        if self._ready is not None and not self._is_far_behind(self._ready):
            self._show(pending).anticipate(rng)

    def train_if_due(self) -> None:
        is_busy = self._follow_up is not None and not self._follow_up.done()
        grown = len(self.data) / max(self._training_rows, 1) - 1
        if self._trained is not None and self._trained.subset is not None:
            grown *= self._trained.seen / self._trained.size
        if not self.is_guiding or is_busy:
            return
        is_due = self._is_outdated or grown >= _GROWTH
        ready = self._ready
        if is_due or (grown >= _SURPRISED_GROWTH and ready and ready.chooser.is_surprised()):
            self.train()

    def train(self) -> Future[Trained]:
        """Train on all of the data, unless that is under way or done."""
        last = self._training if self._training_rows == len(self.data) else None
        if last and (not last.done() or not (last.exception() or self._is_outdated)):
            return last
        self._training_rows, self._is_outdated = len(self.data), False
        if self._trains_in_background:
            job = partial(self.recipe.train, self.data, self._trained)
            self._training = in_thread(self._in_background, job)
            self._follow_up = in_thread(self._follow, self._training)
            return self._training
        self._trained = self.recipe.train(self.data, self._trained)
        self._ready = self._with_chooser(self.recipe, self._trained, self.data)
        self._assess(self._trained)
        self._training = Future()
        self._training.set_result(self._trained)
        return self._training

    def current(self, *, retrain: bool = False) -> Callable[[], Snapshot]:
        """Return a way to wait, on another thread, for a model that is fit to be asked."""
        data, trained, training = self.data, self._trained, self._training
        if not retrain and trained is not None and _covers(trained, len(data)):
            return lambda: self._snapshot(trained, data)
        is_running = training is not None and not training.done()
        if retrain or training is None or not is_running or 1.3 * self._training_rows < len(data):
            training = self.train()
        self._awaited = training
        return lambda: self._snapshot(training.result(), data)

    def glance(self) -> Callable[[], Snapshot]:
        """As `current`, but the loop's thread never trains for it."""
        data, trained = self.data, self._trained
        is_fresh = trained is not None and _covers(trained, len(data))
        if is_fresh or self._trains_in_background:
            return self.current()
        job = partial(self.recipe.train, data, trained)
        return lambda: self._snapshot(self._pools.foreground.run(job), data)

    def close(self) -> None:
        self._is_closed, self._ready, self._incoming = True, None, None

    @property
    def _trains_in_background(self) -> bool:
        return len(self.data) > max(_SMALL, self.recipe.strategy.eager_until)

    def _in_background(self, job: Callable[[], T]) -> T:
        """A burst of edits closes many learners, and their work must not hold up the last one's."""

        def is_wanted() -> bool:
            return not self._is_closed or (self._awaited is not None and not self._awaited.done())

        return self._pools.background.run_if(is_wanted, job)

    def _show(self, pending: Array) -> Chooser:
        assert self._ready is not None
        self._ready.shown = len(self.data)
        self._ready.chooser.update(self.data[self._ready.trained.rows(len(self.data))], pending)
        return self._ready.chooser

    def _is_far_behind(self, ready: _Ready) -> bool:
        return len(self.data) - ready.shown > min(_IMPORT, ready.shown)

    def _first_chooser(self) -> _Ready:
        """Build a chooser now. For a large campaign a quick fit serves until training ends."""
        self._take_incoming()
        if len(self.data) <= _SMALL:
            self.train()
        if self._ready is not None and not self._is_far_behind(self._ready):
            return self._ready
        trained = self._trained
        if trained is None or not _covers(trained, len(self.data)):
            trained = self._pools.foreground.run(self.recipe.train, self.data, trained, quick=True)
        return self._pools.foreground.run(self._with_chooser, self.recipe, trained, self.data)

    @staticmethod
    def _with_chooser(recipe: Recipe, trained: Trained, data: Data) -> _Ready:
        return _Ready(trained, recipe.chooser(trained, data), len(data))

    def _take_incoming(self) -> None:
        incoming = self._incoming
        if incoming is not None and incoming is not self._ready:
            is_newer = self._ready is None or self._ready.trained.is_quick
            if is_newer or (self._ready and incoming.trained.seen >= self._ready.trained.seen):
                self._ready = incoming

    def _follow(self, training: Future[Trained]) -> None:
        """After a training, build its chooser on the latest data, and hand it to the loop."""
        try:
            trained = training.result()
            if self._is_closed or training is not self._training:
                return
            self._trained = trained
            if self.recipe.aim is not None:
                job = partial(self._with_chooser, self.recipe, trained, self.data)
                self._incoming = self._in_background(job)
                self._surroundings.wake()
            self._assess(trained)
        except Exception:
            if not self._is_closed:
                log.exception("training failed; the last good model goes on serving")

    def _assess(self, trained: Trained) -> None:
        def assess(snapshot: Snapshot) -> None:
            for each in snapshot.columns():
                scores = self._in_background(each.scores)
                if not self._is_closed:
                    self._surroundings.publish(each.output.name, each.size, scores)

        if self._assessing is None or self._assessing.done():
            self._assessing = in_thread(assess, self._snapshot(trained, self.data))

    def _snapshot(self, trained: Trained, data: Data) -> Snapshot:
        key = self._identity, len(data), trained.fit.model.parameters.tobytes()
        sizes = [int(data.has(column).sum()) for column in range(len(self.recipe.outputs))]
        return Snapshot(key, self.recipe, trained, data[trained.rows(len(data))], sizes)


def _covers(trained: Trained, rows: int) -> bool:
    """Whether hyperparameters are recent enough to answer for this many rows."""
    return rows - trained.seen <= 0.3 * trained.size
