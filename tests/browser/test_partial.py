"""The brackets editor where phrases need no labels."""

from playwright.sync_api import expect

from skimcoat.models import trees
from skimcoat.models.trees.notation import read_tree
from support.samples import sample

SAW = {"tokens": ["She", "saw", "the", "man", "."], "tags": ["PRP", "VBD", "DT", "NN", "."]}


def test_a_bracket_takes_one_key_and_no_label(editor):
    screen = editor("brackets", [SAW, "More"], partial=True, labels=["NP", "VP"])
    screen.press("Enter")
    expect(screen.message).to_contain_text("no bracket yet")
    screen.press("End", "ArrowLeft", "Shift+ArrowLeft", "Space", "Shift+ArrowLeft", "Space", "v", "Space")
    screen.press(":", "Enter", "Enter")
    assert screen.exported() == ["( (PRP She) (VP (VBD saw) ( (DT the) (NN man))) (. .))"]


def test_raw_text_needs_no_tags(editor):
    screen = editor("brackets", ["The cat slept ."], partial=True, labels=["NP"])
    screen.press(
        "Shift+ArrowRight", "n", "Enter", "F2", "Backspace", "Enter", ":", "End", "Space", "Enter", "Enter"
    )
    assert screen.exported() == ["( ( (_ The) (_ cat)) (_ slept) (_ .))"]


def test_of_a_suggestion_only_what_is_bracketed_is_saved(editor):
    short = [record for record in sample("brackets") if len(record["tokens"]) < 12][:30]
    screen = editor("brackets", [{"tokens": SAW["tokens"]}, "More"], short, partial=True)
    expect(screen.page.locator(".tree .phrase")).to_have_count(1)
    [item] = screen.mine.lease()
    suggested = read_tree(item["suggestion"])
    sure = [each for each in trees.constituents(suggested) if list(each) not in item["hints"]["doubtful"]]
    screen.press("]", "Space", "Enter")
    saved = read_tree(screen.exported()[0])
    assert trees.tags(saved) == trees.tags(suggested)
    assert trees.constituents(saved) == [min(sure)]
