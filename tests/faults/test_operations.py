"""Logs, metrics, readiness, TLS and stopping."""

import asyncio
import json
import os
import signal
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import psutil
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from nextpoint import cli
from nextpoint.app.api.access import Access
from nextpoint.app.api.application import create_app
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail, eventually
from tests.support.tokens import holding, new_token


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_waits_plans_and_trainings_and_age_the_model(http, lab):
    film, before = lab(), samples(http)
    film.run(lambda x, y: x + y, 5)
    body(film.post(route="/train", wait=True))
    age = "nextpoint_model_age_seconds", film.definition["name"]
    eventually(lambda: age in samples(http))
    after = samples(http)

    def added(*key):
        return after[key] - before.get(key, 0)

    assert added("nextpoint_wait_seconds_count") == added("nextpoint_planning_seconds_count") == 5
    assert added("nextpoint_wait_seconds_sum") > added("nextpoint_planning_seconds_sum") > 0
    assert added("nextpoint_training_seconds_sum") > 0
    assert added("nextpoint_request_seconds_count", "post_measurements", "201") == 5
    assert after["nextpoint_measurements", film.definition["name"]] == 5
    assert 0 < after[age] < 600


def test_a_server_without_its_database_is_alive_but_not_ready_and_a_fault_has_an_id(http, caplog):
    assert body(http.get("/health?ready=true")) == {"status": "ok"}

    async def is_reachable():
        return False

    away = SimpleNamespace(is_reachable=is_reachable)
    app = create_app(away, Access(None))
    app.state.backend = SimpleNamespace(database=away, is_closing=False)

    async def get(path):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://localhost{path}")

    body(asyncio.run(get("/health")))
    assert "database" in detail(asyncio.run(get("/health?ready=true")), 503)
    failed = asyncio.run(get("/campaigns"))  # This database cannot even refuse.
    assert failed.headers["x-request-id"] in detail(failed, 500)
    assert "AttributeError" in caplog.text


def test_over_tls_every_request_is_logged_as_json_and_no_token_is(tmp_path, capfd):
    authority, trust = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trust)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    options = f"--tls-cert={tmp_path}/pem", "--log-level=debug"
    with (
        running_server(tmp_path, *options, environment={"NEXTPOINT_TOKEN": "sesame"}) as server,
        httpx.Client(base_url=server.url, verify=trust, trust_env=False) as http,
    ):
        http.headers["Authorization"] = "Bearer sesame"
        given = http.post("/session").headers["set-cookie"]
        assert "; Secure" in given
        named = new_token(http, "viewer")
        for token in "sesame", named.token:  # In every place where a slip could put one.
            headers = {"Authorization": f"Bearer {token}", "X-Request-ID": token}
            http.get(f"/campaigns/{token}", headers=headers)
            http.get("/campaigns", params={token: token, "token": token}, headers=headers)
        proxied = {"X-Request-ID": "from-proxy", "X-Forwarded-For": "192.0.2.7"}
        proxied["Authorization"] = f"Bearer {named.token}"
        assert http.get("/tokens", headers=proxied).headers["x-request-id"] == "from-proxy"
        own_id = http.get("/campaigns", headers={"X-Request-ID": "a b"}).headers["x-request-id"]

    text = capfd.readouterr().err
    for secret in "sesame", named.token, given.partition(";")[0].partition("=")[2]:
        assert secret not in text
    lines = {line.get("request_id"): line for line in map(json.loads, text.splitlines())}
    assert (lines[own_id]["message"], lines[own_id]["status"]) == ("GET /campaigns", 200)
    refused = lines["from-proxy"]
    assert (refused["token"], refused["client"], refused["status"]) == (
        named.name,
        "192.0.2.7",
        403,
    )
    assert "role" in refused["detail"]


def test_the_link_goes_to_a_file_without_its_token(tmp_path):
    command = [sys.executable, "-m", "nextpoint", "serve", "--port=0", f"--data={tmp_path}"]
    settings = {name: value for name, value in os.environ.items() if "NEXTPOINT_" not in name}
    log = tmp_path / "log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, env=settings) as process:
        try:
            assert eventually(log.read_text).strip().endswith("/")
        finally:
            process.terminate()


def test_sigterm_finishes_an_upload_ends_streams_and_sends_a_stuck_request_away(tmp_path):
    with running_server(tmp_path) as server, connect(server) as http:
        film = Lab(http, definition())
        film.run(lambda x, y: x, 1)
        children = psutil.Process(server.process.pid).children()
        worker = next(each for each in children if "spawn_main" in " ".join(each.cmdline()))
        worker.suspend()
        with (
            holding(http, "viewer") as viewer,
            ThreadPoolExecutor() as threads,
            viewer.stream("GET", f"{film.path}/events") as stream,
        ):
            stuck = threads.submit(film.get, "/next")

            def upload():
                yield b'{"parameters": {"x": 0, "y": 0}, '
                body(viewer.get(film.path))
                server.process.terminate()
                stream.read()  # It ends once the server is stopping.
                yield b'"outputs": {"out": 2}}'

            try:
                assert body(film.post(content=upload()), 201)["ids"] == [2]
                assert "stopping" in detail(stuck.result(), 503)
                assert server.process.wait(60) in (-signal.SIGTERM, 1)
            finally:
                if worker.is_running():
                    worker.kill()


@pytest.mark.parametrize("option", ["--tls-key", "--tls-cert"])
def test_half_a_certificate_stops_the_start(tmp_path, option):
    (tmp_path / "pem").write_text("not a certificate")
    refused = CliRunner().invoke(
        cli.app, ["serve", f"{option}={tmp_path}/pem", f"--data={tmp_path}"]
    )
    assert (refused.exit_code, "cert" in refused.stderr) == (1, True)
