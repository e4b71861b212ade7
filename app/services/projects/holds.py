"""Long writes to one project. Between their transactions the project is held, so nobody sees half of one.

A hold says what is to be done if its holder dies: see `exchange.resuming`.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services.projects.project import Held, Project, StillHeld, load_project
from skimcoat.app.store.database import Database
from skimcoat.app.store.pauses import LONGEST_TURN_SECONDS, turn_of
from skimcoat.app.store.tables import changes, holds, projects
from skimcoat.models.structures import Json

_SILENT_SECONDS = 20
"""After so long without a transaction, a holder is taken to be gone."""
_SMALLEST_PART, _LARGEST_PART = 100, 5000


class Hold(NamedTuple):
    kind: Held
    details: dict[str, Json]


PREPARING = Hold(Held.PREPARING, {})
"""For a write that has only read so far."""


class LongWrite:
    def __init__(self, connection: Connection) -> None:
        self.connection, self.project_id, self.token = connection, 0, secrets.token_hex(8)
        self.turn = turn_of(connection)
        self.stored: Hold | None = None

    def lock(self, project_id: int) -> Project:
        """Waits for any other holder, and makes the project this write's."""
        project = load_project(self.connection, project_id)
        self.works_on(project_id)
        return project

    def works_on(self, project_id: int) -> None:
        """From here on, `load_project` lets this connection through the project's hold."""
        self.project_id = project_id
        self.connection.execution_options(holder_of=project_id)

    def parts(self, ids: Iterable[int], hold: Hold) -> Iterator[list[int]]:
        """The ids in order, with `give_way` before each part but the first. On PostgreSQL, all at once."""
        ordered = sorted(ids)
        start, size = 0, _SMALLEST_PART if self.turn else len(ordered)
        while start < len(ordered):
            if start:
                self.give_way(hold)
            began = time.monotonic()
            yield ordered[start : start + size]
            start, size = start + size, next_size(size, time.monotonic() - began)

    def give_way(self, hold: Hold) -> None:
        """If the transaction has lasted long, commits it and lets other projects write."""
        if not (self.turn and self.turn.is_over):
            return
        ours = holds.c.project_id == self.project_id
        if hold is self.stored:
            self.connection.execute(update(holds).where(ours).values(renewed_at=time.time()))
        else:
            self.take(hold)
        self.turn.pause()
        if self.connection.scalar(select(holds.c.token).where(ours)) != self.token:
            raise StillHeld("This write was silent for so long that the worker took it over.")

    def take(self, hold: Hold) -> None:
        row = {"project_id": self.project_id, "token": self.token, "details": hold.details}
        self.connection.execute(delete(holds).filter_by(project_id=self.project_id))
        self.connection.execute(insert(holds), row | {"renewed_at": time.time()})
        self.connection.execute(update(projects).filter_by(id=self.project_id).values(held=hold.kind))
        self.stored = hold


def next_size(size: int, seconds: float) -> int:
    """Of the next part, so that it takes about half a turn."""
    growth = min(LONGEST_TURN_SECONDS / 2 / max(seconds, 1e-6), 2)
    return min(max(int(size * growth), _SMALLEST_PART), _LARGEST_PART)


@contextmanager
def long_write(database: Database) -> Iterator[LongWrite]:
    """One transaction if it is short. If it fails after a pause, what it committed is left to the worker.

    Only a change that was still being prepared is dropped at once, since a refusal is no failure.
    """
    write = None
    try:
        with database.write() as connection:
            yield (write := LongWrite(connection))
            if write.stored:
                _release(connection, write.project_id)
    except BaseException:
        if write and write.stored:
            with database.write() as connection:
                _abandon(connection, write)
        raise


def _abandon(connection: Connection, write: LongWrite) -> None:
    ours = update(holds).filter_by(project_id=write.project_id, token=write.token).values(renewed_at=0)
    if connection.execute(ours).rowcount:
        hold = abandoned_hold(connection, write.project_id)
        if hold and hold.kind == Held.PREPARING:
            drop_preparations(connection, write.project_id, hold)


def drop_preparations(connection: Connection, project_id: int, hold: Hold) -> None:
    if staged := hold.details.get("staged_change"):
        connection.execute(delete(changes).filter_by(id=staged, live=False))
    _release(connection, project_id)


def _release(connection: Connection, project_id: int) -> None:
    connection.execute(delete(holds).filter_by(project_id=project_id))
    connection.execute(update(projects).filter_by(id=project_id).values(held=""))


def projects_abandoned(connection: Connection) -> list[int]:
    silent = holds.c.renewed_at < time.time() - _SILENT_SECONDS
    return list(connection.scalars(select(holds.c.project_id).where(silent)))


def abandoned_hold(connection: Connection, project_id: int) -> Hold | None:
    query = select(projects.c.held, holds.c.details).join_from(holds, projects).filter_by(id=project_id)
    if project_id not in projects_abandoned(connection):
        return None
    kind, details = connection.execute(query.with_for_update()).one()
    return Hold(Held(kind), details)
