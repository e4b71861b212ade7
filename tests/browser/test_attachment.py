from playwright.sync_api import expect

from support.samples import sample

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


def test_keys_typed_faster_than_items_arrive_reach_the_right_items(editor):
    screen = editor("attachment", QUADS)
    screen.type("vnnvvnvn")
    expect(screen.page.locator("#stage")).to_contain_text("fork8")
    assert "".join(label[0] for label in screen.exported()) == "vnnvvnvn"


def test_a_held_key_answers_once(editor):
    screen = editor("attachment", QUADS)
    for _ in range(3):
        screen.page.keyboard.down("v")
    assert screen.exported() == ["verb"]


def test_a_new_round_arrives_and_leaves_the_item_alone(editor):
    screen = editor("attachment", sample("attachment")[:60], selector="uncertainty", batch_size=4)
    expect(screen.page.locator("#round")).to_have_text("No model yet")
    expect(screen.page.locator("#reasons")).to_contain_text("no model yet")
    screen.type("vnvn")
    assert len(screen.exported()) == 4
    shown = screen.page.locator("#stage").inner_text()
    expect(screen.page.locator("#round")).to_have_text("Round 1")
    assert screen.page.locator("#stage").inner_text() == shown

    # How many items the editor had leased before the round depends on how fast the answers were delivered.
    for item in screen.mine.lease(8):
        if item["round"] == 0:
            screen.press("v")
            screen.wait_until_saved()
    expect(screen.page.locator("#reasons")).not_to_contain_text("no model yet")
    expect(screen.page.locator(".guess")).to_contain_text("Show the model's guess")
    screen.press("g")
    expect(screen.page.locator(".guess")).to_contain_text(f"the {screen.mine.lease()[0]['suggestion']}")
