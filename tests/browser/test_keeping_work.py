from playwright.sync_api import expect

from support.screen import PASSWORD, intercept
from support.server import checked

LABELS = ["NOUN", "VERB"]
POOL = ["cats sleep", "dogs bark", "birds sing", "fish swim", "bees hum"]
RIGHT = ["NOUN", "VERB"]


def test_a_draft_survives_reload_and_leaves_no_ghost(editor):
    screen = editor("tags", POOL, labels=LABELS)
    screen.type("n ")
    expect(screen.saving).to_have_text("Not saved yet: draft")
    screen.page.reload()
    expect(screen.beneath).to_have_text(["NOUN", "–"])
    screen.press("v", "Space", "Enter")
    assert screen.exported() == [RIGHT]
    screen.page.reload()
    expect(screen.words).to_have_text(["dogs", "bark"])
    expect(screen.saving).to_have_text("Saved")


def test_labels_and_corrections_made_offline_arrive_later(editor):
    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("ERR_INTERNET_DISCONNECTED")
    screen.page.context.set_offline(True)
    screen.type("n n \n")
    screen.press("Alt+ArrowUp", "End")
    screen.type("v \nn v \nn v \n")
    expect(screen.saving).to_have_text("Not saved yet: 4 waiting")
    expect(screen.page.get_by_role("heading", name="Waiting for the server")).to_be_visible()
    screen.page.context.set_offline(False)
    assert screen.exported() == [RIGHT] * 3
    expect(screen.words).to_have_text(["fish", "swim"])


def test_a_label_outlasts_a_killed_server(editor, service):
    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("net::ERR_")
    service.kill()
    try:
        screen.type("n v \n")
        expect(screen.saving).to_have_text("Not saved yet: 1 waiting")
    finally:
        service.start()
    assert screen.exported() == [RIGHT]


def test_an_item_waiting_in_the_outbox_is_not_shown_again(editor):
    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("ERR_FAILED")
    intercept(screen.page, "**/annotation", lambda route: route.abort())
    screen.type("n v \n")
    screen.page.reload()
    expect(screen.words).to_have_text(["dogs", "bark"])
    expect(screen.saving).to_have_text("Not saved yet: 1 waiting")
    screen.page.unroute("**/annotation")
    assert screen.exported() == [RIGHT]


def test_a_correction_follows_a_label_whose_answer_was_lost(editor):
    def lose_answer(route):
        route.fetch()
        route.abort()

    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("ERR_FAILED")
    intercept(screen.page, "**/annotation", lose_answer, times=1)
    screen.type("n n \n")
    expect(screen.saving).to_have_text("Not saved yet: 1 waiting")
    screen.press("Alt+ArrowUp", "End", "v", "Space", "Enter")
    assert screen.exported() == [RIGHT]


def test_work_survives_signing_in_again(editor):
    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("401")
    screen.page.context.clear_cookies()
    screen.type("n v \nn ")
    screen.page.get_by_role("link", name="Sign in again").press("Enter")
    screen.sign_in()
    expect(screen.beneath).to_have_text(["NOUN", "–"])
    screen.type("v \n")
    assert screen.exported() == [RIGHT] * 2


def test_labels_never_go_out_under_the_next_person_to_sign_in(editor, service):
    screen = editor("tags", POOL, labels=LABELS)
    screen.expect_failed_requests("401")
    colleague = screen.project.member(password=PASSWORD).client.name
    screen.page.request.post(f"{service.url}/sign-in", form={"name": colleague, "password": PASSWORD})
    try:
        screen.type("n v \n")
        expect(screen.page.get_by_role("link", name="Sign in again")).to_be_visible()
        assert screen.project.get()["labelled"] == 0
        screen.page.context.clear_cookies()
        screen.page.get_by_role("link", name="Sign in again").press("Enter")
        screen.sign_in()
        assert screen.exported() == [RIGHT]
    finally:
        screen.page.context.clear_cookies()


def test_two_tabs_share_one_item(editor):
    screen = editor("tags", POOL, labels=LABELS)
    other = screen.another_tab()
    screen.type("n ")
    expect(other.beneath).to_have_text(["NOUN", "–"])
    other.press("End", "v", "Space", "Enter")
    expect(screen.words).to_have_text(["dogs", "bark"])
    screen.type("n v \n")
    assert screen.exported() == [RIGHT] * 2
    expect(other.saving).to_have_text("Saved")


def test_a_refused_label_comes_back_with_the_reason(editor):
    screen = editor("tags", POOL, labels=[*LABELS, "X"])
    screen.expect_failed_requests("422")
    checked(screen.project.call("PATCH", json={"labels": LABELS}))
    screen.type("n x \n")
    expect(screen.saving).to_have_text("Not saved yet: 1 label refused")
    screen.type("n v \n")
    expect(screen.page.locator("#refusal")).to_contain_text("'X'")
    expect(screen.beneath).to_have_text(["NOUN", "X"])
    screen.press("End", "v", "Space", "Enter")
    assert screen.exported() == [RIGHT] * 2


def test_a_label_from_elsewhere_is_replaced_only_on_purpose(editor):
    screen = editor("tags", POOL[:1], labels=LABELS)
    screen.expect_failed_requests("409")
    (item,) = screen.mine.lease()
    screen.mine.annotate(item["id"], ["VERB", "VERB"])
    screen.type("n v \n")
    expect(screen.page.locator("#refusal")).to_contain_text("another label")
    screen.press("Enter")
    assert screen.exported() == [RIGHT]


def test_the_browser_forgets_erased_items_and_keeps_its_other_work(editor):
    pool = [{"tokens": row.split(), "document": "one"} for row in POOL]
    screen = editor("tags", pool, labels=LABELS, overlap=2)  # So that no suggestion arrives.
    screen.type("n v \n")
    expect(screen.words).to_have_text(["dogs", "bark"])
    screen.wait_until_saved()
    screen.type("n ")
    expect(screen.beneath).to_have_text(["NOUN", "–"])
    own = "([key]) => key.includes(JSON.parse(config.textContent).draftKey)"
    stored = f"JSON.stringify(Object.entries(localStorage).filter({own}))"
    assert "cats" in screen.page.evaluate(stored)
    checked(screen.project.call("DELETE", f"/items/{screen.project.get('/items')['items'][0]['id']}"))
    screen.page.reload()
    expect(screen.beneath).to_have_text(["NOUN", "–"])
    assert "cats" not in screen.page.evaluate(stored)
