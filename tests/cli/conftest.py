import json
import signal
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from nextpoint.cli import app


@pytest.fixture
def shell(server, tmp_path, monkeypatch):
    """A user's folder and environment, which lead to the shared server and nowhere else."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEXTPOINT_URL", server.url)
    monkeypatch.setenv("NEXTPOINT_TOKEN", server.token)
    monkeypatch.setenv("NEXTPOINT_DATA", str(tmp_path / "data"))


class Cli:
    """Runs commands in this process. A `Lab` stands for its campaign's name."""

    def __call__(self, *arguments, code=0, input=None):
        result = CliRunner().invoke(app, _words(arguments), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, command, *arguments):
        return json.loads(self(command, "--json", *arguments).stdout)

    def error(self, *arguments, code=1):
        """Check that a command fails with one line and no other output, and return the line."""
        result = self(*arguments, code=code)
        (line,) = result.stderr.splitlines()
        assert (result.stdout, line[:11]) == ("", "nextpoint: ")
        return line


@pytest.fixture
def cli(shell):
    return Cli()


@pytest.fixture
def spawn(shell):
    """Starts commands as processes of their own, for signals."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "nextpoint", *_words(arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell's background job ignores Ctrl-C, and a child would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen(command, **pipes))
        signal.signal(signal.SIGINT, before)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def dead_url():
    """A port of our own at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def _words(arguments):
    return [getattr(each, "definition", {}).get("name") or str(each) for each in arguments]
