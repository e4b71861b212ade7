"""What static/forms.js and the list of labels do in a browser."""

import pytest
from playwright.sync_api import expect

from skimcoat.app.services.accounts.people import add_user
from skimcoat.models.tasks import TASKS
from support.screen import intercept
from support.server import Project, checked


@pytest.fixture(scope="module")
def page(browser, service):
    errors, page = [], browser.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(service.url + add_user(service.database, "filler", admin=True))
    yield page
    page.close()
    assert errors == []


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_every_preset_goes_through_the_form(service, page):
    for task in TASKS.values():
        for title, labels in task.presets.items():
            page.goto(f"{service.url}/new-project?task={task.public_name}")
            page.get_by_label("Name", exact=True).fill(title)
            click(page, next(iter(task.presets)))
            click(page, title)
            click(page, "Create the project")
            page.wait_for_url("**/data")
            assert Project(service, title, service.admin).get()["labels"] == list(labels)


def test_what_was_typed_outlives_a_change_of_task_and_a_refusal(service, page):
    taken = service.project("tags").name
    page.goto(f"{service.url}/new-project")
    page.get_by_label("Name", exact=True).fill(taken)
    page.get_by_label("Labels to add").fill("PER Nom,Acc <b> SPARE")
    page.keyboard.press("Enter")
    page.get_by_label("Description of PER").fill("People")
    page.get_by_role("radio", name="Attachment").check()
    expect(page.get_by_label("Labels to add")).to_be_hidden()
    with page.expect_response("**/new-project?task=spans"):
        page.get_by_role("radio", name="Spans").check()
    page.get_by_label("Key of PER").fill("h")
    click(page, "Remove SPARE")
    click(page, "Move up <b>")
    colours = [page.get_by_label(f"Colour of {name}").input_value() for name in ("PER", "<b>", "Nom,Acc")]
    click(page, "Create the project")
    expect(page.locator("form .refusal")).to_contain_text("already a project called")
    page.get_by_label("Name", exact=True).fill("typed once")
    page.get_by_role("button", name="Create the project").dblclick()
    page.wait_for_url("**/data")
    made = Project(service, "typed once", service.admin).get()
    assert made["labels"] == ["PER", "<b>", "Nom,Acc"]
    assert made["label_details"]["PER"].items() >= {"key": "h", "description": "People"}.items()
    assert [details["colour"] for details in made["label_details"].values()] == colours


def test_a_form_whose_answer_was_lost_is_sent_again_safely(service, page):
    project = service.project("spans", labels=["A", "B"])
    page.goto(f"{service.url}{project.page}/settings")
    checked(project.call("PATCH", json={"labels": ["A", "B", "C"], "selector": "random"}))
    click(page, "Remove B")
    intercept(
        page, "**/settings", lambda route: (route.fetch(), route.fulfill(status=502, body="Bad")), times=1
    )
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("safe to send it again")
    click(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert project.get().items() >= {"labels": ["A", "C"], "selector": "random"}.items()
    page.reload()
    expect(page.get_by_role("status")).to_have_count(0)


def test_a_button_on_an_outdated_page_brings_the_new_page_and_says_why(service, page):
    project = service.project("tags", labels=["A"])
    change = checked(project.call("POST", "/renames", json={"old": "A", "new": "B"}))
    page.goto(f"{service.url}{project.page}/search/changes")
    checked(project.call("POST", f"/changes/{change['id']}/undo"))
    click(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("already undone")
    expect(page.get_by_text("undone", exact=True)).to_be_visible()


def test_a_poller_outlives_a_502_and_a_dropped_connection(service, page):
    project = service.project("tags")
    page.goto(service.url + project.page)
    page.route(service.url + project.page, lambda route: route.abort(), times=1)
    intercept(page, service.url + project.page, lambda route: route.fulfill(status=502, body="Bad"), times=1)
    with page.expect_event("requestfailed"):
        expect(page.get_by_role("alert")).to_contain_text("may be out of date")
        expect(page.locator("#dashboard")).not_to_contain_text("Bad")
    project.upload([{"tokens": ["a"]}])
    expect(page.locator("#loop")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
