"""Many instruments at once, a heavy neighbour, and the memory of a long run."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
import psutil

from benchmarks import driving, report
from benchmarks.crowd import Crowd, landscape
from nextpoint import Client
from nextpoint.demo.launch import RunningServer, running_server
from tests.support.postgres import programs, running_postgres
from tests.support.processes import worker

CAMPAIGNS, INSTRUMENTS_EACH = 8, 4
FLAT_OUT_MEASUREMENTS, PACED_SECONDS = 600, 45
HEAVY_ROWS, HEAVY_POINTS, NEIGHBOUR_SECONDS = 4000, 50_000, 10
SHORT_MEASUREMENTS = 100
# NEXTPOINT_BENCH_STEPS gives a shorter run.
MEMORY_STEPS = int(os.environ.get("NEXTPOINT_BENCH_STEPS", 100_000))

MIXES = {"8 maps": ["map"] * 8, "6 maps, 2 searches": ["map"] * 6 + ["maximize"] * 2}


def run(_: Client, __: Path | None) -> None:
    """These start servers of their own, since they look at their processes."""
    _crowded()
    _neighbour()


def _crowded() -> None:
    sites = [("SQLite", 0)] + [("PostgreSQL", 1), ("PostgreSQL, 2 servers", 2)] * bool(programs())
    flat_out, paced = [], []
    for site, replicas in sites:
        with _site(replicas) as (servers, client):
            for mix, goals in list(MIXES.items())[: 1 if replicas else None]:
                flat_out.append([site, mix, *_flat_out(servers, client, goals)])
                crowd = Crowd(period=1.0, seconds=PACED_SECONDS)
                with _campaigns(client, goals) as names:
                    asyncio.run(crowd.run(servers, names, INSTRUMENTS_EACH))
                paced.append([site, mix, *np.percentile(crowd.waits, [50, 99, 100]) * 1e3])
    cpu = ["Server, CPU ms", "Worker, CPU ms", "Pools, CPU ms"]
    report.publish("throughput", report.table(["Database", "Campaigns", "Steps/s", *cpu], flat_out))
    waits = ["Median, ms", "99th percentile, ms", "Longest, ms"]
    report.publish("paced", report.table(["Database", "Campaigns", *waits], paced))


def _neighbour() -> None:
    rng = np.random.default_rng(0)
    with _site(0) as (servers, client), _campaigns(client, ["map"]) as (name,):
        heavy, rows = client.campaign(name), rng.uniform(size=(HEAVY_ROWS, 2))
        driving.load(heavy, rows, np.array([*map(landscape, driving.as_points(rows))]))
        heavy.train()
        points = driving.as_points(rng.uniform(size=(HEAVY_POINTS, 2)))

        def train() -> None:
            heavy.tell(parameters=points.pop(), outputs={"y": 0.0})  # Or it has nothing to do.
            heavy.train()

        chores = {"Idle": lambda: time.sleep(0.1), "Training": train}
        chores["Predicting"] = lambda: heavy.predict(points) and None
        found = {}
        for label, chore in chores.items():
            crowd = Crowd(period=0.05, seconds=NEIGHBOUR_SECONDS)
            with _repeating(chore), _campaigns(client, ["map"]) as names:
                asyncio.run(crowd.run(servers, names, 1))
            found[label] = np.percentile(crowd.waits, [50, 99]) * 1e3
    header = ["The neighbour is", "Median, ms", "99th percentile, ms", "Median over idle"]
    lines = [[label, *waits, waits[0] / found["Idle"][0]] for label, waits in found.items()]
    report.publish("neighbour", report.table(header, lines))


def memory(_: Client, __: Path | None) -> None:
    """The campaigns finish and stay, as they do at a facility."""
    steps, lines = 0, []
    with _site(0) as (servers, client):
        (server,) = servers
        for share in 0.2, 0.4, 0.6, 0.8, 1.0:
            while steps < share * MEMORY_STEPS:
                names = [_create(client, "map", SHORT_MEASUREMENTS) for _ in range(CAMPAIGNS)]
                asyncio.run((crowd := Crowd()).run(servers, names, INSTRUMENTS_EACH))
                steps += len(crowd.waits)
            sizes = [sum(each.memory_info().rss for each in part) / 1e6 for part in _parts(server)]
            lines.append([f"{steps:,}", steps // SHORT_MEASUREMENTS, *sizes])
    header = ["Steps", "Campaigns", "Server, MB", "Worker, MB", "Pools, MB"]
    report.publish("memory", report.table(header, lines))


def _flat_out(servers: list[RunningServer], client: Client, goals: list[str]) -> list[float]:
    def cpu_seconds() -> np.ndarray:
        each = [[sum(sum(p.cpu_times()[:2]) for p in part) for part in _parts(s)] for s in servers]
        return np.sum(each, axis=0)

    with _campaigns(client, goals, FLAT_OUT_MEASUREMENTS) as names:
        before, crowd = cpu_seconds(), Crowd()
        seconds = asyncio.run(crowd.run(servers, names, INSTRUMENTS_EACH))
        assert len(crowd.waits) == len(names) * FLAT_OUT_MEASUREMENTS
        return [len(crowd.waits) / seconds, *(cpu_seconds() - before) / len(crowd.waits) * 1e3]


def _parts(server: RunningServer) -> list[list[psutil.Process]]:
    return [[psutil.Process(server.process.pid)], [worker(server)], worker(server).children()]


@contextmanager
def _site(replicas: int) -> Iterator[tuple[list[RunningServer], Client]]:
    """Servers that have started all their processes. Without replicas, one on SQLite."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=".bench-", dir=".")))
        url = stack.enter_context(running_postgres()).new_database() if replicas else ""
        environment = {"NEXTPOINT_DATABASE_URL": url}
        launches = (running_server(folder, environment=environment) for _ in range(replicas or 1))
        servers = list(map(stack.enter_context, launches))
        client = stack.enter_context(Client(servers[0].url, servers[0].token))
        for server in servers:
            with _campaigns(client, ["map", "maximize"], 15) as names:
                asyncio.run(Crowd().run([server], names, 1))
                Client(server.url, server.token).campaign(names[0]).model()
        yield servers, client


def _create(client: Client, goal: str, measurements: int | None) -> str:
    stop = {"stop": {"measurements": measurements}} if measurements else {}
    outputs = driving.output(goal)
    return client.create(name=uuid4().hex, parameters=driving.box(2), outputs=outputs, **stop).name


@contextmanager
def _campaigns(client: Client, goals: list[str], size: int | None = None) -> Iterator[list[str]]:
    yield (names := [_create(client, goal, size) for goal in goals])
    for name in names:
        client.campaign(name).delete(force=True)


@contextmanager
def _repeating(chore: Callable[[], None]) -> Iterator[None]:
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.is_set():
            chore()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(repeat)
        try:
            yield
        finally:
            is_over.set()
        running.result()
