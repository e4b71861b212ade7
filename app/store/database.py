"""Connections and transactions."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, TypeAlias

from sqlalchemy import URL, Connection, Row, Select, create_engine, event

AnyRow: TypeAlias = Row[*tuple[Any, ...]]
AnySelect: TypeAlias = Select[*tuple[Any, ...]]

_BUSY_SECONDS = 120


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            json_serializer=json.JSONEncoder(
                ensure_ascii=False, check_circular=False, separators=(",", ":")
            ).encode,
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
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "journal_size_limit=67108864"):
        connection.execute(f"PRAGMA {pragma}")
