import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail


def command(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "nextpoint", *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_the_token_is_private_lasts_and_one_server_owns_the_folder(tmp_path):
    with running_server(tmp_path) as server:
        assert server.link == f"{server.url}/#token={server.token}"
        assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
        assert command("token", NEXTPOINT_DATA=str(tmp_path)).stdout.strip() == server.token
        assert "another server" in command("serve", "--port=0", "--data", tmp_path).stderr
        taken = command("serve", "--port", server.url.rpartition(":")[2], "--data", tmp_path / "b")
        assert "cannot listen" in taken.stderr
    with running_server(tmp_path) as again:
        assert again.token == server.token


def test_a_chosen_token_is_used_and_not_printed(tmp_path):
    with running_server(tmp_path, environment={"NEXTPOINT_TOKEN": "mine"}) as server:
        assert "mine" not in server.link
        with connect(SimpleNamespace(url=server.url, token="mine")) as http:
            assert body(http.get("/campaigns")) == {"campaigns": []}


def test_without_a_token_web_pages_are_kept_out(tmp_path):
    listed = {"NEXTPOINT_CORS_ORIGINS": "http://status.example"}
    with (
        running_server(tmp_path, "--no-auth", environment=listed) as server,
        connect(server) as http,
    ):
        film = Lab(http, definition())
        for headers in (
            {"Host": "rebound.example"},
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            detail(http.get(f"{film.path}/next", headers=headers), 403)
        assert film.states() == {}
        own = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
        assert body(http.get(f"{film.path}/next", headers=own))["suggestions"]
        invited = {"Origin": "http://status.example", "Sec-Fetch-Site": "cross-site"}
        assert http.get(film.path, headers=invited).status_code == 200


def test_other_names_and_origins_are_settings(tmp_path, server, http):
    ours, other = "https://status.example:8443", "https://other.example"
    settings = {"NEXTPOINT_HOSTS": "Alias.example", "NEXTPOINT_CORS_ORIGINS": f"http://a, {ours}/"}

    def allowed(client, origin):
        asking = {"Access-Control-Request-Method": "PATCH", "Origin": origin}
        asking["Access-Control-Request-Headers"] = "authorization, idempotency-key"
        answer = client.options("/campaigns/a", headers=asking)
        return answer.is_success and answer.headers.get("access-control-allow-origin") == origin

    with running_server(tmp_path, environment=settings) as second, connect(second) as shared:
        assert allowed(shared, ours)
        assert not allowed(shared, other)
        assert not allowed(http, ours)
        refused = shared.get("/campaigns", headers={"Origin": ours, "Authorization": ""})
        assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, ours)
        assert "access-control-allow-credentials" not in refused.headers

        cookies = [
            shared.post("/session", headers={"Host": "alias.example:80"}).headers["set-cookie"],
            http.post("/session").headers["set-cookie"],
        ]
        http.cookies.clear()
        assert len({cookie.partition("=")[0] for cookie in cookies}) == 2


@pytest.mark.parametrize(("origins", "options"), [("http://a/b", []), ("*", ["--no-auth"])])
def test_origins_that_are_malformed_or_unsafe_stop_the_start(tmp_path, origins, options):
    refused = command("serve", *options, "--data", tmp_path, NEXTPOINT_CORS_ORIGINS=origins)
    assert (refused.returncode, "NEXTPOINT_CORS_ORIGINS" in refused.stderr) == (1, True)


def test_no_auth_off_loopback_stops_the_start(tmp_path):
    refused = command("serve", "--no-auth", "--host=0.0.0.0", "--data", tmp_path)
    assert (refused.returncode, "loopback only" in refused.stderr) == (1, True)
