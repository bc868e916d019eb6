"""Statements on the loop's path. SQLAlchemy compiles each once, and the driver runs it.

`Connection.execute` takes several times as long as SQLite does, and a step has a dozen of them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler

Values = Mapping[str, Any]
Convert = Callable[[Any], Any]
Converters = list[tuple[int, Convert]]


class Prepared:
    """`columns` are those that an insert or an update sets, by default all of them."""

    def __init__(self, statement: ClauseElement, columns: Sequence[str] | None = None) -> None:
        self._compiled = cache(lambda dialect: _Compiled.of(statement, columns, dialect))
        self._selected = getattr(statement, "selected_columns", ())
        self._readers: dict[Dialect, Converters] = {}

    def run(self, connection: Connection, values: Values) -> DBAPICursor:
        compiled, cursor = self._compiled(connection.dialect), connection.connection.cursor()
        cursor.execute(compiled.text, compiled.bound(values))
        return cursor

    def run_each(self, connection: Connection, rows: Iterable[Values]) -> None:
        compiled = self._compiled(connection.dialect)
        if bound := [compiled.bound(values) for values in rows]:
            connection.connection.cursor().executemany(compiled.text, bound)

    def run_columns(self, connection: Connection, columns: Mapping[str, Sequence[Any]]) -> None:
        """Run it for each row. The values must be as the driver takes them."""
        compiled = self._compiled(connection.dialect)
        rows = zip(*(columns[name] for name in compiled.names), strict=True)
        connection.connection.cursor().executemany(compiled.text, list(rows))

    def rows(self, connection: Connection, **values: Any) -> list[list[Any]]:
        cursor, dialect = self.run(connection, values), connection.dialect
        if (readers := self._readers.get(dialect)) is None:
            # How a column is read can depend on the type that the database says it has.
            kinds = zip(self._selected, cursor.description, strict=True)
            each = [c.type.dialect_impl(dialect).result_processor(dialect, k[1]) for c, k in kinds]
            readers = self._readers[dialect] = _at_positions(each)
        return [_converted(list(row), readers) for row in cursor.fetchall()]

    def insert(self, connection: Connection, values: Values) -> int:
        """Return the new row's id."""
        cursor = self.run(connection, values)
        return cursor.fetchall()[0][0] if cursor.description else cursor.lastrowid


class _Compiled(NamedTuple):
    """`writers` convert the parameters at those positions."""

    text: str
    names: Sequence[str]
    constants: Values
    writers: Converters

    @classmethod
    def of(
        cls, statement: ClauseElement, columns: Sequence[str] | None, dialect: Dialect
    ) -> "_Compiled":
        compiled = statement.compile(dialect=dialect, column_keys=columns)
        assert isinstance(compiled, SQLCompiler)
        names = compiled.positiontup or []
        binds = {name: compiled.binds[name] for name in names}
        writers = [binds[n].type.dialect_impl(dialect).bind_processor(dialect) for n in names]
        return cls(
            compiled.string,
            names,
            {name: bind.value for name, bind in binds.items() if not bind.required},
            _at_positions(writers),
        )

    def bound(self, values: Values) -> list[Any]:
        values = {**self.constants, **values} if self.constants else values
        return _converted([values[name] for name in self.names], self.writers)


def _at_positions(converters: Iterable[Convert | None]) -> Converters:
    return [(index, convert) for index, convert in enumerate(converters) if convert]


def _converted(row: list[Any], converters: Converters) -> list[Any]:
    for index, convert in converters:
        row[index] = convert(row[index])
    return row
