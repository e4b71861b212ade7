"""Running the statements of a lease and an answer, which are most of the load.

SQLAlchemy compiles each once and converts its values, but its work around every execution would cost
more than the database's. These go straight to the driver. A statement must be built once, at import or
under a cache, and have no `IN` with a list.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from sqlalchemy import Connection, Dialect, Insert, Select, Update, UpdateBase

from skimcoat.app.store.database import driver_error

Statement: TypeAlias = Select[*tuple[Any, ...]] | UpdateBase
_Convert: TypeAlias = Callable[[Any], Any]


class _Prepared:
    def __init__(self, statement: Statement, dialect: Dialect, names: Sequence[str]) -> None:
        compiled: Any = statement.compile(dialect=dialect, column_keys=list(names) or None)
        assert not compiled.post_compile_params
        self._sql, self._dialect, self._columns = str(compiled), dialect, list(statement.exported_columns)
        self._names: list[str] = compiled.positiontup or list(compiled.params)
        binds = [compiled.binds[name] for name in self._names]
        defaults = {column.key: column.default.arg for column in compiled.insert_prefetch}
        self._defaults = defaults | {
            name: bind.effective_value
            for name, bind in zip(self._names, binds, strict=True)
            if not bind.required and name not in defaults
        }
        self._to_driver = _needed([bind.type.dialect_impl(dialect).bind_processor(dialect) for bind in binds])
        self._row: Any = None

    def run(self, connection: Connection, keys: Mapping[str, Any]) -> list[Any]:
        given = {**self._defaults, **keys}
        values = [given[name] for name in self._names]
        for index, convert in self._to_driver:
            values[index] = convert(values[index])
        cursor = connection.connection.cursor()
        try:
            named = values if self._dialect.positional else dict(zip(self._names, values, strict=True))
            self._dialect.do_execute(cursor, self._sql, named, None)
            return self._rows(cursor) if self._columns else []
        except self._dialect.loaded_dbapi.Error as error:
            raise driver_error(connection, self._sql, error) from None
        finally:
            cursor.close()

    def _rows(self, cursor: Any) -> list[Any]:
        if self._row is None:
            self._describe(cursor.description)
        rows = list(map(list, cursor.fetchall()))
        for row in rows:
            for index, convert in self._from_driver:
                row[index] = convert(row[index])
        return list(map(self._row._make, rows))

    def _describe(self, description: Sequence[Sequence[Any]]) -> None:
        kinds = zip(self._columns, description, strict=True)
        self._from_driver = _needed(
            [
                column.type.dialect_impl(self._dialect).result_processor(self._dialect, kind[1])
                for column, kind in kinds
            ]
        )
        self._row = namedtuple("Row", [kind[0] for kind in description], rename=True)  # type: ignore[misc]


_prepared = lru_cache(maxsize=500)(_Prepared)


def _needed(converters: Sequence[_Convert | None]) -> list[tuple[int, _Convert]]:
    return [(index, convert) for index, convert in enumerate(converters) if convert]


def run(connection: Connection, statement: Statement, keys: Mapping[str, Any]) -> list[Any]:
    """Its rows, as named tuples. An insert or update sets the columns that `keys` name."""
    names = tuple(keys) if isinstance(statement, Insert | Update) else ()
    return _prepared(statement, connection.dialect, names).run(connection, keys)


def first(connection: Connection, statement: Statement, keys: Mapping[str, Any]) -> Any:
    """Its one row, or None."""
    rows = run(connection, statement, keys)
    return rows[0] if rows else None


def run_each(connection: Connection, statement: Statement, rows: Sequence[Mapping[str, Any]]) -> None:
    if len(rows) == 1:
        run(connection, statement, rows[0])
    elif rows:
        connection.execute(statement, rows)
