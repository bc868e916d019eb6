"""The OpenAPI schema, with the bodies that routes parse themselves, the roles and the errors."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from nextpoint.app.api.access import PUBLIC_PATHS
from nextpoint.app.api.problems import MEDIA_TYPE, ProblemBody
from nextpoint.app.api.roles import need_of

_REFERENCE = "#/components/schemas/{model}"
_ERRORS = {
    "4XX": "The request is at fault, and changed nothing.",
    "5XX": "The server is at fault. After a 503, try again.",
}
_referenced: list[type[BaseModel]] = []


def reference(model: type[BaseModel]) -> dict[str, Any]:
    _referenced.append(model)
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def takes(schema: dict[str, Any], **other_forms: Any) -> dict[str, Any]:
    """Declare a route's JSON body."""
    content = {"application/json": {"schema": schema}} | other_forms
    return {"requestBody": {"required": True, "content": content}}


def text_form(media_type: str) -> dict[str, Any]:
    return {media_type: {"schema": {"type": "string"}}}


def complete_schema(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            _complete(schema := generate())
            _state_roles(app, schema)
        assert app.openapi_schema is not None
        return app.openapi_schema

    app.openapi = openapi  # type: ignore[method-assign]


def _state_roles(app: FastAPI, schema: dict[str, Any]) -> None:
    for route in iter_route_contexts(app.routes):
        if route.methods and route.path not in PUBLIC_PATHS and route.include_in_schema:
            role = need_of(route.endpoint, route.methods).role
            for method in route.methods:
                operation = schema["paths"][route.path_format][method.lower()]
                operation["x-role"] = role
                operation["description"] = f"{route.description}\n\nLeast role: {role}."


def _complete(schema: dict[str, Any]) -> None:
    problem = {MEDIA_TYPE: {"schema": reference(ProblemBody)}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if path in PUBLIC_PATHS else [{"token": []}]
            operation["responses"].pop("422", None)
            for status, meaning in _ERRORS.items():
                operation["responses"][status] = {"description": meaning, "content": problem}
    _, bodies = models_json_schema(
        [(model, "validation") for model in _referenced], ref_template=_REFERENCE
    )
    models = schema["components"]["schemas"] | bodies["$defs"]
    unused = ("HTTPValidationError", "ValidationError")
    schema["components"] = {
        "schemas": {name: model for name, model in sorted(models.items()) if name not in unused},
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
