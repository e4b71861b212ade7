import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event

from skimcoat.app.services import accounts, labelling, leases, members
from skimcoat.app.services.labelling import Answer
from skimcoat.app.store.migrate import open_database
from skimcoat.app.store.tables import metadata
from skimcoat.models.errors import InputError
from support.samples import quads


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    with open_database(tmp_path / "new.db").read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


def test_a_newer_database_is_refused(tmp_path):
    with open_database(tmp_path / "new.db").write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Skimcoat"):
        open_database(tmp_path / "new.db")


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (file := tmp_path / "notes.db").write_text("my notes " * 100)
    with pytest.raises(InputError, match="not a database"):
        open_database(file)
    assert file.read_text() == "my notes " * 100


def test_leasing_and_labelling_never_scan_or_sort_the_pool(server):
    project = server.project("attachment", random_share=0.3)
    project.upload(quads(40) + quads(2, "noun", start=40))
    project.settled()
    database = open_database(server.database.file)
    with database.read() as connection:
        user = accounts.get_user(connection, "admin")
        member = members.authorise(connection, user, project.name, members.Role.LEAD)
    statements = {}

    @event.listens_for(database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, context, many):
        if not many:
            statements[statement] = parameters

    for item in leases.lease_items(database, member, 100, 60).items:
        labelling.annotate(database, member, item.id, Answer(label="noun"))
    leases.lease_items(database, member, 1, 60)

    with closing(sqlite3.connect(database.file)) as plain:
        plans = {
            statement: " ".join(
                row[3] for row in plain.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            )
            for statement, parameters in statements.items()
        }
    over_items = {statement: plan for statement, plan in plans.items() if " items " in plan}
    assert len(over_items) > 6
    for statement, plan in over_items.items():
        assert "SCAN items" not in plan, statement
        assert "(project_id=?)" not in plan or "ix_items_vacant" in plan, (statement, plan)
        assert "TEMP B-TREE" not in plan or "FROM leases JOIN" in statement, (statement, plan)
