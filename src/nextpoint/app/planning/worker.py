"""The worker process: a seat for each campaign that is in use."""

import gc
import itertools
import logging
import os
import pickle
import socket
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from nextpoint.app.planning import messages
from nextpoint.app.planning.messages import Call, Forget, Reply, Request
from nextpoint.app.planning.pools import Workshop, end_all, settle_in
from nextpoint.app.planning.seat import Seat

_IDLE_SECONDS = 3600
# Beyond this many seats, one is dropped much sooner.
_MOST_SEATS, _CROWDED_IDLE_SECONDS = 32, 10


class _Worker:
    def __init__(self, connection: socket.socket, wary_seconds: float) -> None:
        self._connection, self._workshop = connection, Workshop()
        self._wary_until = time.monotonic() + wary_seconds
        self._seats: dict[int, Seat] = {}  # The least recently used comes first.
        self._seating, self._sending = threading.Lock(), threading.Lock()
        self._calls: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()

    def are_workers_dying(self) -> bool:
        return time.monotonic() < self._wary_until

    def send(self, message: object) -> None:
        frame = messages.framed(message)
        with self._sending, suppress(OSError):
            self._connection.sendall(frame)

    def call(self, message: object) -> Any:
        answer = self._calls[number := next(self._numbers)] = Future[Any]()
        self.send(Call(number, message))
        return answer.result()

    def listen(self) -> None:
        with self._connection.makefile("rb") as stream, suppress(ConnectionError, EOFError):
            while header := stream.read(messages.HEADER.size):
                message = pickle.loads(stream.read(*messages.HEADER.unpack(header)))
                with self._seating:
                    self._take(message)

    def patrol(self) -> None:
        """Replace the seats that have hung, drop idle ones, and show the server a pulse."""
        while True:
            self.send(None)
            time.sleep(messages.PULSE_SECONDS)
            with self._seating:
                for key, seat in list(self._seats.items()):
                    is_crowded = len(self._seats) > _MOST_SEATS
                    idle = time.monotonic() - seat.last_used
                    if seat.vigil.is_hung:
                        self._seats[key] = seat.successor()
                    elif seat.vigil.is_watching:
                        continue  # Dropped now, it could hang with nobody to notice.
                    elif idle > (_CROWDED_IDLE_SECONDS if is_crowded else _IDLE_SECONDS):
                        self._seats.pop(key).close()

    def _take(self, message: Request | Reply | Forget) -> None:
        match message:
            case Request(_, update, _):
                key = update.campaign_id
                seat = self._seats.pop(key, None) or Seat(key, self._workshop, self)
                self._seats[key] = seat
                seat.take(message)
            case Reply(number, answer, _):
                self._calls.pop(number).set_result(answer)
            case Forget(key) if key in self._seats:
                self._seats.pop(key).close()


def serve(connection: socket.socket, wary_seconds: float) -> None:
    """Answer the server until it closes the connection, or dies."""
    worker = _Worker(connection, wary_seconds)
    settle_in(threads=1)
    sys.setswitchinterval(0.0005)  # One campaign's long batch must not hold up another's step.
    gc.freeze()
    threading.Thread(target=worker.patrol, daemon=True).start()
    worker.listen()
    logging.disable()  # Work that is cut off from here on has not failed.
    end_all()
    last_resort = threading.Timer(1, os._exit, [0])  # A thread that has hung cannot be joined.
    last_resort.daemon = True
    last_resort.start()
