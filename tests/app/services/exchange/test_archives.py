"""Moving a whole project to another installation."""

import io
import json
from pathlib import Path
from zipfile import ZIP_BZIP2, ZipFile

import numpy as np
import pytest
from sqlalchemy import func, select

from skimcoat.app.services.accounts.people import get_user
from skimcoat.app.services.exchange.archive.parts import PARTS
from skimcoat.app.services.exchange.archive.rows import VERSION, ProjectRow
from skimcoat.app.store.tables import credentials, metadata, users
from support.samples import label_from_gold, sample
from support.server import Project, checked, jsonl, wait_for
from support.teams import answer, assign, group, team, with_known
from support.zips import lines, unzipped, zipped

LIMIT = 5_000_000
# Tables and columns that no part holds. A new one belongs in `PARTS`, or here with its reason.
NOT_IN_PARTS = {
    "written in the header or in files of their own": """
        users.name members.user_id members.role models.round_id models.content project_texts""",
    "secret, or the installation's own": """
        users.folded_name users.password_hash users.admin users.active users.created_at
        credentials submissions guesses invitations heartbeats imports.limits encoders webhooks deliveries
        identities members.from_group members.own_role
        llms llm_answers""",
    "worked out again on arrival": """
        projects.items projects.labelled projects.disputed projects.aside projects.test_items
        projects.texts_digest items.fingerprint outside_suggestions.fingerprint member_groups.folded_name
        export_log comparisons word_blocks rounds.encoder""",
    "worked out again by the worker": """
        unit_indexes checks events surveys.report models.tallies stop_predictions encodings shortlists
        projects.live_stamp newer_suggestions pools findings finding_marks
        item_facets stale_items rating_runs""",
    "work in progress": """
        projects.held holds
        projects.importing jobs imports.progress imports.choices imports.preview imports.error_parts uploads
        studies.data study_runs transfers transfer_parts encoding_requests erasures.wipe_at bookmarks""",
    "whole rows with their ids, so a repair cannot be undone after a move": "repairs.trace",
}


def test_every_table_and_column_is_archived_or_left_out_on_purpose():
    archived = {f"{part.table.name}.{column}" for part in PARTS for column in part.columns.values()}
    archived |= {f"projects.{name}" for name in ProjectRow.model_fields}
    listed = {name for names in NOT_IN_PARTS.values() for name in names.split()}
    columns = {str(column): column for table in metadata.tables.values() for column in table.c}
    assert listed - columns.keys() - metadata.tables.keys() == set()
    assert listed & archived == set()
    assert [
        name
        for name, column in columns.items()
        if column.name not in ("id", "project_id") and not {name, column.table.name} & (archived | listed)
    ] == []


@pytest.fixture(scope="module")
def other(serve, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("other"), max_file_bytes=LIMIT, processes=1) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def send(server, content, **parameters):
    return server.admin.post("/api/v1/archives", files={"file": ("a.zip", content)}, params=parameters)


def move(project, server, **parameters):
    archive = project.call("GET", "/archive").content
    moved = checked(send(server, archive, **{"same": "admin", **parameters}))
    return Project(server, moved["name"], server.admin)


def quiet(project):
    last = project.settled()["round"]
    wait_for(lambda: project.get("/scores")["round"] == project.get("/coverage")["round"] == last)


def repair(project, item, action, version=1, **where):
    body = {"action": action, "version": version, **where}
    return checked(project.call("POST", f"/items/{item}/repairs", json=body))


@pytest.fixture(scope="module")
def worked(server):
    """A project in which a little of everything has happened."""
    records = [record | {"document": "all"} for record in sample("tags")[:100]]
    gold = {record["id"]: record["label"] for record in records}
    settings = {"overlap": 2, "overlap_share": 0.5, "evaluation_share": 0.3, "guidelines": "Be <kind>."}
    server.project("tags").upload(records[:7], mode="pool")
    project = server.project("tags", model="tnt", batch_size=15, **settings)
    project.upload(records[:20], mode="labelled")
    project.upload(records[20:], mode="pool")
    project.upload(records, mode="suggestions", source="theirs")
    project.upload([{"id": "secret", "tokens": ["Erased", "."]}])
    checked(project.call("DELETE", f"/items/{project.get('/items?source_id=secret')['items'][0]['id']}"))
    ada, bo = project.member(name="Ada Ö", password="correct horse"), project.member("reviewer", name="bo")
    for _ in range(2):
        project.settled()
        for person in (ada, bo):
            for number, item in enumerate(person.lease(12)):
                label = gold[item["source_id"]]
                wrong = person is bo and number % 3 == 0
                person.annotate(item["id"], ["INTJ", *label[1:]] if wrong else label, seconds=3 + number)
    skipped, flagged, _ = ada.lease(3)
    checked(ada.call("POST", f"/items/{skipped['id']}/skip", json={"reason": "too hard"}))
    checked(ada.call("POST", f"/items/{flagged['id']}/flag", json={"comment": "odd"}))
    checked(ada.call("POST", f"/items/{flagged['id']}/flag", json={"comment": "a name?"}))
    checked(bo.call("POST", f"/flags/{ada.get('/flags')[0]['id']}/replies", json={"comment": "yes"}))
    disputed = project.get("/review?cause=disagreement")["items"][0]
    bo.annotate(disputed["id"], ["NOUN"] * len(disputed["tokens"]), ruling=True)
    imported = [record["id"] for record in project.export()[:8]]
    checked(bo.call("POST", f"/items/{imported[0]}/aside", json={"comment": "no sentence"}))
    fix = checked(bo.call("POST", "/fixes", json={"search": {"words": "the", "name": "DET"}, "to": "PRON"}))
    checked(bo.call("POST", f"/changes/{fix['id']}/undo"))
    checked(project.call("POST", "/renames", json={"old": "ADJ", "new": "ADJECTIVE"}))
    repair(bo, imported[1], "merge_tokens", token=1)
    repair(bo, imported[6], "expand_token", words=["de", "le"])
    repair(bo, imported[2], "split_sentence", token=2)
    repair(bo, imported[3], "merge_sentences")
    checked(bo.call("POST", f"/repairs/{repair(bo, imported[5], 'split_sentence', token=2)['id']}/undo"))
    usual, odd = ["PRON", "VERB", "NOUN", "PUNCT"], ["PRON", "NOUN", "NOUN", "PUNCT"]
    project.upload([{"tokens": ["We", "like", "tea", "."], "label": label} for label in [*[usual] * 6, odd]])
    project.upload([{"id": "again", "tokens": ["We", "like", "tea", "."]}], mode="pool")
    checked(project.call("POST", "/suspects"))
    suspects = wait_for(lambda: not (found := project.get("/suspects"))["running"] and found)["suspects"]
    checked(bo.call("PUT", f"/suspects/{suspects[0]['id']}/right"))
    plan = {"selectors": ["random", "uncertainty"], "initial": 5, "batch": 5, "until": 10, "runs": 2}
    study = checked(project.call("POST", "/studies", json=plan))
    wait_for(lambda: project.get(f"/studies/{study['id']}")["state"] == "done")
    newcomer = project.member(name="newcomer")
    assign(
        project,
        group(project, "Late", newcomer),
        [each["id"] for each in project.get("/items?status=unlabelled")["items"][-12:]],
    )
    with_known(project, "check", imported[7:], check_share=0.01)
    with_known(project, "practice", [project.export()[-1]["id"]], practice=True)
    answer(newcomer, [["NOUN"] * len(newcomer.lease()[0]["tokens"])])
    checked(project.call("POST", "/rounds"))
    quiet(project)
    event = project.get("/coverage")["missing"][0]["id"]
    checked(project.call("POST", "/coverage/priorities", json={"event": event}))
    unzipped(project.call("GET", "/release"))
    return project


@pytest.fixture(scope="module")
def files(worked):
    return unzipped(worked.call("GET", "/archive"))


def without_ids(value):
    """Sums may also differ in their last digits."""
    if isinstance(value, dict):
        ids = ("id", "item", "undoes", "repair_id", "change_id", "merged_into", "replies_to", "project_key")
        return {key: bool(each) if key in ids else without_ids(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_ids, value))
    return round(value, 9) if isinstance(value, float) else value


def all_that_shows(project):
    paths = ("", "/members", "/agreement", "/curve", "/scores", "/advice?target=99", "/changes", "/studies")
    paths += ("/review", "/coverage", "/coverage/priorities", "/scores/places?gold=NOUN&predicted=NOUN")
    paths += ("/groups", "/assignments", "/known-answers", "/annotator-checks")
    paths += ("/search?words=the&scope=all&limit=100", "/search?name=ADJECTIVE")
    shown = {path: project.get(path) for path in paths}
    shown |= {view: project.export(view=view) for view in ("resolved", "annotators")}
    shown["pool"] = project.export(predictions=True)
    ids = {record["id"]: None for record in (*shown["annotators"], *shown["/review"]["items"])}
    shown["histories"] = [project.get(f"/items/{item}") for item in ids]
    shown["release"] = unzipped(project.call("GET", "/release"))
    return without_ids(shown)


def test_a_moved_project_is_the_same_and_labelling_goes_on(worked, files, other):
    assert [name for name, size in json.loads(files["project.json"])["lines"].items() if not size] == []
    copy = move(worked, other)
    quiet(copy)
    before, after = all_that_shows(worked), all_that_shows(copy)
    for path, shown in before.items():
        assert after[path] == shown, path
    again = unzipped(copy.call("GET", "/archive"))
    for name, content in files.items():
        assert again[name] == content, name

    path = other.sign_in_link("Ada Ö")
    browser = other.client()
    browser.get(path)
    ada = Project(other, copy.name, browser)
    last = copy.get()["round"]
    held = ada.lease(30)
    assert "lead" in {item["chosen_by"] for item in held}
    for item in held:
        ada.annotate(item["id"], ["NOUN"] * len(item["tokens"]))
    quiet(copy)
    assert copy.get("/curve")["points"][-1]["round"] > last
    assert wait_for(lambda: copy.get("/suspects")["finished_at"])
    rename = next(change for change in copy.get("/changes") if change["kind"] == "rename")
    checked(copy.call("POST", f"/changes/{rename['id']}/undo"))
    assert "moved" in copy.call("POST", "/repairs/1/undo").json()["detail"]
    assert (
        copy.upload([record | {"document": "all"} for record in sample("tags")[20:100]], mode="pool")["added"]
        == 0
    )
    for page in ("", "/team", "/scores", "/data", "/studies", "/review", "/export"):
        assert other.admin.get(copy.page + page).status_code == 200


@pytest.mark.parametrize("task", ["attachment", "spans", "brackets", "dependencies"])
def test_the_other_tasks_move_too(server, other, task):
    records = sample(task)[:12]
    project = server.project(task, batch_size=1000)
    project.upload(records, mode="pool")
    label_from_gold(project, records, 8, at_once=8)
    copy = move(project, other)
    assert without_ids(copy.export()) == without_ids(project.export())
    assert len(copy.lease(10)) == 4


def test_a_fix_of_one_cell_of_a_tree_moves(server, other):
    project = server.project("dependencies", selector="random")
    project.upload(sample("dependencies")[:3])
    fix = {"search": {"name": "root"}, "column": "feats", "to": "Typo=Yes"}
    assert checked(project.call("POST", "/fixes", json=fix))["changed"] == 3
    assert without_ids(move(project, other).export()) == without_ids(project.export())


def test_an_archive_of_version_1_still_opens(other):
    """The file is the archive of `worked`, as version 1 wrote it. It never changes."""
    kept = Path(__file__).with_name("archive-1.zip")
    checked(send(other, kept.read_bytes(), name="version 1", separate=["admin", "Ada Ö", "bo"]))
    with ZipFile(kept) as archive:
        labelled = [item for item in lines(archive.read("items.jsonl")) if item["label"]]
    labelled.sort(key=lambda item: item["position"])
    project = Project(other, "version 1", other.admin)
    assert [record["label"] for record in project.export()] == [item["label"] for item in labelled]
    assert project.get("/curve")["points"]


def test_an_empty_project_moves(server, other):
    project = server.project("spans", labels=["PER"])
    assert move(project, other).get() == project.get()


def test_an_archive_holds_no_secrets(server, files):
    with server.database.read() as connection:
        secrets = [*connection.scalars(select(credentials.c.digest)), "$argon2"]
    assert [secret for secret in secrets if secret.encode() in b"".join(files.values())] == []


def test_the_administrator_decides_whether_a_namesake_is_the_same_person(server, other):
    project, people = team(server, "tags", [{"tokens": ["a"]}], people=3)
    for person in people:
        answer(person, [["X"]])
    same, namesake, newcomer = (person.client.name for person in people)
    clients = other.person(same), other.person(namesake.upper())
    archive = project.call("GET", "/archive").content

    refusal = send(other, archive, same=same)
    assert refusal.status_code == 409
    assert [person["name"] for person in refusal.json()["people"]] == [same, namesake]
    moved = checked(send(other, archive, same=same, separate=namesake))
    expected = {same: False, f"{namesake} (2)": True, newcomer: True}
    assert {person["account"]: person["new"] for person in moved["people"]} == expected
    assert [client.get(project.api).status_code for client in clients] == [200, 404]
    copy = Project(other, project.name, other.admin)
    assert {record["annotator"] for record in copy.export(view="annotators")} == set(expected)
    with other.database.read() as connection:
        account = get_user(connection, newcomer)
        assert not connection.execute(select(credentials).filter_by(user_id=account.id)).all()
    assert (account.has_password, account.admin) == (False, False)


def test_a_taken_name_is_refused_and_another_can_be_given(server):
    project = server.project("tags")
    archive = project.call("GET", "/archive").content
    assert "another name" in send(server, archive).json()["detail"]
    assert checked(send(server, archive, name="a copy"))["name"] == "a copy"


def edited(name, line=0, /, **values):
    def edit(files):
        rows = lines(files[name])
        rows[line] |= values
        return zipped(files | {name: jsonl(rows)})

    return edit


def with_header(settings=(), **values):
    def edit(files):
        header = json.loads(files["project.json"]) | values
        header["project"].update(settings)
        return zipped(files | {"project.json": json.dumps(header)})

    return edit


def with_model(content):
    return lambda files: zipped(
        {name: content if "models/" in name else each for name, each in files.items()}
    )


def pickled_array():
    np.save(saved := io.BytesIO(), np.array([{}]), allow_pickle=True)
    header = {"format": "skimcoat-model", "version": 1, "task": "tags", "model": "tnt", "facts": {}}
    return zipped({"model.json": json.dumps(header), "counts.npy": saved.getvalue()})


def flipped(files):
    packed = bytearray(zipped(files))
    packed[packed.index(b"items.jsonl") + 500] ^= 1
    return bytes(packed)


FAULTS = {
    "no zip": (lambda _: b"tokens,label\n", "not a Skimcoat project archive"),
    "cut short": (lambda files: zipped(files)[:-200], "cut short"),
    "another zip": (lambda _: zipped({"a.txt": "a"}), "no project.json"),
    "another header": (lambda _: zipped({"project.json": "[]"}), "something else"),
    "newer": (with_header(version=VERSION + 1, more=1), "Upgrade Skimcoat"),
    "large once unpacked": (lambda files: zipped(files | {"a": bytes(LIMIT)}), "once unpacked"),
    "many files": (lambda _: zipped(dict.fromkeys(map(str, range(10_001)), "")), "over 10,000 files"),
    "bzip2": (lambda files: zipped(files, ZIP_BZIP2), "other than deflate"),
    "a flipped bit": (flipped, "damaged, so nothing was imported. items.jsonl"),
    "a missing file": (
        lambda files: zipped({n: c for n, c in files.items() if "remarks" not in n}),
        "missing",
    ),
    "missing lines": (lambda files: zipped(files | {"remarks.jsonl": b""}), "has 0 lines"),
    "an unknown model": (with_header({"model": "oracle"}), "Unknown model 'oracle'"),
    "a bad setting": (with_header({"batch_size": 0}), "'batch_size'"),
    "a bad name": (edited("people.jsonl", name="a/b"), "cannot name a person"),
    "a password": (edited("people.jsonl", password_hash="x"), "'password_hash'"),
    "a bad token": (edited("items.jsonl", tokens=["a\tb"]), "line 1: The token"),
    "a bad label": (edited("annotations.jsonl", 3, label=["X"]), "annotations.jsonl, line 4"),
    "a bad suggestion": (edited("queue.jsonl", suggestion=7), "queue.jsonl, line 1"),
    "a missing item": (edited("remarks.jsonl", item=9999), "items.jsonl has no line 9999"),
    "an open dismissal": (edited("remarks.jsonl", kind="dismiss", open=True), "cannot be open"),
    "a missing version": (edited("annotations.jsonl", item_version=9), "version that its item lacks"),
    "a label from nowhere": (edited("items.jsonl", 10, status="disputed", label=None), "does not follow"),
    "one place twice": (edited("items.jsonl", 1, position=0), "the same thing"),
    "a score of nothing": (edited("rounds.jsonl", -1, evaluated=None), "do not fit together"),
    "a bad study": (edited("studies.jsonl", summary={}), "studies.jsonl, line 1"),
    "a bad model": (with_model(b"model"), "not a Skimcoat model file"),
    "a pickle": (with_model(pickled_array()), "not a Skimcoat model file"),
    "a large model": (with_model(zipped({"a.npy": bytes(LIMIT + 1)})), "once unpacked"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_archive_is_refused_with_the_cause_and_leaves_nothing(other, files, fault):
    def counts():
        with other.database.read() as connection:
            tables = (users, metadata.tables["projects"], metadata.tables["items"])
            return [connection.scalar(select(func.count()).select_from(table)) for table in tables]

    spoil, cause = FAULTS[fault]
    before, names = counts(), [person["name"] for person in lines(files["people.jsonl"])]
    response = send(other, spoil(files), name="spoilt", separate=names)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert counts() == before


def test_an_archive_has_the_limit_of_a_file(other):
    response = send(other, bytes(LIMIT + 20_000))
    assert (response.status_code, "SKIMCOAT_MAX_FILE_BYTES" in response.text) == (413, True)
