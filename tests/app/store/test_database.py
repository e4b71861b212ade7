import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import insert
from sqlalchemy.exc import IntegrityError

from skimcoat.app.services import heartbeat
from skimcoat.app.services.accounts import people
from skimcoat.app.services.accounts.people import add_user, find_user, get_user
from skimcoat.app.services.projects import members
from skimcoat.app.services.projects.project import find_project, load_project
from skimcoat.app.services.queue import answers, leases
from skimcoat.app.services.queue.answers import Answer
from skimcoat.app.settings import Settings
from skimcoat.app.store import tables
from skimcoat.app.store.migrate import open_database
from skimcoat.app.store.tables import metadata
from skimcoat.models.errors import InputError
from support.samples import quads
from support.server import skimcoat, wait_for
from support.statements import noting_statements


@pytest.fixture
def location(new_url, tmp_path):
    return Settings(data_dir=tmp_path, database_url=new_url()).database


def test_the_migrations_build_the_schema_that_the_code_uses(location):
    with closing(open_database(location)) as database, database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_row_cannot_name_a_parent_that_is_not_there(location):
    with (
        closing(open_database(location)) as database,
        pytest.raises(IntegrityError),
        database.write() as writing,
    ):
        writing.execute(insert(tables.members).values(project_id=1, user_id=1, role="lead"))


@pytest.mark.slow
def test_processes_that_start_together_make_the_schema_once(new_url, tmp_path):
    add = partial(skimcoat, "user", "add", "--data-dir", tmp_path, SKIMCOAT_DATABASE_URL=new_url())
    with ThreadPoolExecutor(2) as threads:
        for done in threads.map(add, "ab"):
            assert done.returncode == 0 and re.fullmatch(r"(This is the first person in .*\n)?", done.stderr)


def test_a_newer_database_is_refused(location):
    with closing(open_database(location)) as database, database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Skimcoat"):
        open_database(location)


def test_a_reader_keeps_one_view_while_others_write(location):
    with closing(open_database(location)) as database, database.read() as connection:
        assert find_user(connection, "late") is None
        add_user(database, "late", admin=False)
        assert find_user(connection, "late") is None
        assert people.named(database, "late")


def test_a_deposed_coordinator_cannot_write(location):
    with closing(open_database(location)) as database:
        lasting = [True]
        heartbeat.beat(first := heartbeat.begin_term(database, lambda: True))
        heartbeat.beat(second := heartbeat.begin_term(database, lasting.pop))
        lasting.append(False)
        for over in (first, second):
            with pytest.raises(heartbeat.Deposed):
                heartbeat.beat(over)


def test_a_crowd_at_a_locked_project_holds_up_no_other(postgresql_server):
    locked, free = (postgresql_server.project("attachment") for _ in range(2))
    for project in (locked, free):
        project.upload(quads(5), mode="pool")
    with ThreadPoolExecutor(16) as threads:
        with postgresql_server.database.write() as connection:
            load_project(connection, find_project(connection, locked.name).id)
            crowd = [threads.submit(locked.lease) for _ in range(16)]
            time.sleep(1)
            assert free.lease()
            assert not any(each.done() for each in crowd)
        assert all(each.result() for each in crowd)


def test_one_process_at_a_time_has_the_coordinator_lock(location):
    with closing(open_database(location)) as database, database.coordinator_lock() as second:
        with database.coordinator_lock() as first:
            assert (first(), second(), first()) == (True, False, True)
        wait_for(second)


def test_a_database_that_cannot_be_used_is_named_without_its_password(postgres):
    latin = postgres.new_database("TEMPLATE template0 LOCALE_PROVIDER libc ENCODING 'LATIN1'")
    for url, cause in {
        postgres.url("missing"): "does not exist",
        postgres.url("postgres").replace(postgres.password, postgres.password + "x"): "authentication failed",
        postgres.url("postgres").replace("skimcoat:", "skimcoat:a@"): "%40",
        postgres.url("postgres").replace("postgresql", "mysql"): "must read postgresql://",
        latin: "encoding LATIN1",
    }.items():
        with pytest.raises(InputError, match=cause) as refusal:
            open_database(Settings(database_url=url).database)
        assert postgres.password not in str(refusal.value)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (file := tmp_path / "notes.db").write_text("my notes " * 100)
    with pytest.raises(InputError, match="not a database"):
        open_database(file)
    assert file.read_text() == "my notes " * 100


def test_leasing_and_labelling_never_scan_or_sort_the_pool(sqlite_server):
    server = sqlite_server
    project = server.project("attachment", random_share=0.3)
    project.upload(quads(40) + quads(2, "noun", start=40))
    project.settled()
    database = open_database(server.database.location)
    with database.read() as connection:
        user = get_user(connection, "admin")
        member = members.authorise(connection, user, project.name, members.Role.LEAD)
    with noting_statements(database) as statements:
        for item in leases.lease_items(database, member, 100, 60).items:
            answers.annotate(database, member, item.id, Answer(label="noun"))
        leases.lease_items(database, member, 1, 60)

    with closing(sqlite3.connect(database.location)) as plain:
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
        assert "TEMP B-TREE" not in plan or "JOIN leases ON" in statement, (statement, plan)
