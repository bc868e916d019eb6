import os
import re
import subprocess
import sys
from types import SimpleNamespace

import httpx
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


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_every_route_but_the_public_ones_needs_the_token(server, headers):
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as stranger:
        for path in "/health", "/docs", "/", "/static/style.css":
            assert stranger.get(path).status_code == 200
        paths = body(stranger.get("/openapi.json"))["paths"]
        guarded = [(method, path) for path in paths for method in paths[path] if path != "/health"]
        assert len(guarded) > 15
        for method, path in guarded:
            detail(stranger.request(method, re.sub(r"{\w+}", "1", path)), 401)
        detail(stranger.get("/campaigns", params={"token": server.token}), 401)


def test_the_schema_is_complete(http):
    text = http.get("/openapi.json").text
    schema = http.get("/openapi.json").json()
    assert set(re.findall(r"#/components/schemas/([^\"]+)", text)) == set(
        schema["components"]["schemas"]
    )
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            assert operation["description"]
            assert "4XX" in operation["responses"]
            assert method != "patch" or "requestBody" in operation, path
            for status, response in operation["responses"].items():
                assert status in ("202", "204") or all(
                    form["schema"] for form in response["content"].values()
                ), (path, status)


def test_the_frameworks_own_errors_are_problems_too(http, lab):
    assert "/docs" in detail(http.get("/nowhere"), 404)
    detail(http.put("/campaigns"), 405)
    chunks = (b" " * 2**20 for _ in range(65))
    assert "64 MiB" in detail(lab().post(content=chunks), 413)


def test_json_from_plain_curl_works(http):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert http.post("/campaigns", json=definition(), headers=form).status_code == 201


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


def test_a_cookie_stands_in_for_the_token_on_the_servers_own_pages_only(server, http):
    bearer = {"Authorization": f"Bearer {server.token}"}
    given = httpx.post(f"{server.url}/session", headers=bearer, trust_env=False)
    cookie, *attributes = given.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=strict"} <= set(attributes)
    assert server.token not in cookie

    def status(headers):
        sent = {"Cookie": cookie} | headers
        return httpx.get(f"{server.url}/campaigns", headers=sent, trust_env=False).status_code

    own = {"Sec-Fetch-Site": "same-origin"}
    assert status(own) == status({"Referer": f"{server.url}/"}) == 200
    assert status(own | {"Cookie": cookie[:-1]}) == 401
    for headers in (
        {},
        {"Referer": "http://127.0.0.1:1/"},
        {"Referer": f"{server.url}0/"},
        {"Sec-Fetch-Site": "same-site"},
        own | {"Origin": "http://other.example"},
        own | {"Host": f"rebound.example:{httpx.URL(server.url).port}"},
    ):
        assert status(headers) == 403, headers
    refused = http.post("/session", headers={"Host": "alias.example"})
    assert "NEXTPOINT_HOSTS" in detail(refused, 403)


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
