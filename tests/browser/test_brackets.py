import json

import pytest
from playwright.sync_api import expect

from skimcoat.models import trees
from skimcoat.models.trees.notation import read_tree
from support.samples import sample
from support.screen import intercept
from support.server import wait_for


def tagged(words, tags):
    return {"tokens": words.split(), "tags": tags.split()}


LABELS = "S NP VP PP SBAR /DT /NN /NNS /VBD /IN /PRP /. /, /-LRB- /-RRB-"
SAW = tagged("She saw the man with a hat .", "PRP VBD DT NN IN DT NN .")
MAN, HAT = "(NP (DT the) (NN man))", "(PP (IN with) (NP (DT a) (NN hat)))"
HIGH = f"(S (NP-SBJ (PRP She)) (VP (VBD saw) {MAN} {HAT}) (. .))"
LOW = f"(S (NP-SBJ (PRP She)) (VP (VBD saw) (NP {MAN} {HAT})) (. .))"
FERRY = tagged("The council approved a plan for the ferry on Monday .", "DT NN VBD DT NN IN DT NN IN NNP .")


@pytest.fixture
def by_hand(editor):
    """An editor with no parser behind it."""
    return lambda *pool, labels=LABELS: editor("brackets", pool, labels=labels.split())


@pytest.fixture
def assisted(editor):
    return lambda *pool: editor("brackets", pool, sample("brackets")[:120])


def node(screen, name):
    return screen.page.get_by_role("treeitem", name=name).first


def text_area(screen):
    return screen.page.get_by_label("Bracket text")


def on_screen(screen):
    screen.press(":")
    text = " ".join(text_area(screen).input_value().split())
    screen.press("Escape")
    return text


def enter_text(screen, text):
    screen.press(":", "Control+a")
    screen.page.keyboard.insert_text(text)
    screen.press("Enter")


def write(screen, text):
    enter_text(screen, text)
    expect(text_area(screen)).to_be_hidden()


def play(screen, script):
    """Capitalised steps are keys, < > ^ are arrows, << >> are with Shift, and the rest is typed."""
    keys = {
        "<": "ArrowLeft",
        ">": "ArrowRight",
        "^": "ArrowUp",
        "<<": "Shift+ArrowLeft",
        ">>": "Shift+ArrowRight",
    }
    for step in script.split():
        if step in keys or step[0].isupper():
            screen.press(keys.get(step, step))
        else:
            screen.type(step)


def parsed(screen, *keys):
    screen.press(*keys)
    expect(screen.page.locator(".parser-status")).not_to_have_text(["Parsing…"])
    expect(screen.message).to_have_text("")
    return on_screen(screen)


def spans(text):
    return set(trees.constituents(read_tree(text)))


def test_a_tree_is_built_from_flat(by_hand):
    screen = by_hand(SAW)
    play(screen, "End < << n << p < << n > << << v < np-sbj Enter Enter")
    expect(screen.message).to_contain_text("no label yet")
    play(screen, "s Enter Enter")
    assert screen.exported() == [HIGH]


def test_untagged_words_are_typed_in_a_row_and_hold_back_saving(by_hand):
    screen = by_hand("cats , ( slept .")
    play(screen, "nns Space Enter")
    expect(screen.message).to_have_text("Not saved: 4 words still without a tag.")
    play(screen, ", Space -l Space v Space . Space ^ s Enter Enter")
    assert screen.exported() == ["(S (NNS cats) (, ,) (-LRB- -LRB-) (VBD slept) (. .))"]


def test_one_key_moves_an_attachment_either_way_and_is_undone(by_hand):
    screen = by_hand(SAW)
    write(screen, LOW)
    play(screen, "End < ArrowDown > ArrowDown > ,")
    assert on_screen(screen) == HIGH
    screen.press(".")
    assert on_screen(screen) == LOW
    screen.press("Control+z")
    screen.page.reload()
    screen.wait_for_item()
    screen.press("Enter")
    assert screen.exported() == [HIGH]


def test_bracket_text_is_checked_with_the_position_of_an_error(by_hand):
    screen = by_hand(SAW)
    verdict = screen.page.locator("#text-verdict")
    for text, at, complaint in [
        (HIGH.replace("man", "men"), "men", "'men' stands where token 4, 'man', is due."),
        (HIGH.replace("(PP", "(QQ"), "QQ", "QQ is not a category"),
        (HIGH[:-1], "(S", "This ( is never closed"),
    ]:
        enter_text(screen, text)
        expect(verdict).to_contain_text(f"Line 1, column {text.index(at) + 1}: {complaint}")
        expect(text_area(screen)).to_have_js_property("selectionStart", text.index(at))
        screen.press("Escape")
    screen.press(":", "Control+a")
    screen.type(HIGH.replace("-SBJ", "-SBJ?"))
    play(screen, "Enter Enter")
    assert screen.exported() == [HIGH.replace("-SBJ", "-SBJ?")]


def test_without_a_connection_a_tree_is_edited_and_saved_but_its_text_waits(by_hand):
    screen = by_hand(SAW)
    screen.expect_failed_requests("ERR_INTERNET_DISCONNECTED")
    screen.page.context.set_offline(True)
    enter_text(screen, LOW)
    expect(screen.page.locator("#text-verdict")).to_contain_text("Not checked. The server cannot be reached.")
    screen.page.context.set_offline(False)
    screen.click("Save")
    expect(screen.page.get_by_role("heading", name="All done")).to_be_visible()
    screen.page.context.set_offline(True)
    play(screen, "Alt+ArrowUp End < ArrowDown > ArrowDown > , : Enter Enter")
    expect(screen.saving).to_have_text("Not saved yet: 1 waiting")
    screen.page.context.set_offline(False)
    assert screen.exported() == [HIGH]


def test_a_draft_and_an_unsent_label_stored_by_the_first_release_are_kept(by_hand):
    screen = by_hand(SAW, tagged("cats slept", "NNS VBD"))
    unsent, drafted = screen.mine.lease(2)
    words = [{"label": "NNS", "start": 0, "end": 1}, {"label": "VBD", "start": 1, "end": 2}]
    trace = {"at": 2, "tree": {"label": "-NONE-", "word": "*"}}
    tree = {"label": "S", "start": 0, "end": 2, "children": words, "silent": [trace], "fixed": True}
    records = {
        "outbox:k": {
            "key": "k",
            "at": 1,
            "kind": "annotation",
            "revision": 0,
            "item": unsent | {"suggestion": LOW},
            "body": {"label": HIGH, "seconds": 3},
        },
        f"draft:{drafted['id']}": {
            "item": drafted | {"suggestion": "(NP (NNS cats) (VBD slept))"},
            "seconds": 2,
            "at": 1,
            "value": {"tree": tree, "outer": [], "forbidden": []},
        },
    }
    prefix = json.loads(screen.page.locator("#config").text_content())["draftKey"]
    for key, record in records.items():
        stored = [f"skimcoat:{prefix}:{key}", json.dumps(record)]
        screen.page.evaluate("stored => localStorage.setItem(...stored)", stored)
    screen.open()
    screen.press("Enter")
    assert screen.exported() == [HIGH, "(S (NNS cats) (VBD slept) (-NONE- *))"]


def test_silent_leaves_move_up_when_their_parent_is_removed(by_hand):
    screen = by_hand("cats slept")
    write(screen, "( (S (NNS cats) (VP (VBD slept) (NP (-NONE- *T*-1)))) (ID story,.1))")
    play(screen, "End ^ Backspace ^ F2 -tpc Enter Enter")
    assert screen.exported() == ["( (S-TPC (NNS cats) (VBD slept) (NP (-NONE- *T*-1))) (ID story,.1))"]


def test_without_a_parser_the_reason_is_shown_and_no_bracket_is_left(by_hand):
    screen = by_hand(SAW)
    screen.expect_failed_requests("409")
    play(screen, "> > >> =")
    expect(screen.message).to_contain_text("no parser yet")
    expect(screen.page.locator(".tree .phrase")).to_have_count(1)
    expect(screen.saving).to_have_text("Saved")
    play(screen, "n Enter")
    assert MAN in on_screen(screen)


def test_text_that_is_not_applied_is_kept_and_holds_back_saving(by_hand):
    screen = by_hand(SAW)
    screen.press(":", "Control+a")
    screen.page.keyboard.insert_text(HIGH[:-1])
    expect(screen.saving).to_have_text("Not saved yet: draft")
    screen.press("Escape", "Enter")
    expect(screen.message).to_contain_text("not applied yet")
    screen.page.reload()
    expect(text_area(screen)).to_have_value(HIGH[:-1])
    screen.press("Control+End", ")", "Enter", "Enter")
    assert screen.exported() == [HIGH]


def test_a_tree_is_made_by_clicks_alone_on_a_phone_with_no_label_set(by_hand):
    screen = by_hand("Cats were fed", labels="")
    screen.page.set_viewport_size({"width": 390, "height": 664})

    def tap(*names):
        for name in names:
            screen.page.get_by_role("button", name=name, exact=True).click()

    tap("NNS", "VBD", "VBN")
    screen.words.nth(2).click()
    screen.click("Empty")
    tap("*")
    screen.click("Later")
    tap("NP")
    screen.click("Select to")
    screen.words.nth(1).click()
    tap("VP")
    screen.words.nth(0).click()
    tap("NP")
    screen.click("Relabel")
    tap("-1", "-SBJ")
    screen.page.locator(".tree .phrase .name").first.click()
    tap("S")
    expect(screen.words.last).to_be_in_viewport(ratio=1)
    assert screen.page.evaluate("document.documentElement.scrollWidth") <= 390
    screen.click("Save")
    assert screen.exported() == ["(S (NP-SBJ-1 (NNS Cats)) (VP (VBD were) (VBN fed) (NP (-NONE- *))))"]


def test_the_mouse_alone_makes_a_phrase_across_brackets(by_hand):
    screen = by_hand(SAW)
    write(screen, HIGH)
    screen.words.nth(3).drag_to(screen.words.nth(6))
    screen.page.get_by_role("button", name="NP", exact=True).click()
    node(screen, "PP with").click()
    screen.click("Remove")
    screen.click("Save")
    made = "(DT the) (NP (NN man) (IN with) (NP (DT a) (NN hat)))"
    assert screen.exported() == [HIGH.replace(f"{MAN} {HAT}", made)]


def test_hebrew_runs_from_the_right_and_takes_new_labels(by_hand):
    screen = by_hand({"tokens": ["הילד", "אכל", "תפוח"], "tags": ["N", "V", "N"]}, labels="")
    first, last = (node(screen, name).bounding_box()["x"] for name in ("N הילד", "N תפוח"))
    assert first > last
    play(screen, "< << v ^ ip Enter Enter")
    assert screen.exported() == ["(ip (N הילד) (VP (V אכל) (N תפוח)))"]


def test_a_required_constituent_repairs_the_rest_and_one_undo_takes_it_back(assisted):
    screen = assisted(FERRY)
    play(screen, "Home ^ F2 -sbj Enter")
    before = on_screen(screen)
    assert not any(span[:2] == (3, 10) for span in spans(before))
    play(screen, "Home ^ > ArrowDown >")
    play(screen, "ArrowDown ArrowDown" + " Control+Shift+ArrowRight" * 6)
    after = parsed(screen, "=")
    assert (3, 10, "NP") in spans(after)
    assert after.startswith("(S (NP-SBJ")
    expect(screen.page.locator(".tree .changed").first).to_be_visible()
    screen.press("Control+z")
    assert on_screen(screen) == before
    play(screen, "Control+y Enter")
    assert screen.exported()[0] == after


def test_other_parses_and_a_forbidden_constituent(assisted):
    screen = assisted(FERRY)
    best = on_screen(screen)
    second = parsed(screen, "2")
    expect(screen.page.locator(".tree .changed").first).to_be_visible()
    assert len({best, second, parsed(screen, "3")}) == 3
    assert parsed(screen, "1") == best
    play(screen, "Home ^")
    assert (0, 2, "NP") in spans(best) - spans(parsed(screen, "-"))


def test_a_late_parse_does_not_overwrite_an_edit(assisted):
    screen = assisted(FERRY)
    held = []
    intercept(screen.page, "**/parses", lambda route: held.append(route))
    # A page that is already open may send a request before it learns of the route.
    screen.open()
    play(screen, "2 Home ^ Backspace")
    edited = wait_for(lambda: (text := on_screen(screen)) and held and text)
    with screen.page.expect_request_finished(lambda request: request.url.endswith("/parses")):
        held[0].continue_()
    screen.press("Enter")
    assert screen.exported()[0] == edited
    assert (0, 2, "NP") not in spans(edited)


def test_suggested_function_tags_are_shown_and_saved_and_a_persons_outlast_a_parse(assisted):
    screen = assisted(FERRY)
    subject = node(screen, "NP-SBJ")
    expect(subject).to_contain_text("NP-SBJ")
    expect(screen.page.locator("[role=treeitem].required")).to_have_count(0)
    assert "(PP-TMP (IN on)" in parsed(screen, "1")
    node(screen, "PP-TMP").click()
    play(screen, "F2 pp-loc Enter")
    text = parsed(screen, "2")
    assert "(PP-LOC (IN on)" in text
    assert "(NP-SBJ (DT The) (NN council))" in text
    screen.press("Enter")
    assert text in screen.exported()
