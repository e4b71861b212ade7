"""Opening a database, at the schema that this release needs."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from skimcoat.app.store.database import Database, Location, cause_of
from skimcoat.app.store.sqlite import SQLite
from skimcoat.models.errors import InputError


def connect(location: Location) -> Database:
    """The database as it is, at whatever schema."""
    if isinstance(location, Path):
        return SQLite(location)
    from skimcoat.app.store.postgres import PostgreSQL

    return PostgreSQL(location)


def open_database(location: Location, revision: str | None = None) -> Database:
    """Creates or migrates it, to `revision` or to the newest."""
    database = connect(location)
    with explained(f"{database} cannot be opened"):
        if isinstance(location, Path):
            location.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite does not wait for another process that is turning a new file to WAL mode.
            with FileLock(location.with_suffix(".migration.lock")):
                location.touch(mode=0o600)
                _migrate(database, revision or revisions()[-1])
        else:
            _migrate(database, revision or revisions()[-1])
    return database


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns the database's errors into a message for the person at the command line."""
    try:
        yield
    except DBAPIError as error:
        raise InputError(f"{failure}: {cause_of(error)}.") from None
    except sqlite3.Error as error:
        raise InputError(f"{failure}: {error}.") from None


def schema_of(database: Database) -> str | None:
    """None where there are no tables of Skimcoat's yet. A later release's schema is refused."""
    if isinstance(database.location, Path) and not database.location.exists():
        return None
    with explained(f"{database} cannot be opened"), database.read() as connection:
        return _known_revision(database, connection)


def existing_schema(database: Database) -> str:
    """For commands that would do no good on a new database, where a wrong folder is the likely cause."""
    if revision := schema_of(database):
        return revision
    raise InputError(
        f"There is no database of Skimcoat's at {database}. "
        "Name the service's with --data-dir or SKIMCOAT_DATABASE_URL."
    )


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


@cache
def revisions() -> tuple[str, ...]:
    """Oldest first."""
    newest_first = ScriptDirectory.from_config(_config()).walk_revisions()
    return tuple(script.revision for script in newest_first)[::-1]


def _config(**attributes: Connection) -> Config:
    config = Config(attributes=dict(attributes))
    config.set_main_option("script_location", str(files("skimcoat") / "migrations").replace("%", "%%"))
    return config


def _known_revision(database: Database, connection: Connection) -> str | None:
    current = revision_of(connection)
    if current not in (None, *revisions()):
        raise InputError(
            f"{database} was written by a newer Skimcoat (schema {current}). Upgrade to open it."
        )
    return current


def _migrate(database: Database, revision: str) -> None:
    if schema_of(database) == revision:
        return
    with database.migrating() as connection:
        if current := _known_revision(database, connection):
            database.before_migration(current)
        command.upgrade(_config(connection=connection), revision)
