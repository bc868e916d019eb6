"""A real server that the kernel stops from taking much memory or time."""

from contextlib import contextmanager

import psutil

from nextpoint.demo.launch import running_server
from tests.support.api import connect


@contextmanager
def capped_server(folder):
    """Yield a client, whose `within` caps the server from then on."""
    with running_server(folder) as server, connect(server) as http:
        process = psutil.Process(server.process.pid)

        def within(megabytes, cpu_seconds):
            """Allow this much more from now on. Past it, the server fails a request, or dies."""
            memory = process.memory_info().data + megabytes * 2**20
            seconds = int(sum(process.cpu_times()[:2])) + 1 + cpu_seconds
            for kind, cap in (psutil.RLIMIT_DATA, memory), (psutil.RLIMIT_CPU, seconds):
                process.rlimit(kind, (cap, process.rlimit(kind)[1]))

        http.within, http.process = within, process
        try:
            yield http
        finally:
            server.process.kill()  # Out of memory, it may heed nothing else.
