"""Connections and transactions, whichever the engine."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from itertools import repeat
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    URL,
    BinaryExpression,
    Column,
    ColumnDefault,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    create_engine,
    exists,
    func,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.visitors import replacement_traverse

AnySelect: TypeAlias = Select[*tuple[Any, ...]]
Location: TypeAlias = Path | URL
"""A SQLite file, or a PostgreSQL database."""
Found = TypeVar("Found")

Key = TypeVar("Key", int, str)
_KEYS_AT_ONCE = 5000
_BULK_CACHE_KB = 32_000
BUSY_SECONDS = 120
"""The longest wait for another writer."""


class Database(ABC):
    """Its `str` names it for messages, without a password."""

    location: Location

    def __init__(self, url: URL, **options: Any) -> None:
        encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        self.engine = create_engine(url, json_serializer=encode, hide_parameters=True, **options)
        self._queues: dict[int, Lock] = defaultdict(Lock)
        self._fences: tuple[Callable[[Connection], None], ...] = ()

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which blocks no writer."""

    @abstractmethod
    async def look_up(self, find: Callable[[Connection], Found]) -> Found:
        """Reads a few rows by their keys, from the event loop. They need not be of one moment."""

    @contextmanager
    def write(self, *, alone: bool = False, project: int | None = None) -> Iterator[Connection]:
        """All or nothing, and on disk once the block ends.

        On PostgreSQL writers run side by side, and each must lock what it relies on. One that is `alone`
        waits for the others to end, and holds up later ones. Annotators' writes name their `project`, and
        queue for it without a connection, so that a crowd at a locked project holds up no other.
        """
        with self._queues[project] if project else nullcontext(), self._begin(alone) as connection:
            yield connection

    def _check_fences(self, connection: Connection) -> None:
        for check in self._fences:
            check(connection)

    def fenced(self, check: Callable[[Connection], None]) -> Self:
        """The same database, for a writer whose every transaction begins with `check` too."""
        fenced = copy(self)
        fenced._fences = (*self._fences, check)
        return fenced

    def wipe_free_space(self) -> bool:
        """Removes what deleted rows have left in the files, if the engine lets us. False for "try later"."""
        return True

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def _begin(self, alone: bool) -> AbstractContextManager[Connection]:
        """A writing transaction that has passed the fences."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction that may change the schema."""

    @abstractmethod
    def coordinator_lock(self) -> AbstractContextManager[Callable[[], bool]]:
        """Yields a function that takes or confirms the lock, and is false while another process has it."""

    @abstractmethod
    def last_id(self, connection: Connection, table: Table) -> int:
        """The highest id that the table ever gave out."""

    @abstractmethod
    def set_last_id(self, connection: Connection, table: Table, last: int) -> None: ...


def cause_of(error: DBAPIError) -> str:
    """PostgreSQL's further lines can quote a row."""
    return str(error.orig).partition("\n")[0].rstrip(". ")


def is_disk_full(error: DBAPIError) -> bool:
    codes = (getattr(error.orig, name, None) for name in ("sqlite_errorname", "sqlstate"))
    return any(code in ("SQLITE_FULL", "53100") for code in codes)


def is_reading(connection: Connection) -> bool:
    """Whether the engine would refuse a row lock here."""
    return bool(connection.get_execution_options().get("postgresql_readonly"))


def not_among(value: ColumnElement[Any], values: AnySelect) -> ColumnElement[bool]:
    """`NOT IN`, which on PostgreSQL takes quadratic time once the values outgrow its working memory."""
    listed = values.subquery()
    return ~exists().where(listed.c[0] == value).correlate_except(listed)


def in_parts(keys: Iterable[Key]) -> Iterator[list[Key]]:
    """In order, and few enough at a time for one statement."""
    ordered = sorted(set(keys))
    return (ordered[start : start + _KEYS_AT_ONCE] for start in range(0, len(ordered), _KEYS_AT_ONCE))


def rows_among(
    connection: Connection, query: AnySelect, column: ColumnElement[Any], keys: Iterable[Key]
) -> Iterator[Sequence[Any]]:
    """The query's rows whose `column` has one of any number of keys."""
    is_by_id = isinstance(column, Column) and column.name == "id"
    if is_by_id and query.whereclause is not None and connection.dialect.name == "sqlite":
        query = _by_id_alone(query, column.table)
    for part in in_parts(keys):
        yield from connection.execute(query.where(column.in_(part))).all()


def _by_id_alone(query: AnySelect, table: Table) -> AnySelect:
    """SQLite guesses that a project has ten rows, and would read them all rather than look up a few ids."""

    def unindexed(element: Any, **_: Any) -> Any:
        if isinstance(element, BinaryExpression) and element.left is table.c.get("project_id"):
            return element.operator(element.left + 0, element.right)
        return None

    return cast(AnySelect, replacement_traverse(query, {}, unindexed))


def read_columns(connection: Connection, query: AnySelect) -> list[Sequence[Any]]:
    """Each column's numbers, texts or JSON. Without rows, there are no columns.

    An object for each row, and a call to parse each value, would cost more than the database's work.
    """
    is_json = [isinstance(column.type, JSON) for column in query.selected_columns]
    as_text = (
        func.coalesce(column.cast(Text), "null") if own else column
        for column, own in zip(query.selected_columns, is_json, strict=True)
    )
    with connection.execute(query.with_only_columns(*as_text)) as result:
        columns = zip(*result.cursor.fetchall(), strict=True)
    return [
        json.loads(f"[{','.join(values)}]") if own else values
        for values, own in zip(columns, is_json, strict=False)
    ]


def read_numbers(connection: Connection, query: AnySelect) -> list[NDArray[np.int64]]:
    """Each column of whole numbers, none of them null, in the order of the first.

    They come as one text each, which takes a fraction of the time of a row for each.
    """
    texts = (func.aggregate_strings(column.cast(Text), " ") for column in query.selected_columns)
    row = connection.execute(query.with_only_columns(*texts, maintain_column_froms=True)).one()
    columns = [np.fromstring(text or "", np.int64, sep=" ") for text in row]
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def binary_rows(
    connection: Connection, query: AnySelect, *, streamed: bool = False
) -> Iterator[Sequence[Any]]:
    """For numbers and large byte strings, which PostgreSQL would otherwise send as text of twice the size.

    `streamed` rows come while it reads the next. The caller must take them all before another statement.
    """
    if connection.dialect.name == "sqlite":
        yield from connection.execute(query)
        return
    compiled = query.compile(dialect=connection.dialect, compile_kwargs={"render_postcompile": True})
    with _driver_cursor(connection, str(compiled)) as cursor:
        yield from (cursor.stream if streamed else cursor.execute)(
            str(compiled), compiled.params, binary=True
        )


def refresh_statistics(connection: Connection, *tables: Table) -> None:
    """After many new rows. Until autovacuum came by, PostgreSQL would plan as if for small tables."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(table.name for table in tables)}")


def insert_columns(connection: Connection, table: Table, columns: Mapping[str, Iterable[Any]]) -> None:
    """Many rows, column by column. SQLAlchemy's work on each row would cost more than the database's."""
    # The drivers take longer over a NULL than over any value.
    filled = {name: values for name, values in columns.items() if not _is_left_null(table.c[name], values)}
    for column in table.c:
        if column.name not in columns and isinstance(column.default, ColumnDefault):
            filled[column.name] = repeat(column.default.arg)
        if column.name in filled and isinstance(column.type, JSON):
            filled[column.name] = (
                None if value is None else to_json(value).decode() for value in filled[column.name]
            )
    insert_rows(connection, table, list(filled), list(zip(*filled.values(), strict=False)))


def _is_left_null(column: Column[Any], values: Iterable[Any]) -> bool:
    is_all_null = isinstance(values, Sequence) and values.count(None) == len(values) > 0
    return is_all_null and column.server_default is None


def insert_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Values go to the driver as they are, so JSON must be text already."""
    target = f"{table.name} ({', '.join(map(connection.dialect.identifier_preparer.quote, columns))})"
    if connection.dialect.name == "sqlite":
        # Changed pages fill the usual cache, and every row would then read its index pages from the file.
        usual = connection.exec_driver_sql("PRAGMA cache_size").scalar()
        connection.exec_driver_sql(f"PRAGMA cache_size=-{_BULK_CACHE_KB}")
        try:
            connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)
        finally:
            connection.exec_driver_sql(f"PRAGMA cache_size={usual}")
        return
    with (
        _driver_cursor(connection, f"COPY {target}") as cursor,
        cursor.copy(f"COPY {target} FROM STDIN") as stream,
    ):
        for row in rows:
            stream.write_row(row)


@contextmanager
def _driver_cursor(connection: Connection, statement: str) -> Iterator[Any]:
    try:
        with cast(Any, connection.connection.cursor()) as cursor:
            yield cursor
    except connection.dialect.loaded_dbapi.Error as error:
        raise driver_error(connection, statement, error) from None


def driver_error(connection: Connection, statement: str, error: Any) -> Exception:
    """The driver's failure as SQLAlchemy's. A connection that is lost does not go back to the pool."""
    dialect = connection.dialect
    if dialect.is_disconnect(error, connection.connection, None):
        connection.invalidate(error)
    failure: Exception = DBAPIError.instance(
        statement, None, error, dialect.loaded_dbapi.Error, dialect=dialect
    )
    return failure
