"""Each editor's main path in Firefox."""

import shutil

import pytest

from support.firefox import running_firefox
from support.screen import PASSWORD
from support.server import checked
from support.teams import answer, team


@pytest.fixture(scope="module")
def firefox(service, annotator, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("needs Firefox: neither `firefox-esr` nor `firefox` is on PATH")
    with running_firefox(program, tmp_path_factory.mktemp("firefox")) as firefox:
        firefox.goto(f"{service.url}/sign-in")
        firefox.wait_for("input[autofocus]")
        firefox.click("label", "Name")
        firefox.type(annotator.name)
        firefox.press("Tab")
        firefox.type(f"{PASSWORD}\n")
        firefox.wait_for("a[href='/account']")
        yield firefox


@pytest.fixture
def open_page(firefox, service, annotator):
    def open_as(role, project, path):
        checked(project.call("PUT", f"/members/{annotator.name}", json={"role": role}))
        firefox.goto(service.url + project.page + path)

    yield open_as
    errors, firefox.errors = firefox.errors, []
    assert errors == []


@pytest.fixture
def label(firefox, service, open_page):
    """Opens a new project's editor. Returns a function that gives its labels once all are saved."""

    def open_editor(task, *pool, **settings):
        project = service.project(task, selector="sequential", evaluation_share=0, **settings)
        project.upload(
            [{"tokens": row.split()} if isinstance(row, str) else row for row in pool], mode="pool"
        )
        open_page("annotator", project, "/label")
        firefox.wait_for("#sheet")

        def exported():
            firefox.wait_for("#no-item-title", "All done")
            firefox.wait_for("#saving", "Saved")
            return [record["label"] for record in project.export()]

        return exported

    return open_editor


def test_attachment(firefox, label):
    exported = label("attachment", "ate pizza with forks", "ate pizza with olives")
    firefox.press("v")
    firefox.click("button", "Belongs to the noun")
    assert exported() == ["verb", "noun"]


def test_tags(firefox, label):
    tags = ["SCONJ", "CCONJ", "NOUN", "VERB", "PRP$", "'"]
    exported = label("tags", "if its cats ' sleep", labels=tags, guidelines="Tag **every** word.")
    firefox.press("F1")
    assert firefox.texts("#guidelines strong") == ["every"]
    firefox.type("sconj prp$ v ")
    firefox.press("Control+z")
    firefox.type("n ' ")
    firefox.click(".palette .chip", "VERB")
    firefox.press("Enter")
    assert exported() == [["SCONJ", "PRP$", "NOUN", "'", "VERB"]]


def test_spans(firefox, label):
    exported = label("spans", "Ana Ruiz is head chef in Lima", labels=["PER", "LOC", "Job_title"])
    firefox.press("Shift+ArrowRight", "p")
    firefox.drag(".token .word", "head", "chef")
    firefox.type("/job title\n")
    firefox.press("End")
    firefox.type("/l \n")
    spans = [(0, 2, "PER"), (3, 5, "Job_title"), (6, 7, "LOC")]
    assert exported() == [[{"start": start, "end": end, "type": kind} for start, end, kind in spans]]


def test_brackets(firefox, label):
    exported = label("brackets", "the cat slept", labels=["S", "NP", "VP", "/DT", "/NN", "/VBD"])
    firefox.type("dt nn vbd ")
    firefox.drag(".token .word", "the", "cat")
    firefox.type("np-sbj ")
    firefox.press("End")
    firefox.type("vp ")
    firefox.press("ArrowUp")
    firefox.type("s\n\n")
    assert exported() == ["(S (NP-SBJ (DT the) (NN cat)) (VP (VBD slept)))"]


def test_partial_brackets(firefox, label):
    sentence = {"tokens": ["the", "cat", "slept"], "tags": ["DT", "NN", "VBD"]}
    exported = label("brackets", sentence, partial=True)
    firefox.press("Home", "Shift+ArrowRight", "Space", "Enter")
    assert exported() == ["( ( (DT the) (NN cat)) (VBD slept))"]


def test_in_review_arrows_only_move(firefox, service, open_page):
    project, people = team(service, "tags", [{"tokens": ["a"]}], people=2, overlap=2)
    for person, tag in zip(people, "AB", strict=True):
        answer(person, [[tag]])
    open_page("reviewer", project, "/review")
    firefox.evaluate("document.querySelector('.option input').focus()")
    firefox.press("ArrowDown", "ArrowDown", "ArrowUp")
    assert firefox.texts(".option:has(:checked)") == []
    [focused] = firefox.texts(".option:has(:focus) .unit")
    firefox.press("Enter")
    firefox.wait_for("#nothing")
    assert project.export()[0]["label"] == [focused]
