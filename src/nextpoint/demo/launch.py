"""A real server as a child process."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_GREETING = re.compile(r"at ((https?://\S+?)/(?:#token=(\S+))?)$")


@dataclass(frozen=True)
class RunningServer:
    link: str
    url: str
    token: str | None
    process: subprocess.Popen[str]


@contextmanager
def running_server(
    data: Path,
    *options: str,
    port: int = 0,
    environment: Mapping[str, str] | None = None,
    log: IO[str] | None = None,
) -> Iterator[RunningServer]:
    """Serve a folder on loopback, apart from the user's own server and settings."""
    inherited = {name: value for name, value in os.environ.items() if "NEXTPOINT_" not in name}
    command = [sys.executable, "-m", "nextpoint", "serve", f"--port={port}", f"--data={data}"]
    with subprocess.Popen(
        [*command, *options],
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
        env={**inherited, "NEXTPOINT_LOG_LEVEL": "warning", **(environment or {})},
    ) as process:
        try:
            assert process.stdout is not None
            if not (greeting := _GREETING.search(process.stdout.readline())):
                raise RuntimeError("the server did not start")
            yield RunningServer(greeting[1], greeting[2], greeting[3], process)
        finally:
            process.terminate()
