"""schemathesis sends every route what its schema allows, and what it does not."""

import numpy as np
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import body

CHECKS = [
    schemathesis.checks.not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def fuzz(operation, film, effort):
    http, name = film.http, film.definition["name"]

    @effort(1)
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    def send(case):
        if "{name}" in operation.path:
            case.path_parameters["name"] = name
        if operation.path.endswith("/events"):  # Its stream has no end, but that of a HEAD has.
            case.method = "HEAD"
        http.within(megabytes=500, cpu_seconds=20)
        answer = case.call(
            base_url=str(http.base_url),
            headers={"Authorization": http.headers["authorization"]},
            timeout=120,
        )
        case.validate_response(answer, checks=CHECKS[:1] if case.method == "HEAD" else CHECKS)

    send()


def test_no_route_fails_hangs_or_leaves_its_schema(http, lab, effort, subtests):
    schema = schemathesis.openapi.from_dict(body(http.get("/openapi.json")))
    for operation in (each.ok() for each in schema.get_all_operations()):
        with subtests.test(operation.label):
            film, points = lab(goal="maximize"), np.random.default_rng(0).uniform(size=(12, 2))
            film.load(points, points.sum(axis=1))
            film.one()
            fuzz(operation, film, effort)
