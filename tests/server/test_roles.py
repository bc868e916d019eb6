"""Named tokens: their roles, their limits to campaigns, and their revocation."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest
from typer.testing import CliRunner

from nextpoint.cli import app
from nextpoint.demo.launch import running_server
from tests.support.api import Lab, body, connect, definition, detail
from tests.support.tokens import holding

ROLES = ["viewer", "instrument", "owner"]
ONE = "/campaigns/{name}"
# Apart from reading, these are all that an instrument may do.
OF_INSTRUMENTS = {
    ("post", "/campaigns"),
    ("get", ONE + "/next"),
    ("post", ONE + "/measurements"),
    ("post", ONE + "/suggestions"),
    ("post", ONE + "/queue"),
    ("delete", ONE + "/suggestions/{suggestion_id}"),
}


@pytest.fixture(scope="module")
def routes(http):
    """The least role of each route that is not public."""
    paths = body(http.get("/openapi.json"))["paths"]
    del paths["/health"]
    return {(verb, path): paths[path][verb]["x-role"] for path in paths for verb in paths[path]}


def call(client, route, name):
    """Send a route an empty object, and read no more of a stream than its status."""
    path = re.sub(r"{\w+}", "1", route[1].replace("{name}", name))
    with client.stream(route[0], path, json={}) as answer:
        if answer.is_error:
            answer.read()
        return answer


def test_routes_that_change_things_are_not_for_viewers(routes):
    assert {routes[route] for route in OF_INSTRUMENTS} == {"instrument"}
    for (verb, path), role in routes.items():
        if path.startswith("/tokens") or verb in ("patch", "put") or path.endswith("/copy"):
            assert role == "owner", path
    assert routes["delete", ONE] == routes["post", ONE + "/train"] == "owner"
    assert routes["post", ONE + "/predict"] == routes["post", ONE + "/slice"] == "viewer"


@pytest.mark.parametrize("role", ROLES)
def test_every_route_admits_its_role_and_those_above(http, lab, routes, role):
    film = lab()
    film.load([[0.5, 0.5]], [1])
    before = film.states(), film.rows(), body(film.get("/audit"))
    with holding(http, role) as client:
        for route, least in routes.items():
            answer = call(client, route, film.definition["name"])
            if ROLES.index(role) < ROLES.index(least):
                assert f"needs the role {least}" in detail(answer, 403), route
            else:
                assert answer.status_code not in (401, 403, 500), route
        assert client.head(f"{film.path}/next").status_code == (403 if role == "viewer" else 200)
    if role == "viewer":
        assert (film.states(), film.rows(), body(film.get("/audit"))) == before


def test_no_route_tells_a_group_of_anothers_campaign(http, lab, routes):
    lab(name="jones-secret")
    lab(name="smith-film").load([[0.5, 0.5]], [1])
    with holding(http, "owner", "smith-*") as smith:
        for route in routes:
            real, absent = (call(smith, route, name) for name in ("jones-secret", "jones-absent"))
            if route[1].startswith(ONE):
                assert detail(real, 403) == detail(absent, 403).replace("absent", "secret")
                assert call(smith, route, "smith-film").status_code != 403, route
                assert "jones" not in call(smith, route, "smith-secret").text, route
            elif route[1].startswith(("/tokens", "/metrics")):
                assert "not limited" in detail(real, 403)
            elif route[0] == "get" and real.is_success:
                assert "jones" not in smith.get(route[1].replace("{name}", "smith-film")).text
        assert [each["name"] for each in body(smith.get("/campaigns"))["campaigns"]] == [
            "smith-film"
        ]
        assert 'did you mean "smith-film"' in detail(smith.get("/campaigns/smith-flim"), 404)

        for name in "jones-secret", "jones-absent":
            detail(smith.post("/campaigns", json=definition(name=name)), 403)
            detail(smith.patch("/campaigns/smith-film", json={"name": name}), 403)
            detail(smith.post("/campaigns/smith-film/copy", json={"name": name}), 403)
        body(smith.post("/campaigns", json=definition(name="smith-foil")), 201)


def test_events_hide_names_out_of_reach_and_a_stream_ends_when_its_campaign_leaves(http, lab):
    body(lab(name="kim-a").post({"name": "kim-b"}, "/copy"))
    body(http.patch("/campaigns/kim-b", json={"name": "lee-a"}))
    body(http.post("/campaigns/lee-a/copy", json={"name": "kim-c"}))
    assert http.get("/campaigns/lee-a/audit").text.count("kim") == 3
    with holding(http, "viewer", "lee-a") as lee:
        assert "kim" not in lee.get("/campaigns/lee-a/audit").text
        with lee.stream("GET", "/campaigns/lee-a/events?after=0") as stream:
            lines = stream.iter_lines()
            seen = list(iter(lines.__next__, "event: copied"))
            body(http.patch("/campaigns/lee-a", json={"name": "kim-d"}))
            assert "kim" not in "".join([*seen, *lines])


def test_a_repeated_copy_shows_nothing_of_a_campaign_that_has_left_reach(http, lab):
    lab(name="roy-a")
    with holding(http, "owner", "roy-*") as roy:
        request = {"json": {"name": "roy-b"}, "headers": {"Idempotency-Key": "once"}}
        first = body(roy.post("/campaigns/roy-a/copy", **request))
        assert body(roy.post("/campaigns/roy-a/copy", **request)) == first
        body(http.patch("/campaigns/roy-b", json={"name": "sue-a"}))
        assert "sue" not in detail(roy.post("/campaigns/roy-a/copy", **request), 404)


def test_an_instrument_reruns_its_script_but_makes_no_campaign(http, lab):
    defined = lab().definition
    with holding(http, "instrument", defined["name"], "unmade") as stage:
        film = Lab(stage, defined)
        film.run(lambda x, y: x, 2)
        detail(stage.post("/campaigns", json=defined | {"seed": 2}), 409)
        assert "owner" in detail(stage.post("/campaigns", json=definition(name="unmade")), 403)
        detail(http.get("/campaigns/unmade"), 404)

        point = {"points": film.points([[0, 0]])}
        body(film.post(point, "/queue", {"Nextpoint-User": "Ada"}))
        assert body(film.get("/audit"))["entries"][-1]["who"] == f"Ada@127.0.0.1 via {stage.name}"
        with stage.stream("GET", f"{film.path}/events?after=0") as stream:
            event = next(line for line in stream.iter_lines() if '"type":"measured"' in line)
        assert json.loads(event.removeprefix("data:"))["data"]["token"] == stage.name


def test_revocation_ends_streams_waits_and_sessions(server, http, lab):
    film = lab()
    body(film.patch(status="paused"))
    with holding(http, "instrument") as stage, ThreadPoolExecutor() as threads:
        cookie = stage.post("/session").headers["set-cookie"].partition(";")[0]
        browser = {"Cookie": cookie, "Sec-Fetch-Site": "same-origin", "Authorization": ""}
        assert body(http.get("/session", headers=browser))["name"] == stage.name
        detail(http.get("/tokens", headers=browser), 403)
        as_header = {"Authorization": f"Bearer {cookie.partition('=')[2]}"}
        detail(http.get("/session", headers=as_header), 401)

        waiting = threads.submit(stage.get, f"{film.path}/next", params={"wait": 600})
        with stage.stream("GET", f"{film.path}/events") as stream:
            body(stage.get(film.path))
            assert http.delete(f"/tokens/{stage.name}").status_code == 204
            with pytest.raises(httpx.RemoteProtocolError):
                stream.read()
        assert "revoked" in detail(waiting.result(), 401)
        detail(stage.get(film.path), 401)
        detail(http.get("/session", headers=browser), 401)
        detail(http.delete(f"/tokens/{stage.name}"), 404)


def test_replicas_share_tokens_as_digests_and_their_revocation(postgres_url, tmp_path):
    settings = {"NEXTPOINT_DATABASE_URL": postgres_url}
    with (
        running_server(tmp_path / "a", environment=settings) as first,
        running_server(tmp_path / "b", environment=settings) as second,
        connect(first) as http,
        holding(http, "viewer", "campaign-*") as viewer,
    ):
        film = Lab(http, definition())
        (session,) = viewer.post("/session").cookies.values()
        with psycopg.connect(postgres_url) as database:
            (row,) = database.execute("SELECT * FROM tokens")
        for secret in viewer.token, session:
            assert secret not in str(row) + http.get("/tokens").text

        with viewer.stream("GET", f"{second.url}{film.path}/events") as stream:
            assert stream.status_code == 200
            detail(viewer.get(f"{second.url}/campaigns/other"), 403)
            http.delete(f"/tokens/{viewer.name}")
            with pytest.raises(httpx.RemoteProtocolError):
                stream.read()
        detail(viewer.get(f"{second.url}/campaigns"), 401)
        assert f'campaign="{film.definition["name"]}"' in http.get("/metrics").text


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"name": "owner"}, 409),
        ({"name": "a/b"}, 422),
        ({"role": "admin"}, 422),
        ({"campaigns": []}, 422),
        ({"campaigns": ["[a-z]"]}, 422),
    ],
)
def test_a_token_that_makes_no_sense_is_refused(http, fields, status):
    detail(http.post("/tokens", json={"name": "fine", "role": "viewer"} | fields), status)


def test_the_command_line_makes_lists_and_revokes(server, http):
    def run(line):
        settings = {"NEXTPOINT_URL": server.url, "NEXTPOINT_TOKEN": server.token}
        return CliRunner().invoke(app, ["tokens", *line.split()], env=settings)

    create = "create hutch --role instrument --campaign a-* --campaign b"
    bearer = {"Authorization": f"Bearer {run(create).stdout.strip()}"}
    assert body(http.get("/session", headers=bearer))["campaigns"] == ["a-*", "b"]
    assert "taken" in run(create).stderr
    assert re.search(r"hutch +instrument +a-\* b", run("list").stdout)
    assert run("revoke hutch").exit_code == 0
    detail(http.get("/session", headers=bearer), 401)
