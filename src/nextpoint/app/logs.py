"""The log: a JSON object on each line of the standard error, with no secret in it."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import Full, Queue

# Every token that the server makes starts with this, so that it can be told in any text.
TOKEN_PREFIX = "npt_"

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_BACKLOG = 10_000


class _JsonLines(logging.Formatter):
    """A record's further fields are given as `extra={"fields": {...}}`."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secret = re.compile("|".join([TOKEN_PREFIX + r"\w+", *map(re.escape, secrets)]))

    def format(self, record: logging.LogRecord) -> str:
        head = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        rest = {
            "message": record.getMessage().strip(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps(head | {k: self._hidden(v) for k, v in rest.items() if v is not None})

    def _hidden(self, value: object) -> object:
        return self._secret.sub("[hidden]", value) if isinstance(value, str) else value


class _Dropping(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(Full):
            super().enqueue(record)


def log_directly() -> None:
    """Set up the log of a child process."""
    _install(logging.StreamHandler(), ())


@contextmanager
def logging_aside(level: str, secrets: Iterable[str]) -> Iterator[None]:
    """Write the log from a thread, so that a reader who stalls holds up no instrument."""
    lines: Queue[logging.LogRecord] = Queue(_BACKLOG)
    _install(_Dropping(lines), secrets)
    logging.getLogger("nextpoint").setLevel(level.upper())
    (writer := QueueListener(lines, logging.StreamHandler())).start()
    try:
        yield
    finally:
        with suppress(Full):
            writer.stop()


def _install(handler: logging.Handler, secrets: Iterable[str]) -> None:
    handler.setFormatter(_JsonLines(secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
