"""The type of columns that hold JSON."""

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
