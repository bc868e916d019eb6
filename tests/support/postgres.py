"""A PostgreSQL cluster of our own, on loopback."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg

from tests.support.processes import limit_files

# PostgreSQL refuses to run as root.
USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None


def programs():
    """Return the folder of PostgreSQL's programs, which Debian keeps off the path."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(each).resolve().parent for each in found if each), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self.password = folder, free_port(), secrets.token_hex(8)
        self._numbers = itertools.count()
        (folder / "password").write_text(self.password)
        for path in (folder, folder / "password") if USER else ():
            shutil.chown(path, USER)
        options = "-D data -U nextpoint -A password --pwfile=password -E UTF8 --locale=C --no-sync"
        assert self._run("initdb", *options.split()).wait() == 0, self.log()

    def url(self, database="postgres"):
        return f"postgresql://nextpoint:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories="
        self.process = self._run("postgres", *options.split())
        deadline = time.monotonic() + 120
        while True:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
                return
            assert self.process.poll() is None, self.log()
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def stop(self, *, crash=False):
        """After a crash, the next start has to recover from the log."""
        if self.process.poll() is None:
            children = psutil.Process(self.process.pid).children()
            self.process.send_signal(3 if crash else 2)  # SIGQUIT or SIGINT.
            self.process.wait()
            psutil.wait_procs(children, timeout=30)

    def limit_files(self, size):
        """Have its writes fail beyond a size, until it is started again."""
        limit_files([self.process.pid], size, USER)
        limit_files([each.pid for each in psutil.Process(self.process.pid).children()], size, USER)

    def log(self):
        return (self.folder / "log").read_text()[-2000:]

    def _run(self, program, *options):
        with (self.folder / "log").open("a") as log:
            command = [programs() / program, *options]
            return subprocess.Popen(command, cwd=self.folder, user=USER, stdout=log, stderr=log)


@contextmanager
def running_postgres():
    # /var/tmp is a real disk where /tmp may be memory.
    with TemporaryDirectory(prefix="nextpoint-postgres-", dir="/var/tmp") as folder:
        cluster = Cluster(Path(folder))
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop(crash=True)
