"""Sound requests with one awkward value, which get further than those made from the schema."""

import json

import pytest

from tests.support.api import axis, definition

AWKWARD = [
    *[0, -1, 0.5, 5e-324, 1e-300, 1e300, 1.7e308, -1.7e308, 2**53 + 1, 2**63, 10**400],
    *[float("nan"), float("inf"), None, True, "", "\0", "x", "é" * 300, [], [[]], {}, {"": 0}],
]
POINT = {"x": 0.5, "dose": 1, "n": 2, "slit": 0.1, "c": "a"}
FIELDS = {
    "parameters": [
        axis("x", step=0.1, speed=1, settle=0.1, max_move=0.5),
        axis("dose", 0.01, 10, scale="log"),
        axis("n", 1, 8, type="integer"),
        {"name": "slit", "type": "discrete", "values": [0.1, 0.2]},
        {"name": "c", "type": "categorical", "values": ["a", "b"]},
    ],
    "outputs": [{"name": "out", "goal": "maximize"}],
    "regions": [{"box": {"x": [0.2, 0.8]}}, {"polygon": {"x": [0, 1, 1], "dose": [1, 1, 5]}}],
    "start": POINT,
    "stop": {"measurements": 10_000},
    "expires_after": 60,
    "seed": 1,
}
RESULT = {"parameters": POINT, "outputs": {"out": 1}, "std": {"out": 0.1}, "seconds": 1}
REQUESTS = [
    ("POST", "/measurements", RESULT | {"metadata": {"a": 1}, "time": "2020-01-01T00:00:00Z"}),
    ("POST", "/measurements", RESULT | {"arrays": {"a": {"values": [1, 2], "axis": [0, 1]}}}),
    ("POST", "/queue", {"points": [POINT], "instrument": "a"}),
    ("POST", "/predict", {"points": [POINT], "quantiles": [0.1], "samples": 2, "seed": 1}),
    ("POST", "/slice", {"output": "out", "values": {k: [v] for k, v in POINT.items()}}),
    ("PATCH", "/measurements", {"excluded": False, "from_id": 1, "to_id": 2}),
    ("PATCH", "", {"frozen": {"n": 2}}),
]


def variants(sound):
    """Yield it with each awkward value in each place."""
    for key in sound if isinstance(sound, dict) else range(len(sound)):
        inner = variants(sound[key]) if isinstance(sound[key], dict | list) else AWKWARD
        for value in inner:
            changed = sound.copy()
            changed[key] = value
            yield changed


def send(http, method, path, content=None):
    http.within(megabytes=200, cpu_seconds=20)
    answer = http.request(method, path, content=content and json.dumps(content))
    assert answer.status_code < 500, (content, answer.text)
    return answer.is_success


def test_a_definition_is_refused_or_gives_a_point(http):
    assert send(http, "POST", "/campaigns", definition() | FIELDS)
    for fields in variants(FIELDS):
        defined = definition() | fields
        if send(http, "POST", "/campaigns", defined):
            assert send(http, "GET", f"/campaigns/{defined['name']}/next"), fields
            assert send(http, "DELETE", f"/campaigns/{defined['name']}")


@pytest.mark.parametrize(("method", "route", "sound"), REQUESTS)
def test_a_request_is_refused_or_leaves_its_campaign_working(lab, method, route, sound):
    film = lab(**FIELDS)
    film.run(lambda x, *_: x, 12)
    assert send(film.http, method, film.path + route, sound)
    for content in variants(sound):
        send(film.http, method, film.path + route, content)
    film.run(lambda x, *_: x, 2)
    for reading in "", "/model", "/best", "/live", "/measurements?format=csv":
        assert send(film.http, "GET", film.path + reading)
