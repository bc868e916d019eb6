"""Processes for work that is too heavy for the loop."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import ParamSpec, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from nextpoint.app import logs
from nextpoint.app.planning import cluster, vigil
from nextpoint.gp import spreading

P = ParamSpec("P")
T = TypeVar("T")

CORES = os.cpu_count() or 1
# An overdue job may only be large, so it is ended only after this many times the patience.
_GRACE = 60
_LOOK_AGAIN_SECONDS = 0.1

_starting = threading.Lock()


def settle_in(threads: int) -> None:
    """Set up a child process for numerical work."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Its parent ends it, in good order.
    logs.log_directly()
    import_module("nextpoint.app.planning.trainer")  # Limits reach only loaded libraries.
    threadpool_limits(threads)


def _start_process(niceness: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    settle_in(threads=min(max(1, CORES // 4), 8))
    if cluster.ADDRESS:  # Never in the worker process itself, whose loop must not wait for it.
        spreading.engine.set(cluster.Cluster(cluster.ADDRESS))
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", niceness))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


class _Hand(ProcessPoolExecutor):
    """One process with an executor of its own, so that its death breaks no other's job."""

    def __init__(self, niceness: int) -> None:
        with _starting:
            super().__init__(1, multiprocessing.get_context("spawn"), _start_process, (niceness,))
            self.submit(int)  # Now, since its imports take about a second.
        (self._process,) = self._processes.values()

    def kill(self) -> None:
        self._process.kill()
        self.shutdown(wait=False)


class Hands:
    """The processes of one priority, which all campaigns share. `turns` limits those at work."""

    def __init__(self, size: int, niceness: int, ready: int = 1) -> None:
        self.size, self.niceness, self.turns = size, niceness, threading.Semaphore(size)
        self._idle = [_Hand(niceness) for _ in range(ready)]

    def take(self) -> _Hand:
        """The one that worked last comes first, since it may have a model cached."""
        with suppress(IndexError):
            return self._idle.pop()
        return _Hand(self.niceness)

    def give_back(self, hand: _Hand) -> None:
        if len(self._idle) < self.size:
            self._idle.append(hand)
        else:
            hand.kill()


class Pool:
    """One campaign's share of some processes.

    A job that is overdue gives its turn to other campaigns, but still counts towards the share.
    """

    def __init__(self, hands: Hands, share: int) -> None:
        self.is_retired = False
        self._hands, self._share = hands, threading.Semaphore(share)

    def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait for a job that has no side effects. If its process dies, it runs once more."""
        return self.run_if(lambda: True, partial(job, *args, **kwargs))

    def run_if(
        self,
        is_wanted: Callable[[], bool],
        job: Callable[[], T],
        on_overdue: Callable[[], object] = lambda: None,
    ) -> T:
        """As `run`, but a job that is no longer wanted is given up, if it waits or is overdue."""

        def is_worth_waiting(seconds: float) -> bool:
            if seconds < vigil.PATIENCE:
                return True
            turn.close()
            if self.is_retired or not is_wanted():
                return False
            on_overdue()
            return seconds < _GRACE * vigil.PATIENCE

        with _held(self._share, is_wanted), ExitStack() as turn:
            turn.enter_context(_held(self._hands.turns, is_wanted))
            with suppress(BrokenProcessPool):
                return self._attempt(self._hands.take(), job, is_worth_waiting)
            return self._attempt(_Hand(self._hands.niceness), job, is_worth_waiting)

    def _attempt(self, hand: _Hand, job: Callable[[], T], goes_on: Callable[[float], bool]) -> T:
        future, since = hand.submit(job), time.monotonic()
        while not wait([future], _LOOK_AGAIN_SECONDS).done:
            vigil.beat()
            if not goes_on(seconds := time.monotonic() - since):
                hand.kill()
                raise TimeoutError(f"it was given up after {seconds:.0f} s")
        if not isinstance(future.exception(), BrokenProcessPool):
            self._hands.give_back(hand)
        return future.result()


@contextmanager
def _held(semaphore: threading.Semaphore, is_wanted: Callable[[], bool]) -> Iterator[None]:
    while is_wanted():
        vigil.beat()
        if semaphore.acquire(timeout=_LOOK_AGAIN_SECONDS):
            try:
                yield
            finally:
                semaphore.release()
            return
    raise CancelledError


class Workshop:
    """Training has processes of its own, so that nobody's request queues behind it."""

    def __init__(self) -> None:
        trainers = 4 if cluster.ADDRESS else min(max(1, CORES // 2), 4)  # Those mostly wait.
        self.background = Hands(trainers, niceness=19)
        self.foreground = Hands(min(CORES + 1, 6), niceness=5)
        self.studies = Hands(1, niceness=10, ready=0)  # It holds a study between its steps.
        self.rounds = Hands(self.background.size, niceness=19, ready=0)


class Pools:
    """Those of one version of a campaign. It always leaves others a process for their requests."""

    def __init__(self, workshop: Workshop) -> None:
        self.background = Pool(workshop.background, workshop.background.size)
        self.foreground = Pool(workshop.foreground, workshop.foreground.size - 1)
        self.studies = Pool(workshop.studies, 1)
        self.rounds = Pool(workshop.rounds, workshop.rounds.size)

    def retire(self) -> None:
        """End the jobs that are overdue, now or later."""
        self.background.is_retired = self.foreground.is_retired = True


def end_all() -> None:
    """Kill every process, and let no other start."""
    _starting.acquire()
    for process in multiprocessing.active_children():
        process.kill()


def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Run something that mostly waits for a pool."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
