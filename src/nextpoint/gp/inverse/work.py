"""Long computations that can be paused: generators that yield the share that is done."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")

Work = Generator[float, None, T]


class Unanswerable(Exception):
    """The model cannot answer the question. The message tells a user why."""


def spanning(start: float, end: float, work: Work[T]) -> Work[T]:
    """Run `work` as this part of a larger one."""
    while True:
        try:
            share = next(work)
        except StopIteration as stop:
            return stop.value
        yield start + share * (end - start)


def finished(work: Work[T]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return stop.value
