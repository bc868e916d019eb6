"""Past each limit the refusal is clear, on a server whose memory and time are capped."""

import io
import json
import socket
import sys
import zipfile
from contextlib import ExitStack

import numpy as np
import pytest

from nextpoint.app.campaign import limits
from tests.support.api import Lab, axis, definition, detail, eventually
from tests.support.capped import capped_server
from tests.support.tokens import holding

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

POINT = {"x": 0, "y": 0}
RESULT = {"parameters": POINT, "outputs": {"out": 1}}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with capped_server(tmp_path_factory.mktemp("capped")) as http:
        yield Lab(http, definition())


@pytest.fixture
def film(capped):
    capped.http.within(megabytes=400, cpu_seconds=5)
    yield capped
    assert capped.rows() == []


def many(item, count):
    return b"[" + b",".join([item] * count) + b"]"


def xlsx_that_unpacks_to(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(size))
    return file.getvalue()


def npy_that_claims(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


BODIES = {
    "nesting": ("/measurements", lambda: b"[" * 202 + b"]" * 202, 400, "recursion limit"),
    "containers": ("/measurements", lambda: many(b"{}", limits.JSON_CONTAINERS), 413, "5000000"),
    "rows": ("/measurements", lambda: many(b"{}", limits.ROWS + 1), 413, "200000"),
    "points": (
        "/predict",
        lambda: b'{"points": %s}' % many(b"{}", limits.PREDICTION_POINTS + 1),
        413,
        "250000",
    ),
    "faults": ("/predict", lambda: b'{"points": %s}' % many(b"0", 3_000_000), 422, "points[0]"),
    "queue": ("/queue", lambda: {"points": [POINT] * 1001}, 422, "1000"),
    "metadata": (
        "/measurements",
        lambda: RESULT | {"metadata": {"a": "a" * 2**20}},
        422,
        "1048576",
    ),
    "arrays": ("/measurements", lambda: {"arrays": {n: [1] for n in range(17)}}, 422, "16"),
    "dimensions": ("/measurements", lambda: {"arrays": {"a": [[[[[1]]]]]}}, 422, "4 dimensions"),
    "wide text": (
        "/measurements",
        lambda: {"arrays": {"a": [0] * 100_000 + ["a" * 100_000]}},
        422,
        "numbers",
    ),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_body_past_a_limit(film, case):
    route, make, status, words = BODIES[case]
    content = made if isinstance(made := make(), bytes) else json.dumps(made)
    assert words in detail(film.post(route=route, content=content), status)


FILES = {
    "rows": (lambda: b"x,y,out\n" + b"0,0,1\n" * limits.TABLE_LINES, "1048576"),
    "lines": (lambda: b"x,y,out" + b"\n" * 2**21, "lines"),
    "cells": (lambda: b"x,y,out\n" + (b"," * 4_000_000 + b"\n") * 3, "cells"),
    "xlsx": (lambda: xlsx_that_unpacks_to(limits.BODY_BYTES + 1), "unpacked"),
    "json": (lambda: b'{"metadata": %s}' % many(b"[]", limits.JSON_CONTAINERS), "5000000"),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_past_a_limit(film, case):
    make, words = FILES[case]
    assert words in detail(film.csv(make()), 413)


DEFINITIONS = {
    "parameters": ({"parameters": [axis(f"p{n}") for n in range(10_001)]}, "10000"),
    "outputs": ({"outputs": [{"name": f"o{n}"} for n in range(65)]}, "64"),
    "constraints": ({"constraints": ["x < 1"] * 101}, "100"),
    "length": ({"constraints": ["x < 1" + " " * 4000]}, "4000"),
    "depth": ({"constraints": ["x" + "+x" * 1900 + "<1"]}, "deep"),
    "brackets": ({"constraints": ["(" * 1900 + "x<1" + ")" * 1900]}, "cannot read"),
    "negations": ({"constraints": ["not " * 990 + "x"]}, "constraints[0]"),
    "power": ({"constraints": ["9**9**9**9 < x"]}, "constraints"),
    "candidates": ({"candidates": [POINT] * (limits.CANDIDATES + 1)}, "200000"),
    "name": ({"name": "a" * 201}, "200"),
}


@pytest.mark.parametrize("case", DEFINITIONS)
def test_a_definition_past_a_limit(film, case):
    fields, words = DEFINITIONS[case]
    assert words in detail(film.http.post("/campaigns", json=definition() | fields), 422)


def test_a_number_in_a_query_past_its_limit(film):
    assert "1000" in detail(film.get("/next", n=1001), 422)
    assert "86400" in detail(film.get("/next", wait=86_401), 422)
    assert "100000" in detail(film.get("/measurements", limit=100_001), 422)


def test_an_array_file_that_claims_to_be_huge(film):
    parts = {"measurement": json.dumps(RESULT), "a": npy_that_claims((10**6, 10**6))}
    assert ".npy" in detail(film.http.post(f"{film.path}/measurements", files=parts), 400)


def opened(http, request):
    connection = socket.create_connection((http.base_url.host, http.base_url.port), timeout=60)
    connection.sendall(request.encode())
    return connection


def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(film):
    head = f"POST {film.path}/measurements HTTP/1.1\r\nHost: here\r\n"
    head += f"Content-Length: {2**26 + 1}\r\n"
    head += f"Authorization: {film.http.headers['authorization']}\r\n\r\n"
    with opened(film.http, head) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_headers_without_end_are_cut_off(film):
    with opened(film.http, "GET /health HTTP/1.1\r\nX: " + "a" * limits.HEAD_BYTES) as connection:
        assert b"may hold 1 MiB" in connection.recv(1000)


def test_a_token_has_so_many_listeners_and_crowds_out_no_other(film):
    def status(client):
        with client.stream("GET", f"{film.path}/events") as answer:
            return answer.status_code

    with holding(film.http, "viewer") as viewer:
        request = f"GET {film.path}/events HTTP/1.1\r\nHost: here\r\n"
        request += f"Authorization: Bearer {viewer.token}\r\n\r\n"
        with ExitStack() as stack:
            for _ in range(limits.LISTENERS):
                assert stack.enter_context(opened(viewer, request)).recv(12) == b"HTTP/1.1 200"
            assert "256" in detail(viewer.get(f"{film.path}/events"), 429)
            assert status(film.http) == 200
        eventually(lambda: status(viewer) == 200)
        eventually(lambda: "nextpoint_listeners 0.0" in film.http.get("/metrics").text)
