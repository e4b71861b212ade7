import re
from itertools import pairwise

import conllu
from playwright.sync_api import expect

LAYOUT = """cells => cells.map(cell => {
    const box = cell.getBoundingClientRect();
    return {row: Math.round(box.top), x: box.left};
})"""


def as_seen(screen):
    """Token positions, row by row, from the right."""
    boxes = screen.page.locator(".token").evaluate_all(LAYOUT)
    return sorted(range(len(boxes)), key=lambda place: (boxes[place]["row"], -boxes[place]["x"]))


def test_the_hebrew_corpus_reads_from_the_right(editor, corpora):
    sentences = conllu.parse((corpora / "hebrew" / "dev.conllu").read_text(encoding="utf-8"))
    words = [[token["form"] for token in sentence if isinstance(token["id"], int)] for sentence in sentences]
    chosen = [tokens for tokens in words if len(tokens) > 25 and re.search(r"\d", "".join(tokens))][:5]
    assert len(chosen) == 5
    screen = editor("spans", [{"tokens": tokens} for tokens in chosen], labels=["PER"])
    for tokens in chosen:
        expect(screen.words).to_have_text(tokens)
        hebrew = [place for place in as_seen(screen) if re.search("[א-ת]", tokens[place])]
        assert all(first < second for first, second in pairwise(hebrew))
        screen.press("Enter")


def test_latin_words_and_numbers_keep_their_order_and_arrows_follow_the_eye(editor):
    tokens = ["IBM", "הודיעה", "בעיר", "New", "York", "אתמול", "10", ":", "30", "."]
    screen = editor("tags", [{"tokens": tokens}], labels=["X"])
    order = [0, 1, 2, 4, 3, 5, 8, 7, 6, 9]
    assert as_seen(screen) == order
    for place in order:
        expect(screen.selected).to_have_text([tokens[place]])
        screen.press("ArrowLeft")


def test_a_selection_that_crosses_a_latin_run_keeps_all_of_it(editor):
    screen = editor("spans", ["אוניברסיטת New York נפתחה היום"], labels=["ORG"])
    screen.press("Shift+ArrowLeft", "Shift+ArrowLeft", "o", "Enter")
    assert screen.exported() == [[{"start": 0, "end": 3, "type": "ORG"}]]


def test_selection_and_edges_follow_the_eye(editor):
    screen = editor("spans", ["דוד בן גוריון נאם היום"], labels=["PER"])
    screen.press("ArrowLeft", "Shift+ArrowLeft")
    screen.press_on_layout("פ", "KeyP")
    screen.press("]", "{", "Enter")
    assert screen.exported() == [[{"start": 0, "end": 4, "type": "PER"}]]
