"""The worker process: a planner and a thread for each campaign that is in use."""

import gc
import logging
import pickle
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from nextpoint.app.campaign.definition import stored_definition
from nextpoint.app.campaign.errors import Unavailable
from nextpoint.app.planning import answers, choosing, messages
from nextpoint.app.planning.learner import Surroundings
from nextpoint.app.planning.messages import Assessed, Behind, Forget, Reply, Request, Update
from nextpoint.app.planning.planner import Planner
from nextpoint.app.planning.pools import Pools, in_thread, settle_in

log = logging.getLogger(__name__)

_IDLE_SECONDS = 3600
_MOST_PLANNERS = 32

Send = Callable[[object], None]


class Seat:
    """One campaign's place in the worker. Its requests are handled in order."""

    def __init__(self, campaign_id: int, pools: Pools, send: Send) -> None:
        self.last_used = time.monotonic()
        self._pools, self._send = pools, send
        self._thread = ThreadPoolExecutor(1, f"campaign-{campaign_id}")
        self._planner: Planner | None = None
        self._version = self._revision = -1

    def take(self, request: Request) -> None:
        self.last_used = time.monotonic()
        self._submit(partial(self._handle, request))

    def close(self) -> None:
        self._submit(self._forget)
        self._thread.shutdown(wait=False)

    def _submit(self, work: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # A training can end after its seat was closed.
            self._thread.submit(work)

    def _handle(self, request: Request) -> None:
        try:
            planner = self._catch_up(request.update)
            match request.question:
                case messages.Suggest() as question:
                    self._send(Reply(request.number, choosing.plan(planner, question)))
                    self._anticipate()
                case messages.Prepare(force):
                    self._send(Reply(request.number, None))
                    planner.prepare(force=force)
                case question:
                    in_thread(self._finish, request, answers.answer(question, planner, self._pools))
        except Behind as behind:
            self._send(Reply(request.number, None, behind))
        except Exception as error:
            self._forget()
            self._fail(request, error)

    def _finish(self, request: Request, rest: Callable[[], Any]) -> None:
        try:
            self._send(Reply(request.number, rest()))
        except Exception as error:
            self._fail(request, error)

    def _fail(self, request: Request, error: Exception) -> None:
        log.error("the model of campaign %d failed", request.update.campaign_id, exc_info=error)
        self._send(Reply(request.number, None, Unavailable(f"the model failed: {error!r}")))

    def _catch_up(self, update: Update) -> Planner:
        """Apply an update. Updates can overtake each other; an older one has nothing to add."""
        if update.version > self._version:
            if update.definition is None:
                raise Behind
            self._forget()
            definition = stored_definition(update.definition)
            about = update.campaign_id, update.version
            surroundings = Surroundings(
                self._pools,
                wake=partial(self._submit, self._anticipate),
                publish=lambda *scores: self._send(Assessed(*about, *scores)),
            )
            self._planner = Planner(definition, update.seed, surroundings)
            self._version = update.version
        assert self._planner is not None
        if update.since > self._revision:
            raise Behind
        if update.revision > self._revision:
            self._planner.apply(update.rows)
            self._revision = update.revision
        return self._planner

    def _anticipate(self) -> None:
        try:
            if self._planner is not None:
                self._planner.anticipate()
        except Exception:
            log.exception("planning ahead failed; the planner will be rebuilt")
            self._forget()

    def _forget(self) -> None:
        if self._planner is not None:
            self._planner.close()
        self._planner, self._version, self._revision = None, -1, -1


def serve(connection: socket.socket) -> None:
    """Answer the server until it closes the connection, or dies."""
    pools = Pools()
    settle_in(threads=1)
    sys.setswitchinterval(0.0005)  # One campaign's long batch must not hold up another's step.
    gc.freeze()
    seats: dict[int, Seat] = {}  # The least recently used comes first.
    sending = threading.Lock()

    def send(message: object) -> None:
        frame = messages.framed(message)
        with sending, suppress(OSError):
            connection.sendall(frame)

    with connection.makefile("rb") as stream, suppress(ConnectionError, EOFError):
        while header := stream.read(messages.HEADER.size):
            message = pickle.loads(stream.read(*messages.HEADER.unpack(header)))
            if isinstance(message, Forget):
                if seat := seats.pop(message.campaign_id, None):
                    seat.close()
                continue
            key = message.update.campaign_id
            seats[key] = seats.pop(key) if key in seats else Seat(key, pools, send)
            seats[key].take(message)
            oldest = next(iter(seats))
            idle = time.monotonic() - seats[oldest].last_used
            if idle > _IDLE_SECONDS or (len(seats) > _MOST_PLANNERS and idle > 10):
                seats.pop(oldest).close()
    logging.disable()  # Work that is cut off from here on has not failed.
    pools.close()
