"""How the pages know that a worker is running."""

import time

from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import heartbeats

INTERVAL_SECONDS = 5
_MISSED_BEATS = 4
_COORDINATOR = "coordinator"


def beat(database: Database) -> None:
    with database.write() as connection:
        connection.execute(delete(heartbeats).filter_by(name=_COORDINATOR))
        connection.execute(insert(heartbeats).values(name=_COORDINATOR, seen_at=time.time()))


def worker_is_running(connection: Connection) -> bool:
    seen_at = connection.scalar(select(heartbeats.c.seen_at).filter_by(name=_COORDINATOR))
    return seen_at is not None and time.time() - seen_at < INTERVAL_SECONDS * _MISSED_BEATS
