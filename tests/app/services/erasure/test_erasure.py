"""After an erasure, a word that only the item had is nowhere, and the rest of the project is as it was."""

import json
import re
import sqlite3
import zlib
from contextlib import closing, suppress
from io import BytesIO
from zipfile import BadZipFile, ZipFile

import pytest
from sqlalchemy import insert, select, update

from skimcoat.app.services.corpus.items import fingerprint
from skimcoat.app.services.projects.project import find_project
from skimcoat.app.services.training import rounds
from skimcoat.app.store import tables
from skimcoat.app.store.migrate import connect
from skimcoat.app.worker.duties import DUTIES
from skimcoat.app.worker.executors import Executors
from skimcoat.models.tasks import TASKS
from support.forms import form_on, next_page
from support.inline import InlineExecutor
from support.samples import label_from_gold, sample
from support.server import Project, catch_up, checked, scored
from support.teams import answer, assign, with_known

SECRET = "Zqxjvorn"
PART = b"qxjvo"
STUDY = {"selectors": ["random"], "initial": 5, "batch": 4, "until": 9, "runs": 2}
SAMPLED = [name for name, task in TASKS.items() if name == task.public_name and name != "mood"]


def unpacked(content):
    """Itself, and all that is compressed inside it."""
    yield content
    with suppress(zlib.error):
        yield zlib.decompress(content)
    with suppress(BadZipFile), ZipFile(BytesIO(content)) as packed:
        for name in packed.namelist():
            yield from unpacked(packed.read(name))


def holds_secret(value):
    content = value if isinstance(value, bytes) else json.dumps(value).encode()
    return any(PART in each.replace(b"\0", b"").lower() for each in unpacked(content))


def places_with_secret(project):
    with project.server.database.read() as connection:
        found = {
            f"{table.name}.{column}"
            for table in tables.metadata.tables.values()
            for row in connection.execute(select(table)).mappings()
            for column, value in row.items()
            if holds_secret(value)
        }
    found |= {file.name for file in project.server.data_dir.iterdir() if holds_secret(file.read_bytes())}
    return found | ({"archive"} if holds_secret(project.call("GET", "/archive").content) else set())


def with_secret(record):
    """In place of its longest word, wherever the record spells that."""
    word = max(record.get("tokens") or record["text"].split(), key=len)
    spelled = json.dumps(record | {"id": "secret"}, ensure_ascii=False)
    return json.loads(re.sub(rf"\b{re.escape(word)}\b", SECRET, spelled)) | {"note": f"from {SECRET}"}


def item_with(project, source_id):
    with project.server.database.read() as connection:
        ours = find_project(connection, project.name).id
        rows = connection.execute(select(*tables.items.c["source_id", "id"]).filter_by(project_id=ours))
        return dict(reversed(rows.all()))[source_id]


def erase(project, *items, **more):
    return checked(project.call("POST", "/erasures", json={"items": items, **more}))


def moved(project):
    files = {"file": ("project.zip", project.call("GET", "/archive").content)}
    name, people = f"{project.name}-moved", ["admin"]
    checked(project.client.post("/api/v1/archives", files=files, params={"name": name, "same": people}))
    return Project(project.server, name, project.client)


@pytest.fixture
def server(serve, tmp_path):
    with serve(tmp_path) as running:
        yield running


@pytest.fixture
def project(server):
    project = server.project("tags", model="tnt", evaluation_share=0)
    sentences = [["we", "saw", SECRET], ["they", "left", "early"], ["we", "saw", "boats"]]
    project.upload(
        {"id": n, "tokens": tokens, "label": [*"PVN"], "document": "ab"[n // 2]}
        for n, tokens in enumerate(sentences)
    )
    project.settled()
    return project


@pytest.mark.parametrize(
    ("engine", "task"),
    [*(("sqlite", task) for task in SAMPLED), ("postgresql", "tags")],
    indirect=["engine"],
)
@pytest.mark.slow
def test_an_items_own_word_is_gone_from_everything_and_the_rest_stays(server, task):
    records = sorted(sample(task)[::3], key=lambda each: len(json.dumps(each)))[:50]
    secret, project = with_secret(records.pop()), server.project(task, evaluation_share=0, batch_size=100)
    project.upload(records[:8], mode="test")
    job = project.upload([secret, *records[8:24]], preview=True)
    checked(project.call("POST", f"/imports/{job['id']}/confirm", params={"wait": True}))
    project.upload(records[24:], mode="pool")
    project.upload([secret], mode="suggestions")
    project.settled()
    item = item_with(project, "secret")
    project.annotate(item, secret["label"])
    checked(project.call("POST", f"/items/{item}/flag", json={"comment": f"Is {SECRET} a name?"}))
    label_from_gold(project, records, 4)
    checked(project.call("POST", "/rounds"))
    before, labels = scored(project), project.export()
    cursor = project.call("GET", "/export").headers["skimcoat-cursor"]
    form_on(server.browser("admin"), f"{project.page}/export", "/release").send()
    project.upload([secret], preview=True)
    study = checked(project.call("POST", "/studies", json=STUDY))["id"]
    assert {"items.tokens", "uploads.content", "studies.data", "archive"} <= places_with_secret(project)

    checked(project.call("DELETE", f"/items/{item}"))
    assert places_with_secret(project) == set()
    assert project.call("GET", f"/items/{item}").status_code == 404
    assert project.call("DELETE", f"/items/{item}").status_code == 404
    assert project.get(f"/studies/{study}")["state"] == "failed"
    for page in ("", "/scores", "/coverage", "/sources", "/team", "/erase"):
        assert project.client.get(project.page + page).status_code == 200
    elsewhere = moved(project)

    for each in (project, elsewhere):
        after = scored(each)
        assert [point["items"] + 1 for point in after["points"]] == [
            point["items"] for point in before["points"]
        ]
        assert all(point["score"] is not None for point in after["points"])
        [record] = each.get("/erasures")
        assert (record["by"], record["items"], record["source_ids"]) == ("admin", 1, ["secret"])
    assert places_with_secret(project) == set()
    assert project.export() == [each for each in labels if each["id"] != item]
    assert project.export(since=cursor) == [
        {"id": item, "source_id": "secret", "label": None, "withdrawn": True}
    ]


@pytest.mark.both_engines
def test_texts_that_are_assigned_checks_or_practice_go_and_the_team_works_on(server):
    project = server.project("classes", evaluation_share=0, batch_size=100)
    project.upload(sample("classes")[:20])
    given = {"check": "praise", "practice": "praise", "trained": "praise", "held": None}
    own = [{"id": use, "text": f"{SECRET} is {use}", "document": "letter"} for use in given]
    project.upload(each | {"label": given[each["id"]]} for each in own)
    project.upload([own[-1] | {"label": "praise"}], mode="suggestions")
    ada = project.member()
    assignment = assign(project, ada, words=SECRET)["id"]
    with_known(project, "check", [item_with(project, "check")], check_share=0.5)
    with_known(project, "practice", [item_with(project, "practice")], practice=True)
    answer(ada, ["praise"])
    assert item_with(project, "held") in [item["id"] for item in ada.lease(3)]
    assert {"items.tokens", "models.content", "archive"} <= places_with_secret(project)

    assert erase(project, document="letter")["items"] == 4
    assert places_with_secret(project) == set()
    assert project.settled()["labelled"] == 20
    assert places_with_secret(project) == set()
    assert project.get(f"/assignments/{assignment}")["items"] == 0
    assert checked(ada.call("POST", "/leases"))["state"] == "done"


def test_no_table_escapes_an_erasure_unconsidered():
    """A new table must go with its item, or be handled in erasure/traces.py, or hold no text of items."""
    handled = """
        changes combiners encoding_requests events imports items jobs llm_answers llms models pools
        priorities readings stop_predictions studies study_runs surveys transfer_parts transfers
        unit_indexes uploads word_blocks
    """
    textless = """
        assessments checks confusions credentials deliveries encoders erasures export_log finding_marks
        guesses heartbeats identities invitations members placements projects rounds shortlists
        holds project_texts submissions users webhooks item_facets stale_items rating_runs
        assignments group_members lot_assignments lots member_groups standings
    """
    apart = {
        name
        for name, table in tables.metadata.tables.items()
        if not any(
            key.column.table in (tables.items, tables.queue) and key.ondelete == "CASCADE"
            for key in table.foreign_keys
        )
    }
    assert apart == {*handled.split(), *textless.split()}


def repair(project, item, action, **more):
    version = project.get(f"/items/{item}")["version"]
    body = {"action": action, "version": version, **more}
    return checked(project.call("POST", f"/items/{item}/repairs", json=body))


@pytest.mark.both_engines
def test_fixes_repairs_and_expansions_no_longer_quote_it_and_others_can_still_be_undone(project):
    item = item_with(project, 0)
    own, shared = (
        checked(project.call("POST", "/fixes", json={"search": {"words": words}, "to": "P"}))
        for words in (SECRET, "saw")
    )
    checked(project.call("POST", f"/changes/{own['id']}/undo"))
    repair(project, item, "expand_token", token=2, words=[f"{SECRET}a", "b"])
    parts = repair(project, item, "split_sentence", token=1)["items"]
    assert {"changes.summary", "readings.form", "item_versions.tokens"} <= places_with_secret(project)
    assert erase(project, parts[0]["id"])["items"] == 2
    assert places_with_secret(project) == set()
    assert [each["label"] for each in project.export()] == [[*"PVN"], [*"PPN"]]
    checked(project.call("POST", f"/changes/{shared['id']}/undo"))
    assert [each["label"] for each in moved(project).export()] == [[*"PVN"]] * 2


@pytest.mark.parametrize("first", [True, False])
def test_a_sentence_that_was_once_merged_with_it_stays_and_forgets_its_words(server, first):
    project = server.project("tags", model="tnt", evaluation_share=0)
    sentences = {"secret": ["we", SECRET], "kept": ["they", "left"]}
    order = list(sentences)[:: 1 if first else -1]
    project.upload(
        {"id": name, "tokens": sentences[name], "label": [*"PV"], "document": "a"} for name in order
    )
    host = item_with(project, order[0])
    made = [repair(project, host, "merge_sentences")]
    made.append(repair(project, host, "split_token", token=1 if first else 3, at=1))
    for each in reversed(made):
        checked(project.call("POST", f"/repairs/{each['id']}/undo", json={}))
    assert erase(project, item_with(project, "secret"))["items"] == 1
    assert places_with_secret(project) == set()
    assert project.client.get(f"{project.page}/items/{item_with(project, 'kept')}").status_code == 200
    assert [(each["tokens"], each["label"]) for each in moved(project).export()] == [
        (["they", "left"], [*"PV"])
    ]


@pytest.mark.both_engines
def test_a_document_goes_whole_and_a_sentence_that_it_shares_stays_the_other_documents(project):
    text = [["we", "saw", "boats"], [SECRET, "sank"]]
    project.upload(
        {"id": f"c{n}", "tokens": each, "document": "c", "by": SECRET} for n, each in enumerate(text)
    )
    erase(project, document="a")
    assert "copies.extra" in places_with_secret(project)
    assert erase(project, document="c")["items"] == 1
    assert places_with_secret(project) == set()
    assert [(each["source_id"], each["document"]) for each in project.export()] == [(2, "b")]
    assert [each["document"] for each in project.get("/erasures")] == ["c", "a"]
    assert project.call("POST", "/erasures", json={"document": "a"}).status_code == 404
    erase(project, document="b")
    assert (project.settled()["items"], project.get()["labelled"]) == (0, 0)


def test_the_confirmation_names_repeats_and_backups_and_holds_only_for_what_it_showed(server, project):
    project.upload([{"id": "again", "tokens": ["we", "saw", SECRET], "label": [*"PPP"]}])
    (server.data_dir / "skimcoat.schema-0003.db").touch()
    item, again = item_with(project, 0), item_with(project, "again")
    browser = server.browser("admin")
    page = browser.get(f"{project.page}/erase?item={item}").text
    assert "skimcoat.schema-0003.db" in page
    assert f"erase?item={item}&amp;item={again}" in page
    assert "may have been erased" in browser.get(f"{project.page}/erase?item=999").text

    stale = form_on(browser, f"{project.page}/erase?document=a", "/erase")
    project.upload([{"tokens": ["more"], "document": "a"}])
    assert stale.send().status_code == 409
    sent = form_on(browser, f"{project.page}/erase?document=a", "/erase").send()
    assert "3 items are erased" in next_page(browser, sent).text


def test_an_erasure_is_refused_whole_for_an_unknown_item_or_during_an_import(project):
    item = item_with(project, 0)
    for body, status in (({"items": [item, 999]}, 404), ({}, 422), ({"items": [item], "document": "a"}, 422)):
        assert project.call("POST", "/erasures", json=body).status_code == status
    project.upload([{"tokens": ["new"]}], wait=False)
    assert project.call("DELETE", f"/items/{item}").status_code == 409
    assert (len(project.export()), project.get("/erasures")) == (3, [])


def test_a_round_that_began_before_the_erasure_stores_nothing(project, monkeypatch):
    compute = rounds.compute

    def erasing_meanwhile(*arguments):
        erase(project, item_with(project, 0))
        return compute(*arguments)

    checked(project.call("POST", "/rounds"))
    [duty] = [each for each in DUTIES if each.name == "round"]
    with closing(connect(project.server.database.location)) as database, monkeypatch.context() as patch:
        patch.setattr(rounds, "compute", erasing_meanwhile)
        with database.read() as connection:
            [due] = duty.due(connection)
        duty.do(database, due, Executors(*[InlineExecutor()] * 3, lambda: 1, lambda: True, None))
    assert places_with_secret(project) == set()
    assert project.settled()["round"] == 2


def test_a_language_models_cached_answer_goes(project):
    with project.server.database.write() as connection:
        ours = find_project(connection, project.name).id
        for tokens in (["we", "saw", SECRET], ["they", "left", "early"]):
            row = {"project_id": ours, "key": f"{'0' * 16}{fingerprint(tokens):x}", "answer": tokens[-1]}
            connection.execute(insert(tables.llm_answers), row)
    erase(project, item_with(project, 0))
    with project.server.database.read() as connection:
        assert connection.scalars(select(tables.llm_answers.c.answer)).all() == ["early"]


def test_a_finished_study_keeps_its_result_without_the_word(server):
    project = server.project("attachment", evaluation_share=0)
    quads = [["saw", f"n{n}", "of" if n else SECRET, "x"] for n in range(30)]
    project.upload(
        {"id": n, "tokens": each, "label": ("noun", "verb")[n % 2]} for n, each in enumerate(quads)
    )
    study = checked(project.call("POST", "/studies", json=STUDY))["id"]
    catch_up()
    assert "studies.summary" in places_with_secret(project)
    erase(project, item_with(project, 0))
    assert places_with_secret(project) == set()
    assert list(project.get(f"/studies/{study}")["summary"]["picks"]["pool"]["words"]) == ["of"]


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_the_worker_wipes_the_file_once_a_long_reader_has_finished(server, project):
    with closing(sqlite3.connect(server.database.location, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM items").fetchall()
        assert not erase(project, item_with(project, 0))["wiped"]
    with server.database.write() as connection:
        connection.execute(update(tables.erasures).values(wipe_at=1))
    catch_up()
    assert project.get("/erasures")[0]["wiped"]
    assert places_with_secret(project) == set()
