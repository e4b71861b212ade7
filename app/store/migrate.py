"""Opening a database, at the schema that this release needs."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from skimcoat.app.store.database import Database
from skimcoat.models.errors import InputError


def open_database(file: Path) -> Database:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    database = Database(file)
    try:
        with FileLock(file.with_suffix(".migration.lock")), database.engine.connect() as connection:
            _migrate(connection, file)
    except DatabaseError as error:
        raise InputError(f"{file} cannot be opened: {error.orig}.") from None
    return database


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("skimcoat") / "migrations").replace("%", "%%"))
    return config


def _migrate(connection: Connection, file: Path) -> None:
    config = alembic_config(connection)
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current == scripts.get_current_head():
        return
    if current is not None:
        if current not in {script.revision for script in scripts.walk_revisions()}:
            raise InputError(
                f"{file} was written by a newer Skimcoat (schema {current}). Upgrade to open it."
            )
        with (
            closing(sqlite3.connect(file)) as source,
            closing(sqlite3.connect(file.with_suffix(f".schema-{current}.db"))) as backup,
        ):
            source.backup(backup)
    # With foreign keys on, rebuilding a parent table would delete its children.
    connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    command.upgrade(config, "head")
    if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise InputError(f"Migrating {file} would break the table {broken[0]}, so nothing was changed.")
    connection.commit()
    connection.exec_driver_sql("PRAGMA foreign_keys=ON")
