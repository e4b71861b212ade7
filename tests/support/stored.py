"""A filled database at any schema, and all that a database holds.

database-0001.zip was written by the first release, from the demo's model-labelled sample. Beside the
database it has what that release exported and predicted.
"""

import json
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

from sqlalchemy import select

from skimcoat.app.store.copying import copy_tables, stored_tables
from skimcoat.app.store.migrate import open_database

RELEASED = Path(__file__).parent / "database-0001.zip"


def released_answers():
    with ZipFile(RELEASED) as archive:
        return json.loads(archive.read("expected.json"))


def fill(location, revision, scratch):
    """Makes the database at that schema, and returns its rows."""
    with ZipFile(RELEASED) as archive:
        file = Path(archive.extract("skimcoat.db", mkdtemp(dir=scratch)))
    with closing(open_database(file, revision)) as source:
        if isinstance(location, Path):
            source.copy_to(location)
        else:
            with (
                closing(open_database(location, revision)) as target,
                source.read() as reading,
                target.write() as writing,
            ):
                copy_tables(stored_tables(reading), source, reading, target, writing)
        return all_rows(source)


def all_rows(database, like=None):
    """Each table's columns, each with its values. With `like`, only the columns that it has."""
    with database.read() as connection:
        found = {}
        for table in stored_tables(connection):
            rows = sorted(
                connection.execute(select(table)).mappings(),
                key=lambda row, table=table: [row[column.name] for column in table.primary_key],
            )
            found[table.name] = {name: [row[name] for row in rows] for name in table.c.keys()}  # noqa: SIM118
    if like is None:
        return found
    return {table: {name: found[table][name] for name in columns} for table, columns in like.items()}
