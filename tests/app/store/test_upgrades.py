"""What an earlier release stored opens whole."""

from collections import Counter
from contextlib import closing
from itertools import zip_longest

import pytest
from sqlalchemy import MetaData, Table, insert, select
from typer.testing import CliRunner

from skimcoat.app.cli.main import cli
from skimcoat.app.services.projects.project import load_project
from skimcoat.app.settings import Settings
from skimcoat.app.store.migrate import connect, open_database, revisions, schema_of
from support.inline import InlineService
from support.server import Project, checked, jsonl
from support.stored import RELEASE_0003, all_rows, assert_all_kept, fill, released_answers, released_file
from support.zips import lines, unzipped

pytestmark = pytest.mark.slow

RELEASED_SCHEMAS = ("0001", "0003")
PROJECTS, MODELS = (released_answers(RELEASE_0003)[part] for part in ("projects", "models"))
SETTINGS = ("task", "partial", "labels", "guidelines", "model", "selector", "overlap", "evaluation_share")
PEOPLE = ["lead-1", "reviewer-1", "annotator-1", "annotator-2", "annotator-3"]
TOTALS = ("items", "labelled", "disputed", "aside")


@pytest.mark.parametrize("revision", RELEASED_SCHEMAS)
def test_every_row_of_an_earlier_schema_is_there_after_migration_and_in_a_backup(new_url, tmp_path, revision):
    location = Settings(data_dir=tmp_path, database_url=new_url()).database
    rows = fill(location, revision, tmp_path)
    with closing(open_database(location, backup_dir=tmp_path)) as database:
        assert schema_of(database) == revisions()[-1]
        assert_all_kept(database, rows)
    with closing(connect(tmp_path / f"skimcoat.schema-{revision}.db")) as backup:
        assert (schema_of(backup), all_rows(backup)) == (revision, rows)


def test_a_failed_import_keeps_its_message(new_url, tmp_path):
    url, message = new_url(), "a.txt, line 3: Give “format=lines”."
    location = Settings(data_dir=tmp_path, database_url=url).database
    fill(location, "0003", tmp_path, RELEASE_0003)
    with closing(open_database(location, "0003")) as database, database.write() as connection:
        imports = Table("imports", MetaData(), autoload_with=connection)
        done = connection.execute(select(imports).order_by(imports.c.id.desc())).mappings().first()
        failed = {"id": done["id"] + 1, "status": "failed", "error": message}
        connection.execute(insert(imports), dict(done) | failed)
    with InlineService(tmp_path, database_url=url) as server:
        with server.database.read() as connection:
            project = Project(server, load_project(connection, done["project_id"]).name, server.admin)
        assert project.get(f"/imports/{failed['id']}")["error"] == message
        assert project.get(f"/imports/{done['id']}")["error"] is None


def test_the_released_database_has_rows_in_every_table(tmp_path):
    rows = fill(tmp_path / "first.db", revisions()[0], tmp_path)
    assert [table for table, columns in rows.items() if not any(columns.values())] == []


def test_the_first_releases_projects_export_and_predict_as_they_did_and_go_on(new_url, tmp_path):
    url = new_url()
    fill(Settings(data_dir=tmp_path, database_url=url).database, revisions()[0], tmp_path)
    server = InlineService(tmp_path, database_url=url)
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


def only(records, *keys):
    return [{key: record[key] for key in keys} for record in records]


def without(records, *keys):
    return [{key: value for key, value in record.items() if key not in keys} for record in records]


def assert_same_predictions(now, then):
    assert without(now, "confidence") == without(then, "confidence")
    assert [each["confidence"] for each in now] == pytest.approx(
        [each["confidence"] for each in then], abs=2e-4
    )


def still_to_review(then):
    """That release left a skip open after the same person had labelled the item."""
    answered = {(record["id"], record["annotator"], "skip") for record in then["annotators"]}
    return [
        case
        for case in then["review"]["items"]
        if case["causes"] != ["skip"]
        or any((case["id"], each["annotator"], each["kind"]) not in answered for each in case["remarks"])
    ]


def assert_as_released(project, then, *, moved=False):
    """A project that was `moved` in an archive has new ids."""
    new = ("id", "project_key") if moved else ()
    assert only([project.get()], *SETTINGS, *TOTALS) == only([then["summary"]], *SETTINGS, *TOTALS)
    assert without(project.export(), *new) == without(then["export"], *new)
    assert without(project.export(view="annotators"), *new) == without(then["annotators"], *new)
    customary = project.call("GET", "/export", params={"format": then["format"], "role": "both"}).text
    # That release left evaluation items unmarked in CoNLL-U.
    assert customary.replace("# role = evaluation\n", "") == then["customary"]
    assert lines(unzipped(project.call("GET", "/release"))["items.jsonl"]) == then["release"]
    assert_same_predictions(checked(project.call("POST", "/predict", json=then["asked"])), then["predicted"])

    case = ("tokens", "causes", "differences")
    assert only(project.get("/review?count=100")["items"], *case) == only(still_to_review(then), *case)
    assert only(project.get("/curve")["points"], "items", "score") == only(then["curve"], "items", "score")
    assert only(project.get("/members"), "name", "role") == only(then["members"], "name", "role")
    assert only(project.get("/studies"), "state", "summary") == only(then["studies"], "state", "summary")
    assert without(project.get("/coverage/priorities"), "id") == without(then["priorities"], "id")
    agreement, compared = project.get("/agreement"), Counter()
    # That release counted blind answers and those made from a suggestion together.
    for pair in (*agreement["pairs"], *agreement["with_suggestion"]["pairs"]):
        compared[tuple(pair["annotators"])] += pair["items"]
    assert compared == {tuple(pair["annotators"]): pair["items"] for pair in then["agreement"]["pairs"]}
    checked_blind = ("name", "blind_items", "blind_score")
    assert only(agreement["annotators"], *checked_blind) == only(
        then["agreement"]["annotators"], *checked_blind
    )
    change = ("kind", "summary", "by", "undone")
    listed = only(project.get("/changes"), *change)
    assert [
        each for each in only(then["changes"], *change) if each["kind"] != "undo" and each not in listed
    ] == []
    if not moved:
        items = [project.get(f"/items/{item['id']}") for item in then["items"]]
        assert only(items, "role", "status", "label") == without(then["items"], "id")


@pytest.fixture(scope="module")
def upgraded(new_url, tmp_path_factory):
    """A server that finds schema 0003 in its database."""
    folder, url = tmp_path_factory.mktemp("upgraded"), new_url()
    fill(Settings(data_dir=folder, database_url=url).database, "0003", folder, RELEASE_0003)
    with InlineService(folder, database_url=url) as server:
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_of_schema_0003_is_as_it_was(upgraded, name):
    assert_as_released(Project(upgraded, name, upgraded.admin), PROJECTS[name])


@pytest.mark.both_engines
def test_so_it_is_from_a_backup(serve, tmp_path):
    with serve(tmp_path, worker=False) as server:
        restored = server.command("restore", released_file(RELEASE_0003, "backup.db", tmp_path), "--replace")
        assert restored.returncode == 0, restored.stderr
        assert_as_released(Project(server, "tags", server.person(admin=True)), PROJECTS["tags"])


@pytest.fixture(scope="module")
def elsewhere(serve, tmp_path_factory):
    """A server with the archives' people, so that the order of the tests does not matter."""
    with serve(tmp_path_factory.mktemp("elsewhere")) as server:
        for name in PEOPLE:
            server.person(name)
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.mark.both_engines
@pytest.mark.parametrize("name", PROJECTS)
def test_an_archive_of_version_2_gives_the_project_as_it_was(elsewhere, tmp_path, name):
    archive = released_file(RELEASE_0003, f"archives/{name}.zip", tmp_path).read_bytes()
    checked(
        elsewhere.admin.post("/api/v1/archives", files={"file": ("a.zip", archive)}, params={"same": PEOPLE})
    )
    assert_as_released(Project(elsewhere, name, elsewhere.admin), PROJECTS[name], moved=True)


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_file_predicts_as_it_did(tmp_path, name):
    model = released_file(RELEASE_0003, f"models/{name}.model", tmp_path)
    (asked := tmp_path / "asked.jsonl").write_bytes(jsonl(MODELS[name]["asked"]))
    done = CliRunner().invoke(
        cli, ["predict", str(model), str(asked), "--out", str(tmp_path / "predicted.jsonl")]
    )
    assert done.exit_code == 0, done.output
    assert_same_predictions(lines((tmp_path / "predicted.jsonl").read_bytes()), MODELS[name]["predicted"])


def was_undone_whole(undo):
    # Removing that file also deleted a later file's labels, which is no result to keep.
    lost_labels = undo["what"] == "the first of two files without ids"
    return undo["export"] and not undo["skipped"] and not lost_labels


def test_a_change_that_schema_0003_could_undo_whole_is_undone_in_the_same_way(serve, tmp_path):
    whole = [
        [(name, undo) for undo in then["undos"] if was_undone_whole(undo)] for name, then in PROJECTS.items()
    ]
    backup = released_file(RELEASE_0003, "backup.db", tmp_path)
    open_database(backup).close()
    with serve(tmp_path, worker=False) as server:
        # Each undo needs its project as it was, so one restore serves one undo in every project.
        for turn, undos in enumerate(zip_longest(*whole)):
            restored = server.command("restore", backup, "--replace")
            assert restored.returncode == 0, restored.stderr
            admin = server.person(f"admin-{turn}", admin=True)
            for name, undo in filter(None, undos):
                project = Project(server, name, admin)
                checked(project.call(undo["method"], undo["path"]))
                # Removing a test set now also gives the evaluation reserve back.
                ignored = ["role"] * undo["what"].startswith("a test set")
                assert without(project.export(), *ignored) == without(undo["export"], *ignored), (
                    f"{name}: {undo['what']}"
                )
