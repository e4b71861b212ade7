import re

from playwright.sync_api import expect

from support.samples import sample
from support.screen import intercept

QUADS = [f"ate pizza with fork{number}" for number in range(12)]


def test_the_four_words_are_marked_in_their_sentence(editor):
    text = "With Kate we ate a (big) pizza with a fork."
    screen = editor("attachment", [{"tokens": ["ate", "pizza", "with", "fork"], "text": text}])
    expect(screen.page.locator("#stage")).to_have_text(text)
    expect(screen.page.locator("mark")).to_have_text(["ate", "pizza", "with", "fork"])
    screen.press("Enter")
    expect(screen.message).to_contain_text("Press v")
    screen.press("v")
    assert screen.exported() == ["verb"]


def test_a_key_pressed_while_an_item_loads_answers_nothing(editor):
    screen = editor("attachment", QUADS)
    intercept(screen.page, "**/leases", lambda route: None)
    screen.type("nnnv")
    expect(screen.page.get_by_role("heading", name="Loading…")).to_be_visible()
    expect(screen.message).to_contain_text("that key did nothing")
    screen.page.unroute("**/leases")
    expect(screen.page.locator("#stage")).to_contain_text("fork3")
    assert screen.exported() == ["noun"] * 3


def test_a_held_key_answers_once(editor):
    screen = editor("attachment", QUADS)
    for _ in range(3):
        screen.page.keyboard.down("v")
    assert screen.exported() == ["verb"]


def test_a_new_round_arrives_and_leaves_the_item_alone(editor):
    screen = editor("attachment", sample("attachment")[:60], selector="uncertainty", batch_size=4)
    expect(screen.page.locator("#round")).to_have_text("No round yet")
    expect(screen.page.locator("#reasons")).to_contain_text("no model yet")
    for key in "vnvn":
        screen.wait_for_item()
        screen.press(key)
    assert len(screen.exported()) == 4
    shown = screen.page.locator("#stage").inner_text()
    # On a busy machine the import's own round can come late, and find the first labels.
    expect(screen.page.locator("#round")).to_have_text(re.compile("Round [12]"))
    assert screen.page.locator("#stage").inner_text() == shown

    # How many items the editor had leased before the round depends on how fast the answers were delivered.
    for item in screen.mine.lease(8):
        if item["round"] == 0:
            screen.wait_for_item()
            screen.press("v")
            screen.wait_until_saved()
    expect(screen.page.locator("#reasons")).not_to_contain_text("no model yet")
    expect(screen.page.locator(".guess")).to_contain_text("Show the model's guess")
    screen.press("g")
    expect(screen.page.locator(".guess")).to_contain_text(re.compile("guess: the (noun|verb)"))
