"""Which worker coordinates, and how the pages know that one does."""

import math
import time
from collections.abc import Callable

from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import heartbeats

INTERVAL_SECONDS = 5
_MISSED_BEATS = 4
_COORDINATOR = "coordinator"
_TERM = "term"


class Deposed(Exception):
    """The coordinator's term is over: it is stopping, another has taken over, or a backup was restored."""


def begin_term(database: Database, lasts: Callable[[], bool]) -> Database:
    """The database for a new coordinator. Whatever an earlier one still computes, it can no longer write.

    Nor can this one once `lasts` is false, so work that is dropped at the end is not recorded as failed.
    """
    began = time.time()
    with database.write(alone=True) as connection:
        connection.execute(delete(heartbeats).filter_by(name=_TERM))
        connection.execute(insert(heartbeats).values(name=_TERM, seen_at=began))

    def check(connection: Connection) -> None:
        if not lasts() or connection.scalar(select(heartbeats.c.seen_at).filter_by(name=_TERM)) != began:
            raise Deposed

    return database.fenced(check)


def beat(database: Database) -> None:
    with database.write() as connection:
        connection.execute(delete(heartbeats).filter_by(name=_COORDINATOR))
        connection.execute(insert(heartbeats).values(name=_COORDINATOR, seen_at=time.time()))


def age(connection: Connection) -> float:
    """Seconds since the last beat."""
    seen_at = connection.scalar(select(heartbeats.c.seen_at).filter_by(name=_COORDINATOR))
    return math.inf if seen_at is None else time.time() - float(seen_at)


def worker_is_running(connection: Connection) -> bool:
    return age(connection) < INTERVAL_SECONDS * _MISSED_BEATS
