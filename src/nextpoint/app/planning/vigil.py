"""Noticing that work on a model has hung."""

import ctypes
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Seconds after which work on a model is overdue.
PATIENCE = float(os.environ.get("NEXTPOINT_MODEL_TIMEOUT") or 60)
PLANNING = "planning"

_here = threading.local()


class Vigil:
    """Watches one thread.

    Attributes:
        subject: What it last worked on.
    """

    def __init__(self) -> None:
        self.subject = PLANNING
        self.last_beat: float | None = None
        self._thread = 0

    @property
    def is_watching(self) -> bool:
        return self.last_beat is not None

    @property
    def is_hung(self) -> bool:
        last = self.last_beat
        return last is not None and time.monotonic() - last > PATIENCE

    @contextmanager
    def watching(self) -> Iterator[None]:
        _here.vigil, self._thread = self, threading.get_ident()
        beat(PLANNING)
        try:
            yield
        finally:
            self.last_beat = None

    def interrupt(self) -> None:
        """End the thread's work at its next line of Python, so that it takes no more time."""
        thread, error = ctypes.c_ulong(self._thread), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)


def beat(subject: str | None = None) -> None:
    """Say that this thread is getting on. A long loop of small steps calls it at each."""
    if vigil := getattr(_here, "vigil", None):
        vigil.last_beat, vigil.subject = time.monotonic(), subject or vigil.subject
