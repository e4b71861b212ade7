from playwright.sync_api import expect

from support.server import checked

POOL = [{"tokens": row.split(), "document": "d"} for row in ("we cannot go they", "stay here")]


def repair(screen, *keys, words):
    screen.press("Alt+r", *keys)
    expect(screen.page.locator("#repair-dialog")).to_be_hidden()
    expect(screen.words).to_have_text(words.split())


def test_tags_are_kept_through_repairs_their_undo_and_a_colleagues_repair(editor):
    screen = editor("tags", POOL, labels=[*"ABCD"])
    screen.type("a b c d ")
    repair(screen, "Home", "ArrowDown", *["ArrowRight"] * 3, "Space", words="we can not go they")
    expect(screen.beneath).to_have_text([*"A––CD"])
    screen.page.reload()
    screen.wait_for_item()
    screen.press("Control+z")
    expect(screen.beneath).to_have_text([*"ABCD"])

    screen.click("Repair")
    screen.page.locator(".repair-token", has_text="they").click(position={"x": 2, "y": 10})
    screen.click("Split sentence")
    expect(screen.beneath).to_have_text([*"ABC"])
    screen.press("Enter")
    expect(screen.beneath).to_have_text(["D"])
    expect(screen.saving).to_have_text("Not saved yet: draft")
    repair(screen, "j", words="they stay here")
    screen.type("a b ")

    item = screen.page.locator("#sheet").get_attribute("data-item")
    theirs = {"action": "split_token", "version": 2, "token": 1, "at": 1}
    checked(screen.project.call("POST", f"/items/{item}/repairs", json=theirs))
    screen.expect_failed_requests("409")
    screen.press("Enter")
    expect(screen.page.locator("#refusal")).to_contain_text("repaired meanwhile")
    expect(screen.beneath).to_have_text([*"D––B"])
    screen.type("c c \n")
    assert screen.exported() == [[*"ABC"], [*"DCCB"]]


def test_the_editor_has_the_focus_before_the_key_that_follows_a_dialog(editor):
    screen = editor("tags", POOL, labels=[*"ABCD"])
    screen.click("Repair")
    focused_at_once = """async () => {
      await document.querySelector("dialog[open]").close();
      return document.activeElement.matches("#sheet :not(button)");
    }"""
    assert screen.page.evaluate(focused_at_once)


def test_spans_are_cut_with_their_sentence(editor):
    screen = editor("spans", POOL[:1], labels=["X"])
    screen.press("ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "x")
    repair(screen, "Home", "ArrowDown", "Backspace", words="wecannot go they")
    repair(screen, "End", "ArrowUp", "Enter", words="wecannot go")
    screen.press("Enter")
    expect(screen.words).to_have_text(["they"])
    screen.press("Enter")
    assert screen.exported() == [[{"start": 0, "end": 2, "type": "X"}], [{"start": 0, "end": 1, "type": "X"}]]


def test_a_reviewer_repairs_a_tree_while_ruling(editor):
    screen = editor("brackets", POOL, labels=["S", "NP", "VP", "/N", "/V", "/-NONE-"], model="collins")
    first, second = (item["id"] for item in screen.mine.lease(2))
    screen.mine.annotate(first, "(S (NP (N we)) (VP (V cannot) (VP (V go) (NP (-NONE- *)))) (NP (N they)))")
    screen.mine.call("POST", f"/items/{second}/skip")
    checked(screen.project.call("PUT", f"/members/{screen.mine.client.name}", json={"role": "reviewer"}))
    screen.page.goto(f"{screen.page.url}?item={first}")
    screen.wait_for_item()
    for keys, said in (
        (["j"], "Merged the sentences"),
        (["End", *["ArrowUp"] * 3, "Enter"], "Split the sentence"),
        ([], "Undone: Split"),
        ([], "Undone: Merged"),
        (["End", "ArrowUp", "Enter"], "Split the sentence"),
    ):
        screen.press(*(["Alt+r", *keys] if keys else ["Control+z"]))
        expect(screen.message).to_contain_text(said)
    screen.press("Enter")
    screen.page.wait_for_url(f"**/items/{first}")
    assert [record["label"] for record in screen.project.export()] == [
        "(S (NP (N we)) (VP (V cannot) (VP (V go) (NP (-NONE- *)))))"
    ]
    assert screen.project.get("/review?cause=repair")["items"][0]["guess"] == "(S (NP (N they)))"


def test_a_reviewer_repairs_everywhere_and_takes_it_back(editor, annotator):
    pool = [{"tokens": row.split()} for row in ("we cannot go", "they cannot stay")]
    screen = editor("spans", pool, labels=["A"])
    checked(screen.project.call("PUT", f"/members/{annotator.name}", json={"role": "reviewer"}))
    screen.page.reload()
    screen.wait_for_item()
    split = "Home", "ArrowDown", *["ArrowRight"] * 3, "e", "Space"
    repair(screen, *split, words="we can not go")
    expect(screen.page.locator("#message")).to_contain_text("in 2 items")
    screen.press("Control+z")
    expect(screen.words).to_have_text(["we", "cannot", "go"])
    repair(screen, *split, words="we can not go")
    screen.press("Enter")
    expect(screen.words).to_have_text(["they", "can", "not", "stay"])
    screen.press("Alt+r", "Home", "+")
    screen.type("the y")
    screen.page.locator("#repair-everywhere").click()
    screen.press("Enter")
    expect(screen.page.locator("#message")).to_contain_text("“the” and “y” in 1 item")
