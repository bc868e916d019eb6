"""The type of columns that hold JSON."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import JSON, Dialect, Text, TypeDecorator


class _JsonText(TypeDecorator[Any]):
    """PostgreSQL's own types refuse NaN and infinity, and `jsonb` forgets the order of keys."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else to_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else from_json(value)


Document = JSON(none_as_null=True).with_variant(_JsonText(), "postgresql")


def written(objects: Iterable[dict[str, Any] | None]) -> list[str | None]:
    """Return a column of documents as the driver takes them, in a fraction of the type's time."""
    return [to_json(each).decode() if each else None if each is None else "{}" for each in objects]


def parsed(texts: Iterable[str | None]) -> list[Any]:
    """Undo `written`."""
    return from_json(f"[{','.join([text or 'null' for text in texts])}]")
