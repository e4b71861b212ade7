"""A page that has been open while the project changed."""

from playwright.sync_api import expect

from support.screen import intercept
from support.server import checked
from support.teams import answer

SPANS = [{"start": 1, "end": 2, "type": "X"}]


def test_a_saved_label_that_is_repaired_and_left_is_said_to_be_out_until_it_is_saved_again(editor):
    screen = editor("spans", ["we cannot", "dogs bark"], labels=["X"])
    screen.press("End", "x", "Enter")
    assert screen.exported() == [SPANS]
    screen.press("Alt+ArrowUp", "Alt+r", "Home", "ArrowDown", *["ArrowRight"] * 3, "Space")
    expect(screen.message).to_contain_text("not exported until you save it again")
    screen.press(">")
    expect(screen.message).to_contain_text("is not exported")
    assert screen.exported() == []
    screen.press("Alt+ArrowUp")
    expect(screen.words).to_have_text(["we", "can", "not"])
    screen.press("Enter")
    assert screen.exported() == [[SPANS[0] | {"end": 3}]]


def test_a_label_for_a_removed_item_becomes_a_notice_and_an_unsent_one_stops_a_closing(editor):
    screen = editor("spans", ["birds sing"], labels=["X"])
    screen.expect_failed_requests("Failed to load")
    job = screen.project.upload([{"tokens": ["we", "cannot"]}], "mistaken.jsonl")
    screen.press("Enter")
    expect(screen.words).to_have_text(["we", "cannot"])
    checked(screen.project.call("DELETE", f"/imports/{job['id']}"))
    screen.project.upload([{"tokens": ["dogs", "bark"]}])
    screen.press("Enter")
    screen.click("1 notice")
    expect(screen.page.get_by_role("dialog")).to_contain_text("removed from the project")
    screen.click("Discard my label")
    screen.wait_until_saved()
    expect(screen.words).to_have_text(["dogs", "bark"])

    intercept(screen.page, "**/annotation", lambda route: route.abort())
    screen.press("Enter")
    with screen.page.expect_event("dialog") as asked:
        screen.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    screen.page.unroute("**/annotation")
    assert screen.exported() == [[], []]


def test_a_reply_typed_in_review_reaches_the_editor_and_reopens_the_item(editor):
    screen = editor("spans", ["we cannot", "dogs bark"], labels=["X"])
    checked(screen.project.call("PUT", f"/members/{screen.mine.client.name}", json={"role": "reviewer"}))
    screen.type("!Is it one?\n\n")
    assert screen.exported() == [[]]
    screen.page.goto(screen.project.server.url + screen.project.page)
    screen.type("cMark the next word\n")
    expect(screen.page.locator("#nothing")).to_be_visible()

    screen.open()
    expect(screen.page.get_by_role("button", name="1 notice")).to_be_visible()
    screen.press("Alt+m")
    expect(screen.page.get_by_role("dialog")).to_contain_text("Mark the next word")
    screen.click("Open the item")
    expect(screen.words).to_have_text(["we", "cannot"])
    screen.press("End", "x", "Enter")
    assert (screen.exported(), screen.mine.get("/flags?unread=true")) == ([SPANS], [])
    expect(screen.words).to_have_text(["dogs", "bark"])


def test_a_stale_decision_reloads_the_queue_and_a_stale_ruling_keeps_its_edits(editor):
    screen = editor("spans", ["dogs bark"], labels=["X"], overlap=2)
    screen.expect_failed_requests("409")
    project, page = screen.project, screen.page
    checked(project.call("PUT", f"/members/{screen.mine.client.name}", json={"role": "reviewer"}))
    answer(screen.mine, [[]])
    [item] = answer(project, [[{"start": 0, "end": 1, "type": "X"}]])
    page.goto(f"{project.server.url}{project.page}/review")
    checked(project.call("POST", f"/items/{item}/flag", json={"comment": "Wait"}))
    screen.press("1")
    expect(page.locator("#case")).to_contain_text("Wait")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")

    screen.press("e")
    screen.wait_for_item()
    checked(project.call("POST", f"/items/{item}/flag", json={"comment": "Again"}))
    screen.press("Home", "Backspace", "End", "x", "Enter")
    expect(page.locator("#refusal")).to_contain_text("your edits are kept")
    page.reload()
    expect(page.locator("#origin")).to_have_text("With your unsaved edits")
    screen.press("Enter")
    expect(page.locator("#nothing")).to_be_visible()
    assert [record["label"] for record in project.export()] == [SPANS]


def test_a_reopened_item_says_that_its_label_was_overruled_or_undone(editor):
    screen = editor("spans", ["we cannot", "dogs bark"], labels=["X", "Y"])
    screen.expect_failed_requests("Failed to load")
    screen.press("End", "x", "Enter")
    screen.wait_until_saved()
    project = screen.project
    fix = checked(project.call("POST", "/fixes", json={"search": {"name": "X"}, "to": "Y"}))
    screen.press("Alt+ArrowUp")
    expect(screen.message).to_contain_text("Another label counts")
    screen.press("Alt+ArrowDown")
    [saved, _] = project.get(f"/items/{project.export()[0]['id']}")["annotations"]
    for change in (fix["id"], saved["change_id"]):
        checked(project.call("POST", f"/changes/{change}/undo"))
    screen.press("Alt+ArrowUp")
    expect(screen.page.locator("#refusal")).to_contain_text("has been undone")
    screen.press("Enter")
    assert screen.exported() == [SPANS]
