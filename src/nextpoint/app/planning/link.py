"""The server's end of the connection to the worker, which it starts and restarts."""

import asyncio
import itertools
import logging
import multiprocessing
import pickle
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Protocol

from nextpoint.app.planning.messages import (
    HEADER,
    PULSE_SECONDS,
    Behind,
    Call,
    Forget,
    Question,
    Reply,
    Request,
    Update,
    framed,
)
from nextpoint.app.planning.vigil import PATIENCE

log = logging.getLogger(__name__)

_RESTART_PAUSE = 0.2
_MISSED_PULSES = max(PATIENCE, 10) / PULSE_SECONDS
# When this many workers die in so many seconds, a model may be the cause. The next one then
# trains in other processes only, for a while.
_DEATHS, _DEATHS_SECONDS, _WARY_SECONDS = 2, 60.0, 600.0


class Known(NamedTuple):
    """How much of a campaign the worker is believed to have."""

    version: int = -1
    revision: int = -1


class Listener(Protocol):
    def hear(self, message: object, reply: Callable[[object], None] | None = None) -> None:
        """Take what the worker says unasked. A call must get its reply."""

    def hear_of_end(self) -> None: ...


def _work(connection: socket.socket, wary_seconds: float) -> None:
    # Imported in the child, so that the server does not load the planner.
    import_module("nextpoint.app.planning.worker").serve(connection, wary_seconds)


class WorkerLink:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._known: dict[int, Known] = {}
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._numbers = itertools.count()
        self._is_connected = asyncio.Event()
        self._writer: asyncio.StreamWriter
        self._missed_pulses = 0
        self._keeper = asyncio.create_task(self._keep_running())

    def known(self, campaign_id: int) -> Known:
        return self._known.get(campaign_id, Known())

    async def ask(self, update: Update, question: Question) -> Any:
        """Return the worker's answer, or raise `Behind` if the update has to be made anew."""
        await self._is_connected.wait()
        number = next(self._numbers)
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        self._send(self._writer, Request(number, update, question))
        sent = Known(update.version, update.revision)
        self._known[update.campaign_id] = max(sent, self.known(update.campaign_id))
        try:
            return await answer
        except Behind:
            self._known.pop(update.campaign_id, None)
            raise
        finally:
            del self._waiting[number]

    def forget(self, campaign_id: int) -> None:
        if self._known.pop(campaign_id, None) and self._is_connected.is_set():
            self._send(self._writer, Forget(campaign_id))

    async def close(self) -> None:
        self._keeper.cancel()
        with suppress(asyncio.CancelledError):
            await self._keeper

    async def _keep_running(self) -> None:
        deaths = deque([-float("inf")] * _DEATHS, _DEATHS)
        while True:
            ours, theirs = socket.socketpair()
            wary_seconds = _WARY_SECONDS * (time.monotonic() - deaths[0] < _DEATHS_SECONDS)
            context = multiprocessing.get_context("spawn")
            (process := context.Process(target=_work, args=(theirs, wary_seconds))).start()
            theirs.close()
            reader, self._writer = await asyncio.open_connection(sock=ours, limit=2**24)
            self._is_connected.set()
            try:
                await self._listen(reader, self._writer)
            except (asyncio.IncompleteReadError, ConnectionError):
                log.warning("the worker ended; starting another")
            finally:
                self._is_connected.clear()
                self._known.clear()
                self._writer.transport.abort()
                await asyncio.to_thread(_reap, process)
            deaths.append(time.monotonic())
            self._listener.hear_of_end()
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(Behind())
            await asyncio.sleep(_RESTART_PAUSE)

    async def _listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await _receive(reader)  # Its first pulse, however long its imports take.
        self._missed_pulses, nurse = 0, asyncio.create_task(self._feel_pulse(writer))
        try:
            while True:
                message, self._missed_pulses = await _receive(reader), 0
                self._take(message, writer)
        finally:
            nurse.cancel()

    def _take(self, message: object, writer: asyncio.StreamWriter) -> None:
        match message:
            case Reply(number, result, error):
                if (answer := self._waiting.get(number)) and not answer.done():
                    answer.set_result(result) if error is None else answer.set_exception(error)
            case Call(number, asked):
                self._listener.hear(asked, lambda result: self._send(writer, Reply(number, result)))
            case _ if message is not None:
                self._listener.hear(message)

    async def _feel_pulse(self, writer: asyncio.StreamWriter) -> None:
        """Pulses are counted, not timed, so that a stall of this process is not held against it."""
        while self._missed_pulses < _MISSED_PULSES:
            await asyncio.sleep(PULSE_SECONDS)
            self._missed_pulses += 1
        log.error("the worker has frozen")
        writer.transport.abort()

    @staticmethod
    def _send(writer: asyncio.StreamWriter, message: object) -> None:
        if not writer.is_closing():
            writer.write(framed(message))


async def _receive(reader: asyncio.StreamReader) -> object:
    (size,) = HEADER.unpack(await reader.readexactly(HEADER.size))
    return pickle.loads(await reader.readexactly(size))


def _reap(process: BaseProcess) -> None:
    process.join(1.5)
    process.kill()
    process.join()
