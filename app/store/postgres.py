"""A database on a PostgreSQL server, which processes on many machines share."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from selectors import EVENT_READ, DefaultSelector
from threading import Semaphore
from typing import Any

from sqlalchemy import URL, BigInteger, Connection, Table, cast, event, func, select
from sqlalchemy.dialects.postgresql import REGCLASS
from sqlalchemy.exc import DisconnectionError

from skimcoat.app.store.database import BUSY_SECONDS, Database, Found
from skimcoat.models.errors import InputError

_CONNECTIONS = 12
_WRITERS = 6
"""Of one process's connections. The rest stay free for readers while writers wait for a lock."""

# Advisory locks belong to one database, so these need only differ from each other.
_WRITING, _COORDINATING = 0x536B696D01, 0x536B696D02
_ALONE = f"SELECT pg_advisory_xact_lock({_WRITING})"
# A process that hangs loses its locks, by this timeout and by that of the coordinator's connection.
_BESIDE_OTHERS = f"""
    SELECT pg_advisory_xact_lock_shared({_WRITING}),
           set_config('idle_in_transaction_session_timeout', '{BUSY_SECONDS}s', true)
"""
_HUNG_SECONDS = 60

# With these, each end notices within half a minute that the other's machine is gone, and its locks are freed.
_CLIENT = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "application_name": "skimcoat",
}
_SESSION = f"""
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET lock_timeout = '{BUSY_SECONDS}s'; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class PostgreSQL(Database):
    location: URL

    def __init__(self, url: URL) -> None:
        self.location = url
        try:
            super().__init__(
                url.set(drivername="postgresql+psycopg"),
                connect_args={name: value for name, value in _CLIENT.items() if name not in url.query},
                client_encoding="utf8",
                isolation_level="READ COMMITTED",
                pool_size=_CONNECTIONS,
                max_overflow=0,
            )
        except ImportError:
            raise InputError(
                "PostgreSQL needs the extra `postgres`. In the clone, run: pip install '.[postgres]'"
            ) from None
        event.listen(self.engine, "connect", self._configure)
        event.listen(self.engine, "checkout", _check_is_open)
        self._reading = self.engine.execution_options(
            isolation_level="REPEATABLE READ", postgresql_readonly=True
        )
        self._writers = Semaphore(_WRITERS)

    def __str__(self) -> str:
        return self.location.set(query={}).render_as_string(hide_password=True)

    def _configure(self, connection: Any, _record: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            raise InputError(f"{self} has the encoding {encoding}. Create a database with ENCODING 'UTF8'.")
        connection.execute(_SESSION)
        connection.commit()

    def read(self) -> AbstractContextManager[Connection]:
        # It ends with a commit, since psycopg drops its prepared statements at a rollback.
        return self._reading.begin()

    async def look_up(self, find: Callable[[Connection], Found]) -> Found:
        def read() -> Found:
            with self.engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                # Without a transaction, which would take two more round trips.
                driver.autocommit = True
                try:
                    return find(connection)
                finally:
                    if not driver.closed:
                        driver.autocommit = False

        return await asyncio.to_thread(read)

    @contextmanager
    def _begin(self, alone: bool) -> Iterator[Connection]:
        with self._writers, self.engine.begin() as connection:
            connection.exec_driver_sql(_ALONE if alone else _BESIDE_OTHERS)
            self._check_fences(connection)
            yield connection

    def migrating(self) -> AbstractContextManager[Connection]:
        return self._begin(alone=True)

    @contextmanager
    def coordinator_lock(self) -> Iterator[Callable[[], bool]]:
        """The lock ends with its connection, which is therefore nobody else's."""
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"SET idle_session_timeout = '{_HUNG_SECONDS}s'")
            held = False

            def take() -> bool:
                nonlocal held
                query = "SELECT true" if held else f"SELECT pg_try_advisory_lock({_COORDINATING})"
                held = bool(connection.exec_driver_sql(query).scalar_one())
                return held

            try:
                yield take
            finally:
                connection.invalidate()

    def last_id(self, connection: Connection, table: Table) -> int:
        return connection.scalar(select(func.pg_sequence_last_value(_sequence(table)))) or 0

    def set_last_id(self, connection: Connection, table: Table, last: int) -> None:
        connection.execute(select(func.setval(_sequence(table), cast(last, BigInteger))))


def _check_is_open(connection: Any, *_: object) -> None:
    """The server sends an idle connection nothing but its end. Asking it would take a round trip."""
    with DefaultSelector() as selector:
        selector.register(connection.fileno(), EVENT_READ)
        if selector.select(0):
            raise DisconnectionError


def _sequence(table: Table) -> Any:
    return cast(func.pg_get_serial_sequence(table.name, "id"), REGCLASS)
