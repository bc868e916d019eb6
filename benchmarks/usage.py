"""What the server's processes, which are children of this one, use of the machine."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import perf_counter

import psutil


@dataclass
class Usage:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_bytes: float = 0.0


def _totals() -> tuple[float, float]:
    cpu = resident = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            cpu += sum(process.cpu_times()[:2])
            resident += process.memory_info().rss
    return cpu, resident


@contextmanager
def measured() -> Iterator[Usage]:
    """The usage is filled in when the block ends."""
    usage, has_ended = Usage(), threading.Event()

    def watch() -> None:
        while not has_ended.wait(0.25):
            usage.peak_bytes = max(usage.peak_bytes, _totals()[1])

    (cpu, usage.peak_bytes), began = _totals(), perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield usage
    finally:
        has_ended.set()
        usage.seconds, usage.cpu_seconds = perf_counter() - began, _totals()[0] - cpu
