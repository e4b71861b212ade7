"""SQLite has one writer for all projects, so a long write commits now and then and lets the others in."""

import time
from collections.abc import Callable
from threading import Lock

from sqlalchemy import Connection

LONGEST_TURN_SECONDS = 0.15
_PAUSE_SECONDS = 0.11
"""A writer in another process asks for the lock every tenth of a second."""


class Turn:
    """A transaction's time as the one writer. `resume` repeats the checks that it began with."""

    def __init__(self, connection: Connection, lock: Lock, resume: Callable[[Connection], None]) -> None:
        self._connection, self._lock, self._resume = connection, lock, resume
        self._begin()

    def _begin(self) -> None:
        self._connection.exec_driver_sql("BEGIN IMMEDIATE")
        self._resume(self._connection)
        self._began, self._changes = time.monotonic(), self._connection.connection.total_changes

    @property
    def is_over(self) -> bool:
        return time.monotonic() - self._began >= LONGEST_TURN_SECONDS

    @property
    def has_written(self) -> bool:
        return bool(self._connection.connection.total_changes != self._changes)

    def pause(self) -> None:
        """Commits, and later begins another transaction. No savepoint or unread result may be open."""
        # A large commit goes on to copy the log into the database, which no writer has to wait for.
        self._lock.release()
        try:
            self._connection.exec_driver_sql("COMMIT")
            time.sleep(_PAUSE_SECONDS)
        finally:
            # After a commit that failed, the next holder of the lock would wait for this transaction.
            self._connection.connection.rollback()
            self._lock.acquire()
        self._begin()


def turn_of(connection: Connection) -> Turn | None:
    """None for a reader, and on PostgreSQL, where a write holds up no other project's."""
    turn: Turn | None = connection.get_execution_options().get("turn")
    return turn


def look_later(connection: Connection) -> bool:
    """Lets a moment pass, and then sees what others have committed. False if the transaction cannot."""
    if connection.dialect.name != "sqlite" or connection.in_nested_transaction():
        return False
    if (turn := turn_of(connection)) is None:
        connection.exec_driver_sql("ROLLBACK")
        time.sleep(_PAUSE_SECONDS)
        connection.exec_driver_sql("BEGIN")
    elif turn.has_written:
        return False
    else:
        turn.pause()
    return True
