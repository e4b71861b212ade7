"""Documents: what an annotator is shown of them, and the sides on which they fall."""

import io
import json
import zipfile
from collections import defaultdict

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

import skimcoat
from skimcoat.app.cli.main import cli
from skimcoat.app.services.corpus import documents
from skimcoat.app.services.corpus.items import fingerprint
from skimcoat.app.services.exchange.imports import document_draws, reading
from skimcoat.app.store.tables import items, projects
from support.forms import form_on, next_page
from support.server import checked, wait_for

LETTER = "Dear Kim,\n\nThe ferry was late. Nobody said why.\nWe walked."


def spans_project(server, **settings):
    return server.project("spans", **{"selector": "sequential", "evaluation_share": 0, **settings})


def sentences(names, count, **more):
    return [
        {"document": str(name), "tokens": ["text", str(name), "part", str(part)], **more}
        for name in names
        for part in range(count)
    ]


def sides(project, *also):
    """The roles of each document's items."""
    query = (
        select(items.c.document, items.c.role).join(projects).where(projects.c.name == project.name, *also)
    )
    found = defaultdict(list)
    with project.server.database.read() as connection:
        for name, role in connection.execute(query):
            found[name].append(role)
    return found


def reserved(project, *also):
    found = sides(project, *also)
    assert [name for name, roles in found.items() if len(set(roles)) > 1] == []
    return {name for name, roles in found.items() if "evaluation" in roles}


def released(project):
    """The splits of each document's items."""
    content = project.call("GET", "/release?formats=jsonl&fields=document&model=false").content
    archive, found = zipfile.ZipFile(io.BytesIO(content)), defaultdict(set)
    for name in (name for name in archive.namelist() if name.startswith("jsonl/")):
        for record in map(json.loads, archive.read(name).splitlines()):
            found[record["document"]].add(record["split"])
    return found


@pytest.mark.both_engines
def test_a_document_is_shown_with_its_line_breaks_and_the_sentences_that_were_here_before(server):
    project = spans_project(server)
    project.upload([{"text": "Nobody said why."}])
    project.upload([{"id": "m7", "text": LETTER}, {"id": "m8", "text": "Other text."}], unit="sentence")
    project.upload([{"id": "m7", "text": "A namesake."}], unit="sentence")
    alone, _, item = project.lease(3)
    assert item["document"] == "m7"
    assert project.get(f"/items/{item['id']}/document") == {
        "name": "m7",
        "before": "Dear Kim,\n\n",
        "text": "The ferry was late.",
        "after": " Nobody said why.\nWe walked.",
        "cut_before": False,
        "cut_after": False,
    }
    assert project.get(f"/items/{alone['id']}/document")["name"] is None


@pytest.mark.parametrize(
    "content",
    [
        "It rained. We left.\nThey stayed. So did you.\n\nThe end. It is.",
        "One is here.\nTwo is here.\n\nNo more.",
    ],
)
def test_a_text_file_reads_as_it_was_written_also_after_repairs(server, content):
    project = spans_project(server)
    project.upload(content.encode(), "a.txt", format="text")
    first, second = project.lease(2)
    for item, repair in (
        (second, {"action": "split_sentence", "token": 1}),
        (first, {"action": "merge_sentences"}),
    ):
        shown = project.get(f"/items/{first['id']}/document")
        assert shown["text"] + shown["after"] == content
        checked(project.call("POST", f"/items/{item['id']}/repairs", json={"version": 1, **repair}))
    shown = project.get(f"/items/{first['id']}/document")
    assert shown["text"] + shown["after"] == content


def test_a_document_is_for_those_who_have_had_the_item_and_has_a_limit(server, monkeypatch):
    monkeypatch.setattr(documents, "MOST_ITEMS_BESIDE", 2)
    project = spans_project(server, labels=["PER"])
    project.upload(sentences("a", 9))
    project.lease(2)
    ada, ben = project.member(), project.member()
    [item] = ada.lease()
    address = f"/items/{item['id']}/document"
    shown = ada.get(address)
    assert (shown["before"], shown["cut_before"]) == ("text a part 0\ntext a part 1\n", False)
    assert (shown["after"], shown["cut_after"]) == ("\ntext a part 3\ntext a part 4", True)
    ada.annotate(item["id"], [{"start": 0, "end": 1, "type": "PER"}])
    assert ada.get(address) == project.member("reviewer").get(address) == shown
    assert ben.call("GET", address).status_code == 403
    monkeypatch.setattr(documents, "MOST_CHARACTERS_BESIDE", 20)
    assert ada.get(address)["before"] == "text a part 1\n"


def test_annotators_see_only_the_fields_that_the_lead_picks(server):
    project = server.project("tags", evaluation_share=0)
    fields = {"gold": "X", "meta": {"from": "<b>Kim</b>", "to": ["Ada", "Li"]}, "notes": "n" * 5000}
    project.upload([{"id": 7, "tokens": ["Hi"], "suggestion": ["X"], **fields}])
    ada = project.member()
    assert ada.lease()[0]["fields"] == {}
    names = ["to", "meta.from", "source_id", "absent", "label", "suggestion", "notes"]
    checked(project.call("PATCH", json={"editor_fields": names}))
    assert list(ada.lease()[0]["fields"].items()) == [
        *(("to", "Ada, Li"), ("meta.from", "<b>Kim</b>"), ("source_id", "7"), ("notes", "n" * 999 + "…"))
    ]
    assert project.call("PATCH", json={"editor_fields": list(map(str, range(21)))}).status_code == 422

    address = f"{project.page}/settings"
    assert 'value="gold"' in project.client.get(address).text
    form_on(project.client, address, address).send(guidelines="Read it all.")
    assert project.get()["editor_fields"] == names
    form_on(project.client, address, address).send(editor_fields=["from", ""])
    assert ada.lease()[0]["fields"] == {"from": "<b>Kim</b>"}


@pytest.mark.both_engines
def test_each_share_gets_its_number_of_whole_documents_and_later_items_join_theirs(server):
    project = spans_project(server, evaluation_share=0.1, selector="random")
    project.upload(sentences(range(30), 4))
    first = reserved(project)
    assert len(first) == 3
    project.upload([{"document": str(name), "tokens": ["more", str(name)]} for name in range(30)])
    assert reserved(project) == first
    checked(project.call("PATCH", json={"evaluation_share": 0.5}))
    assert len(reserved(project)) == 15 and reserved(project) > first


def test_a_document_that_is_too_large_is_drawn_by_sentence_and_the_preview_says_so(server, monkeypatch):
    project = spans_project(server, evaluation_share=0.1)
    book = "".join(f"Line {number} is here.\n" for number in range(300)).encode()
    preview = project.upload(book, "book.txt", preview=True)["preview"]
    assert (preview["documents"], preview["divided_documents"]) == (0, 1)
    project.upload(book, "book.txt")
    assert 15 < sides(project)["book.txt"].count("evaluation") == preview["evaluation"] < 45

    monkeypatch.setattr(document_draws, "MOST_ITEMS", 40)
    project.upload(sentences("a", 41) + sentences("b", 40))
    assert [len(set(sides(project)[name])) for name in "ab"] == [2, 1]


def test_a_document_that_two_chunks_would_share_is_weighed_whole(server, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK_WEIGHT", 14 * 102)
    project = spans_project(server, evaluation_share=0.5)
    project.upload(sentences(range(20), 5) + sentences(["long"], 40))
    assert len(set(sides(project)["long"])) == 2
    assert len(reserved(project, items.c.document != "long")) == 10


def test_a_sentence_in_every_document_goes_with_the_first_and_joins_none_of_them(server):
    project = spans_project(server, evaluation_share=0.2, selector="random")
    thanks = {"tokens": ["Thanks"]}
    project.upload(
        [each for name in range(20) for each in (thanks | {"document": str(name)}, *sentences([name], 3))]
    )
    is_thanks = items.c.fingerprint == fingerprint(["Thanks"])
    for share in (0.2, 0.9, 0.05):
        checked(project.call("PATCH", json={"evaluation_share": share}))
        others = reserved(project, ~is_thanks)
        assert len(others) == 20 * share
        assert len(reserved(project, is_thanks)) == 20 * ("0" in others)


def test_the_rest_of_a_document_follows_its_labelled_records(server):
    project = spans_project(server, evaluation_share=0.9)
    records = sentences(range(10), 3)
    for index in range(0, 30, 3):
        records[index + 1] |= {"label": [], "role": "training" if index else "evaluation"}
    project.upload(records)
    assert reserved(project) == {"0"}


def test_a_release_keeps_documents_together_and_moves_none(server):
    project = spans_project(server, test_share=0.2, labels=["PER"])
    project.upload(sentences(range(30), 3, label=[]))
    item = project.export()[0]["id"]
    body = {"action": "split_sentence", "version": 1, "token": 2}
    checked(project.call("POST", f"/items/{item}/repairs", json=body))
    before = released(project)
    assert all(len(splits) == 1 for splits in before.values())
    assert list(before.values()).count({"dev"}) == 3 and {"test"} in before.values()
    project.upload(
        [{"document": str(name), "tokens": ["more", str(name)], "label": []} for name in range(40)]
    )
    checked(
        project.call("POST", "/erasures", json={"items": [each["id"] for each in project.export()[4:90:3]]})
    )
    assert before.items() <= released(project).items()


def test_the_choice_is_the_same_on_the_page_in_the_library_and_in_a_command(server, tmp_path):
    project, file = spans_project(server), tmp_path / "a.txt"
    file.write_text(LETTER)
    sent = form_on(project.client, f"{project.page}/data", "/imports").send(text=LETTER, unit="document")
    preview = wait_for(lambda: "1 item to add" in (page := next_page(project.client, sent)).text and page)
    form_on(project.client, preview, "/confirm").send()
    [item] = wait_for(project.lease)
    [record] = skimcoat.read(file, "spans", unit="document")
    command = ["convert", "--task", "spans", "--unit", "document", str(file), str(tmp_path / "a.jsonl")]
    assert CliRunner().invoke(cli, command).exit_code == 0
    assert item["text"] == record["text"] == json.loads((tmp_path / "a.jsonl").read_text())["text"] == LETTER


MAIL = "Dear Kim,\nThe ferry was late. We missed the train.\n\nThanks."


def brought(project, name, content, **options):
    files = {"file": (name, content.encode())}
    return project.call("POST", "/imports", files=files, params={"wait": True, **options})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl", json.dumps({"id": 7, "text": MAIL}), {}),
        ("a.jsonl", json.dumps({"text": MAIL}), {}),
        ("a.jsonl", "\n".join(json.dumps({"text": text, "document": "d"}) for text in (MAIL, "Bye.")), {}),
        ("a.txt", MAIL, {}),
        ("a.txt", MAIL, {"format": "paragraphs"}),
        ("a.txt", MAIL, {"format": "lines"}),
    ],
)
def test_a_text_is_not_taken_both_whole_and_as_sentences(server, name, content, options, order):
    project = spans_project(server)
    project.upload([{"text": "Thanks."}])
    first, second = ("sentence", "document")[::order]
    checked(brought(project, name, content, unit=first, **options))
    count = project.get()["items"]
    refused = brought(project, name, content + "\n", unit=second, **options)
    assert refused.status_code == 422
    assert "same unit" in refused.text
    assert project.get()["items"] == count
    assert checked(brought(project, name, content + "\n", unit=first, **options))["added"] == 0


def test_one_import_cannot_bring_both_forms_but_another_record_may_have_the_same_words(server):
    project, other = spans_project(server), spans_project(server)
    other.upload([{"id": 7, "text": MAIL}], unit="sentence")
    cut = "\n".join(
        json.dumps({"text": text, "document": "7", "offset": offset, "paragraph": 1})
        for offset, text in ((0, "Dear Kim,"), (10, MAIL[10:]))
    )
    files = [("file", ("cut.jsonl", cut)), ("file", ("whole.jsonl", json.dumps({"id": 7, "text": MAIL})))]
    assert "same unit" in project.call("POST", "/imports", files=files, params={"wait": True}).text
    assert other.upload([{"id": 8, "text": MAIL}])["added"] == 1
