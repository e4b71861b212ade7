"""A lead finds errors, mends them and takes it back."""

import pytest
from playwright.sync_api import expect

from skimcoat.app.services.accounts.people import add_user
from support.server import wait_for


@pytest.fixture(scope="module")
def page(browser, service):
    errors, page = [], browser.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(service.url + add_user(service.database, "finder", admin=True))
    yield page
    page.close()
    assert errors == []


def project_with(service, page, *records):
    project = service.project("tags")
    project.upload([{"tokens": text.split(), "label": list(tags)} for text, tags in records])
    page.goto(f"{service.url}{project.page}/search")
    return project


def labels(project):
    return ["".join(record["label"]) for record in project.export()]


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def test_ticked_hits_are_fixed_and_a_label_is_merged_and_restored(service, page):
    project = project_with(service, page, ("we <i>saw it", "PNP"), ("a <i>saw broke", "DNV"))
    page.get_by_label("Words", exact=True).fill("<I>SAW")
    click(page, "Search")
    expect(page.locator("mark")).to_have_text(["<i>saw"] * 2)
    page.get_by_label("Change to").select_option("V")
    click(page, "Preview ticked")
    expect(page.get_by_role("alert")).to_contain_text("Tick the hits")
    page.get_by_label("Tick hit 1").check()
    page.get_by_label("Change to").select_option("V")
    click(page, "Preview ticked")
    click(page, "Change 1 item")
    expect(page.get_by_role("status")).to_contain_text("1 item changed")
    assert labels(project) == ["PVP", "DNV"]

    page.get_by_label("The label to rename").select_option("P")
    page.get_by_label("becomes").fill("N")
    click(page, "Preview")
    click(page, "Merge")
    expect(page.get_by_role("row", name="P merged into N")).to_contain_text("finder")
    assert labels(project) == ["NVN", "DNV"]
    click(page, "Undo")
    expect(page.get_by_text("undone", exact=True)).to_be_visible()
    assert labels(project) == ["PVP", "DNV"]


def test_one_click_accepts_a_proposal_and_one_takes_it_back(service, page):
    project = project_with(
        service, page, ("we saw boats now", "PNNX"), *((f"we saw boats {n}", "PVNX") for n in range(20))
    )
    click(page, "Likely mistakes", "link")
    click(page, "Look for mistakes")
    wait_for(lambda: project.get("/suspects")["finished_at"])
    click(page, "Accept")
    expect(page.get_by_text("accepted")).to_be_visible()
    assert labels(project)[0] == "PVNX"
    click(page, "Undo")
    click(page, "It is right")
    expect(page.get_by_text("right as it is")).to_be_visible()
    assert labels(project)[0] == "PNNX"
    page.reload()
    expect(page.get_by_text("Nothing is left to decide")).to_be_visible()


def test_right_to_left_text_has_its_earlier_words_on_the_right(service, page):
    project = project_with(service, page, ("IBM הודיעה היום על מחשב חדש", "NVXPNA"))
    page.goto(f"{service.url}{project.page}/search?words=היום")
    before, hit, after = (page.locator(part).bounding_box()["x"] for part in (".before", "mark", ".after"))
    assert before > hit > after
