"""Servers and their database, and the harm that can be done to them.

Only processes that were started here are ever killed, and a full disk is a quota on those.
"""

import secrets
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

from nextpoint.demo.launch import running_server
from tests.support.api import eventually
from tests.support.postgres import running_postgres
from tests.support.processes import limit_files, trainers, worker

PATIENCE = 300


class Site(ExitStack):
    """One server on SQLite, or two that share PostgreSQL."""

    def __init__(self, folder, switchboard, random, *, has_postgres):
        super().__init__()
        self.token, self._folder = secrets.token_hex(16), folder
        self._switchboard, self._random, self._has_postgres = switchboard, random, has_postgres
        self._environment = {"NEXTPOINT_TOKEN": self.token}
        self._servers = {}

    def start(self):
        self._log = self.enter_context((self._folder / "servers.log").open("a"))
        if self._has_postgres:
            self._postgres = self.enter_context(running_postgres())
            self._environment["NEXTPOINT_DATABASE_URL"] = self._postgres.new_database()
        for number in range(2 if self._has_postgres else 1):
            self._start_server(number)

    @contextmanager
    def aimed_at(self, victim):
        """Choose a server, and kill that process of it when the block ends."""
        number = self._random.choice(list(self._servers))
        server = self._servers[number]
        find = {
            "server": lambda: [psutil.Process(server.process.pid)],
            "worker": lambda: [worker(server)],
            "trainer": lambda: trainers(server),
        }[victim]

        def living():
            with suppress(psutil.Error, StopIteration):
                return [each for each in find() if each.status() != psutil.STATUS_ZOMBIE]

        yield server
        self._random.choice(eventually(living, PATIENCE)).kill()
        if victim == "server":
            server.process.wait()
            self._start_server(number)

    def restart_postgres(self):
        self._postgres.stop(crash=self._random.random() < 0.7)
        time.sleep(self._random.uniform(0, 2))
        self._postgres.start()

    @contextmanager
    def disk_full(self):
        """No file of the database's can be written beyond its first pages."""
        size = self._random.randrange(1, 20_000)
        if self._has_postgres:
            self._postgres.limit_files(size)
            yield
            self._postgres.stop(crash=True)  # It gives up by itself when its log is full.
            self._postgres.start()
        else:
            limit_files([self._servers[0].process.pid], size)
            yield
            limit_files([self._servers[0].process.pid], None)

    def _start_server(self, number):
        folder = self._folder / f"server-{number}"
        launch = running_server(folder, environment=self._environment, log=self._log)
        self._servers[number] = server = self.enter_context(launch)
        self._switchboard.ports[number] = int(server.url.rpartition(":")[2])
