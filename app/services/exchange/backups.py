"""Backups of a whole service. A backup is a SQLite database, whichever engine it came from."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.exchange.kept_access import keeping_access
from skimcoat.app.store.copying import copy_tables, stored_tables
from skimcoat.app.store.database import Database, Location
from skimcoat.app.store.migrate import (
    check_whole,
    existing_schema,
    explained,
    open_database,
    schema_of,
    write_copy,
)
from skimcoat.app.store.sqlite import SQLite
from skimcoat.app.store.tables import annotations, heartbeats, llms, projects, users, webhooks
from skimcoat.models.errors import InputError


class Contents(NamedTuple):
    projects: int
    people: int
    annotations: int

    def __str__(self) -> str:
        return f"projects: {self.projects:,}, people: {self.people:,}, annotations: {self.annotations:,}"


def _contents(connection: Connection) -> Contents:
    counts = (select(func.count()).select_from(table) for table in (projects, users, annotations))
    return Contents(*(connection.execute(count).scalar_one() for count in counts))


def back_up(database: Database, file: Path, *, replace: bool = False) -> Contents:
    """The database at one moment, and at its own schema: a backup before an upgrade migrates nothing."""
    revision = existing_schema(database)
    if isinstance(database.location, Path) and file.resolve() in _with_log(database.location.resolve()):
        raise InputError(f"{file} is the database itself. Name another file for the backup.")
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise InputError(f"{file} cannot be the backup. Name a file in a folder that exists.")
    if not replace and file.exists() and file.stat().st_size:
        raise InputError(f"{file} exists. Name a new file, or give --replace.")
    with explained(f"{file} was not written"):
        write_copy(database, revision, file)
    with closing(SQLite(file)) as copy, copy.read() as connection:
        return _contents(connection)


def _with_log(file: Path) -> list[Path]:
    return [file, Path(f"{file}-wal"), Path(f"{file}-shm")]


def restore(
    location: Location, file: Path, scratch_in: Path, *, keep_in: Path | None, resume: bool = False
) -> Contents:
    """In one transaction. What the database holds is backed up to `keep_in`, or else must be nothing.

    Without `resume`, the backup's webhooks and LLMs get nothing, as its own service may still be running.
    """
    with (
        _scratch(scratch_in) as draft,
        closing(_opened_copy(file, draft)) as backup,
        closing(open_database(location, backup_dir=scratch_in)) as database,
        explained("Nothing was restored"),
        backup.read() as reading,
        database.write(alone=True) as writing,
    ):
        if any(held := _contents(writing)):
            if keep_in is None:
                raise Conflict(
                    f"{database} is in use ({held}), so nothing was restored. "
                    "--replace replaces all of that, after backing it up."
                )
            back_up(database, keep_in)
        with keeping_access(writing):
            copy_tables(stored_tables(reading), backup, reading, database, writing)
            writing.execute(update(webhooks).values(paused=not resume))
            writing.execute(update(llms).values(on=llms.c.on & resume))
        # This ends the coordinator's term, so that work on the replaced data is never published.
        writing.execute(delete(heartbeats))
        return _contents(writing)


def idle_connections(database: Database) -> dict[str, int]:
    """How many there are of each kind, by its title."""
    kinds = {"Paused webhooks": webhooks.c.paused, "LLMs that are off": ~llms.c.on}
    with database.read() as connection:
        return {
            title: connection.execute(select(func.count()).where(idle)).scalar_one()
            for title, idle in kinds.items()
        }


def _opened_copy(file: Path, draft: Path) -> Database:
    """Checked and migrated, while the backup itself stays as it is."""
    shutil.copyfile(file, draft)
    # The file of a service that was killed has its last labels in the log beside it.
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{file}-wal", f"{draft}-wal")
    with closing(SQLite(draft)) as copy:
        try:
            if schema_of(copy) is None:
                raise InputError(f"{file} is not a backup of Skimcoat: it has none of its tables.")
            with copy.read() as connection:
                check_whole(connection, f"{file} is damaged")
            return open_database(draft)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(file))) from None


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".skimcoat-", dir=folder) as scratch:
        yield Path(scratch) / "draft.db"
