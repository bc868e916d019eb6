"""Mapping a function over pieces of work, on whatever machines the process has been given.

The function, the pieces and the results must pickle, and the function must have no side effects,
since a piece may run twice. Work that is spread from within a piece runs in turn.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

P = TypeVar("P")
T = TypeVar("T")


class Engine(Protocol):
    def width(self) -> int:
        """Count the pieces that can run at once."""

    def as_finished(
        self, function: Callable[[P], T], pieces: Sequence[P]
    ) -> Generator[tuple[int, T], None, None]:
        """Yield each piece's index and result. Closing the generator gives up the rest."""


class InTurn:
    def width(self) -> int:
        return 1

    def as_finished(
        self, function: Callable[[P], T], pieces: Sequence[P]
    ) -> Generator[tuple[int, T], None, None]:
        for index, piece in enumerate(pieces):
            yield index, function(piece)


engine: ContextVar[Engine] = ContextVar("engine", default=InTurn())  # noqa: B039 (it has no state)


def width() -> int:
    return engine.get().width()


def as_finished(
    function: Callable[[P], T], pieces: Iterable[P]
) -> Generator[tuple[int, T], None, None]:
    return engine.get().as_finished(function, list(pieces))


def spread(function: Callable[[P], T], pieces: Iterable[P]) -> Iterator[T]:
    """Yield the results in the order of the pieces, as `map` does."""
    early: dict[int, T] = {}
    due = 0
    with closing(as_finished(function, pieces)) as results:
        for index, result in results:
            early[index] = result
            while due in early:
                yield early.pop(due)
                due += 1


def elsewhere(job: Callable[[], T]) -> T:
    """Hand over one whole job."""
    (result,) = spread(_called, [job])
    return result


def _called(job: Callable[[], Any]) -> Any:
    return job()
