"""Trained models as JSON. Unlike unpickling, unpacking calls nothing that the content names.

It sets the attributes of our own mathematical classes, and refers to our own functions. A model
that holds anything else, such as a site's code, cannot be packed.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np

_PACKAGES = "nextpoint.gp.", "nextpoint.app.planning.knowledge."
_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "frozenset": frozenset}
_NUMBERS = "biufc"


class Unpackable(Exception):
    pass


def pack(value: object) -> bytes:
    with _refusing():
        return json.dumps(_packed(value)).encode()


def unpack(content: bytes) -> Any:
    with _refusing():
        return _unpacked(json.loads(content))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, ImportError, RuntimeError) as error:
        raise Unpackable(repr(error)) from None


def _packed(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [*map(_packed, value)]]
    if kind is dict:
        return ["dict", [[*map(_packed, pair)] for pair in value.items()]]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _NUMBERS:
        shape = value.shape if isinstance(value, np.ndarray) else None
        return ["array", value.dtype.str, shape, b64encode(value.tobytes()).decode()]
    if kind is partial:
        return ["partial", *map(_packed, (value.func, value.args, value.keywords))]
    if kind is FunctionType or isinstance(value, type):
        return ["name", _name(value)]
    name, names = _name(kind), _fields(kind)
    state = vars(value) if names is None else {each: getattr(value, each) for each in names}
    return ["object", name, {field: _packed(each) for field, each in state.items()}]


def _unpacked(tree: Any) -> Any:
    match tree:
        case None | bool() | int() | float() | str():
            return tree
        case ["dict", pairs]:
            return {_unpacked(key): _unpacked(value) for key, value in pairs}
        case ["array", code, shape, text] if np.dtype(code).kind in _NUMBERS:
            flat = np.frombuffer(b64decode(text), code)
            return flat[0] if shape is None else flat.reshape(shape).copy()
        case ["partial", function, arguments, keywords]:
            return partial(_unpacked(function), *_unpacked(arguments), **_unpacked(keywords))
        case ["name", name]:
            return _named(name)
        case ["object", name, state] if _fields(kind := _named(name)) in (None, [*state]):
            if issubclass(kind, tuple):
                return tuple.__new__(kind, map(_unpacked, state.values()))
            made = object.__new__(kind)
            for field, value in state.items():
                if field.startswith("__"):
                    raise Unpackable(f"{field} is no field")
                object.__setattr__(made, field, _unpacked(value))
            return made
        case [kind, items]:
            return _COLLECTIONS[kind](map(_unpacked, items))
    raise Unpackable(f"this release does not know {str(tree)[:80]}")


def _fields(kind: Any) -> list[str] | None:
    """Return those that a dataclass or a named tuple declares."""
    if is_dataclass(kind):
        return [each.name for each in fields(kind)]
    return [*kind._fields] if issubclass(kind, tuple) else None


def _name(found: Any) -> str:
    name = f"{found.__module__}:{found.__qualname__}"
    if _named(name) is not found:
        raise Unpackable(f"{name} cannot be found again")
    return name


def _named(name: str) -> Any:
    """Return what one of our modules defines. What it merely imports does not count."""
    module, _, member = name.partition(":")
    if module.startswith(_PACKAGES) and not member.startswith("__"):
        found = getattr(import_module(module), member, None)
        if isinstance(found, type | FunctionType) and found.__module__ == module:
            return found
    raise Unpackable(f"{name} is not ours")
