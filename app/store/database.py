"""Connections and transactions."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from threading import Lock
from typing import Any, TypeAlias

from pydantic_core import to_json
from sqlalchemy import JSON, URL, ColumnDefault, Connection, Row, Select, Table, create_engine, event

AnyRow: TypeAlias = Row[*tuple[Any, ...]]
AnySelect: TypeAlias = Select[*tuple[Any, ...]]

_BUSY_SECONDS = 120
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "journal_size_limit=67108864",
    # A transaction keeps up to 64 MB of changed pages, rather than write each index page many times.
    "cache_spill=16000",
)


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            json_serializer=json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
            pool_size=8,
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        # SQLite's own wait is a sleeping poll, in which a thread can lose its turn again and again.
        self._writer = Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which blocks no writer."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk once the block ends."""
        with self._writer, self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def insert_columns(connection: Connection, table: Table, columns: Mapping[str, Iterable[Any]]) -> None:
    """Many rows, column by column. SQLAlchemy's work on each row would cost more than the database's."""
    filled = dict(columns)
    for column in table.c:
        if column.name not in columns and isinstance(column.default, ColumnDefault):
            filled[column.name] = repeat(column.default.arg)
        if column.name in filled and isinstance(column.type, JSON):
            filled[column.name] = (
                None if value is None else to_json(value).decode() for value in filled[column.name]
            )
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, filled))
    places = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(filled))
    rows = list(zip(*filled.values(), strict=False))
    connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({places})", rows)
