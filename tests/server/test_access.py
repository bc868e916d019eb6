import re

import httpx
import pytest

from tests.support.api import body, definition, detail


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
