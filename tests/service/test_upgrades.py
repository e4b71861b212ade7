"""What an earlier release stored opens whole."""

from contextlib import closing

import pytest

from skimcoat.app.settings import Settings
from skimcoat.app.store.migrate import connect, open_database, revisions, schema_of
from support.server import Project, Server, checked
from support.stored import all_rows, fill, released_answers


@pytest.mark.parametrize("revision", revisions()[:-1])
def test_every_row_of_an_earlier_schema_is_there_after_migration(engine, new_url, tmp_path, revision):
    location = Settings(data_dir=tmp_path, database_url=new_url()).database
    rows = fill(location, revision, tmp_path)
    with closing(open_database(location)) as database:
        assert schema_of(database) == revisions()[-1]
        assert all_rows(database, like=rows) == rows
    if engine == "sqlite":
        with closing(connect(tmp_path / f"skimcoat.schema-{revision}.db")) as backup:
            assert (schema_of(backup), all_rows(backup)) == (revision, rows)


def test_the_released_database_has_rows_in_every_table(tmp_path):
    rows = fill(tmp_path / "first.db", revisions()[0], tmp_path)
    assert [table for table, columns in rows.items() if not any(columns.values())] == []


def test_the_first_releases_projects_export_and_predict_as_they_did_and_go_on(new_url, tmp_path):
    url = new_url()
    fill(Settings(data_dir=tmp_path, database_url=url).database, revisions()[0], tmp_path)
    server = Server(tmp_path, database_url=url, processes=1)
    with server.database.write() as connection:
        # Its study would run for minutes.
        connection.exec_driver_sql("DELETE FROM studies WHERE state = 'running'")
        connection.exec_driver_sql(
            "UPDATE users SET name = 'first', folded_name = 'first' WHERE name = 'admin'"
        )
    with server:
        for name, then in released_answers().items():
            project = Project(server, name, server.admin)
            now = project.export(view="annotators")
            assert [(each["id"], each["tokens"], each["label"]) for each in now] == [
                (each["id"], each["tokens"], each["label"]) for each in then["export"]
            ]
            predicted = checked(project.call("POST", "/predict", json=then["asked"]))
            assert [each["label"] for each in predicted] == [each["label"] for each in then["predicted"]], (
                name
            )
        ada = server.client()
        assert ada.post("/sign-in", data={"name": "Ada Ö", "password": "correct horse"}).status_code == 303
