"""A Dask cluster as the engine of `gp.spreading`. Whatever it fails to do is done here."""

import logging
import os
import pickle
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing, suppress
from importlib import import_module
from importlib.metadata import version
from typing import Any, TypeVar

from nextpoint.app.planning.health import cause

P = TypeVar("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

ADDRESS = os.environ.get("NEXTPOINT_DASK")

_RELEASE = version("nextpoint")
_ANSWER_SECONDS, _LOOK_AGAIN_SECONDS, _AWAY_SECONDS = 5, 2, 30
# A larger function is sent once, and the workers pass it on.
_SMALL_BYTES = 2**20


class Cluster:
    """It connects when it is first needed, and again some time after the scheduler has gone."""

    def __init__(self, address: str) -> None:
        self._address, self._away_until = address, 0.0
        self._client: Any = None

    def width(self) -> int:
        return max(self._threads(), 1)

    def as_finished(
        self, function: Callable[[P], T], pieces: Sequence[P]
    ) -> Generator[tuple[int, T], None, None]:
        left = dict(enumerate(pieces))
        if left and self._threads():
            with closing(self._remotely(function, pieces)) as results:
                for index, result in results:
                    del left[index]
                    yield index, result
        for index, piece in left.items():
            yield index, function(piece)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(OSError):
                client.close(timeout=_ANSWER_SECONDS)

    def _remotely(
        self, function: Callable[[P], T], pieces: Sequence[P]
    ) -> Generator[tuple[int, T], None, None]:
        """Stop at the first failure. If that was the piece's own, it comes again here."""
        waiting = {}
        try:
            # As bytes, since Dask would search the arguments for tasks.
            packed: Any = pickle.dumps(function)
            if len(packed) > _SMALL_BYTES:
                packed = self._client.submit(bytes, packed, pure=False)
            submit = self._client.get_executor(pure=False).submit
            for index, piece in enumerate(pieces):
                waiting[submit(nextpoint_piece, _RELEASE, packed, pickle.dumps(piece))] = index
            while waiting:
                done = wait(waiting, _LOOK_AGAIN_SECONDS, FIRST_COMPLETED).done
                if not done and not self._threads():
                    raise ConnectionError("no worker is left")
                for future in done:
                    yield waiting.pop(future), future.result()
        except Exception as error:
            log.warning("a job failed on the Dask cluster, and goes on here (%s)", cause(error))
        finally:
            for future in waiting:
                with suppress(Exception):  # A client that is closed has cancelled them.
                    future.cancel()

    def _threads(self) -> int:
        if time.monotonic() < self._away_until:
            return 0
        try:
            if self._client is None or self._client.status != "running":
                self.close()
                connect = import_module("distributed").Client  # An extra, and slow to import.
                self._client = connect(self._address, timeout=_ANSWER_SECONDS, set_as_default=False)
            return sum(self._client.nthreads(callback_timeout=_ANSWER_SECONDS).values())
        except Exception as error:
            log.warning("the Dask scheduler is away, so work stays here (%s)", cause(error))
            self.close()
            self._away_until = time.monotonic() + _AWAY_SECONDS
            return 0


def nextpoint_piece(release: str, function: bytes, piece: bytes) -> Any:
    """What a worker runs. Dask's logs and dashboard show this name."""
    if release != _RELEASE:
        raise RuntimeError(f"a worker has nextpoint {_RELEASE}, and the server {release}")
    return pickle.loads(function)(pickle.loads(piece))
