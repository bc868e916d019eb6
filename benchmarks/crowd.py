"""Many instruments in one process, which takes little of the cores that the server needs."""

import asyncio
import json
import math
import random
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from nextpoint.demo.launch import RunningServer


class Line:
    """One HTTP connection. httpx would take as much time as the server does."""

    def __init__(self, server: RunningServer) -> None:
        self._address = urlsplit(server.url)
        self._head = f"Host: {self._address.netloc}\r\nAuthorization: Bearer {server.token}\r\n"

    async def __aenter__(self) -> "Line":
        address = self._address.hostname, self._address.port
        self._reader, self._writer = await asyncio.open_connection(*address)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def call(self, method: str, path: str, body: Any = None) -> Any:
        """Any error ends the benchmark. Nothing is sent twice."""
        content = "" if body is None else json.dumps(body)
        kind = f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n"
        self._writer.write(f"{method} {path} HTTP/1.1\r\n{self._head}{kind}\r\n{content}".encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        size = int(head.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
        answer = await self._reader.readexactly(size)
        if not head.startswith(b"http/1.1 2"):
            raise RuntimeError(f"{method} {path}: {head[9:12].decode()} {answer.decode()}")
        return json.loads(answer) if answer else None


def landscape(point: dict[str, float]) -> float:
    """Smooth hills, with noise."""
    hills = sum(math.sin((5 + 2 * i) * x + i) for i, x in enumerate(point.values()))
    return hills + math.cos(7 * math.prod(point.values())) + random.gauss(0, 0.05)


@dataclass
class Crowd:
    """Each instrument posts a result and gets its next point in one request, which is its wait.

    Attributes:
        period: The seconds from one result to the next. With 0, none takes any time.
    """

    period: float = 0.0
    seconds: float = math.inf
    waits: list[float] = field(default_factory=list)

    async def run(self, servers: list[RunningServer], names: list[str], each: int) -> float:
        """Return the seconds until the last instrument had ended."""
        started = time.perf_counter()
        await asyncio.gather(
            *(
                self._instrument(servers[number % len(servers)], name, number, started)
                for name in names
                for number in range(each)
            )
        )
        return time.perf_counter() - started

    async def _instrument(
        self, server: RunningServer, name: str, number: int, start: float
    ) -> None:
        path, query = f"/campaigns/{name}", f"instrument=i{number}"
        due = start + random.uniform(0, self.period)
        async with Line(server) as line:
            offer = await line.call("GET", f"{path}/next?{query}")
            while offer["suggestions"] and time.perf_counter() - start < self.seconds:
                if self.period:
                    due += self.period * random.uniform(0.9, 1.1)
                    await asyncio.sleep(due - time.perf_counter())
                (point,) = offer["suggestions"]
                body = {"suggestion": point["id"], "outputs": {"y": landscape(point["parameters"])}}
                sent = time.perf_counter()
                offer = (await line.call("POST", f"{path}/measurements?next=1&{query}", body))[
                    "next"
                ]
                self.waits.append(time.perf_counter() - sent)
            if not offer["suggestions"] and self.seconds < math.inf:
                raise RuntimeError(f"an instrument got no point: {offer}")
