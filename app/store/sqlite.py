"""A database in one file, for one machine."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Table, column, delete, event, insert, select, table

from skimcoat.app.store.database import BUSY_SECONDS, Database, Found
from skimcoat.app.store.pauses import Turn
from skimcoat.models.errors import InputError

_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    # On macOS, a plain fsync leaves the data in the drive's cache.
    "fullfsync=ON",
    "foreign_keys=ON",
    "journal_size_limit=67108864",
    # A transaction keeps up to 64 MB of changed pages, rather than write each index page many times.
    "cache_spill=16000",
)
_OLDEST = (3, 35)
"""For RETURNING and DROP COLUMN."""
_WAIT_FOR_READERS_MS = 1000
_SEQUENCES = table("sqlite_sequence", column("name"), column("seq"))


class SQLite(Database):
    location: Path

    def __init__(self, file: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise InputError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Skimcoat needs 3.35 or later. "
                "Install a newer Python, or use PostgreSQL."
            )
        self.location = file
        super().__init__(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            pool_size=8,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        # SQLite's own wait is a sleeping poll, in which a thread can lose its turn again and again.
        self._writer = Lock()

    def __str__(self) -> str:
        return str(self.location.absolute())

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            # Straight to the driver: it cannot fail, and every request pays for it.
            connection.connection.execute("BEGIN")
            yield connection

    async def look_up(self, find: Callable[[Connection], Found]) -> Found:
        # A reader waits for no writer, and passing it to a thread would cost more than it does.
        with self.read() as connection:
            return find(connection)

    @contextmanager
    def _begin(self, alone: bool) -> Iterator[Connection]:
        with self._writer, self.engine.begin() as connection:
            yield connection.execution_options(turn=Turn(connection, self._writer, self._check_fences))

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.detach()
            # With foreign keys on, rebuilding a parent table would delete its children.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise InputError(
                    f"Migrating {self} would break the table {broken[0]}, so nothing was changed."
                )

    def wipe_free_space(self) -> bool:
        """The log keeps old pages for as long as a reader needs them, and writers wait while this does."""
        with (
            self._writer,
            closing(sqlite3.connect(self.location, BUSY_SECONDS, isolation_level=None)) as file,
        ):
            if not _emptied_log(file):
                return False
            file.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
            file.execute("VACUUM")
            return _emptied_log(file)

    def copy_to(self, file: Path, *, emptied: Collection[str] = ()) -> None:
        """`emptied` names tables to be left without rows, where the schema has them."""
        file.touch(mode=0o600)
        with closing(sqlite3.connect(self.location)) as source, closing(sqlite3.connect(file)) as target:
            source.backup(target)
            tables = [name for (name,) in target.execute("SELECT name FROM sqlite_master") if name in emptied]
            if sum(target.execute(f"DELETE FROM {name}").rowcount for name in tables):
                target.commit()
                target.execute("VACUUM")

    @contextmanager
    def coordinator_lock(self) -> Iterator[Callable[[], bool]]:
        lock = FileLock(self.location.with_name("worker.lock"))

        def take() -> bool:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            return True

        try:
            yield take
        finally:
            lock.release(force=True)

    def last_id(self, connection: Connection, table: Table) -> int:
        return connection.scalar(select(_SEQUENCES.c.seq).filter_by(name=table.name)) or 0

    def set_last_id(self, connection: Connection, table: Table, last: int) -> None:
        connection.execute(delete(_SEQUENCES).filter_by(name=table.name))
        connection.execute(insert(_SEQUENCES).values(name=table.name, seq=last))


def _emptied_log(file: sqlite3.Connection) -> bool:
    file.execute(f"PRAGMA busy_timeout={_WAIT_FOR_READERS_MS}")
    busy, _, _ = file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
