"""`nextpoint backup` and `nextpoint restore`, with servers on either side."""

import threading
from concurrent.futures import ThreadPoolExecutor

from typer.testing import CliRunner

from nextpoint.cli import app
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail


def command(*arguments, url=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), env={"NEXTPOINT_DATABASE_URL": url})
    return result.exit_code, result.output


def test_a_backup_of_a_busy_sqlite_server_goes_on_in_postgresql(postgres_url, tmp_path):
    file, defined, is_done = tmp_path / "backup.db", definition(), threading.Event()
    with running_server(tmp_path / "old") as server, connect(server) as http:
        film, busy = Lab(http, defined), Lab(http, definition())
        film.run(lambda x, y: x + y, 3)
        held = film.one()

        def keep_posting():
            while not is_done.is_set():
                busy.load([[0.1, 0.2]], [1.0])

        busy.load([[0.1, 0.2]], [1.0])
        with ThreadPoolExecutor() as threads:
            posting = threads.submit(keep_posting)
            code, output = command("backup", file, "--data", tmp_path / "old")
            is_done.set()
        posting.result()
        assert (code, "Copied 2 campaigns" in output) == (0, True)
        assert "another server" in command("restore", file, "--data", tmp_path / "old")[1]
        rows, too_late = film.rows(), film.one(instrument="late")

    assert command("restore", file, url=postgres_url)[0] == 0
    environment = {"NEXTPOINT_DATABASE_URL": postgres_url}
    with (
        running_server(tmp_path / "new", environment=environment) as server,
        connect(server) as http,
    ):
        film, busy = Lab(http, defined), Lab(http, busy.definition)
        assert (film.rows(), film.one()) == (rows, held)
        assert len(busy.rows()) == body(busy.get())["measurements"]
        assert film.tell(held, 1.0)["ids"] == [4]
        # The id of a suggestion that the backup lacks is never given to another point.
        film.ask(3)
        assert "has none" in detail(film.post({"suggestion": too_late["id"], "failed": True}), 422)
