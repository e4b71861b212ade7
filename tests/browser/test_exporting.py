"""The Export page, and moving a project through the New project page."""

import json
from zipfile import ZipFile

from playwright.sync_api import expect

from support.samples import quads
from support.screen import PASSWORD
from support.server import Project


def test_an_administrator_exports_releases_and_moves_a_project(browser, service):
    project = service.project("attachment", batch_size=1000, select_after=1000)
    project.upload(quads(10, "noun") + quads(10, start=10))
    annotator = project.member()
    [item] = annotator.lease()
    annotator.annotate(item["id"], "verb")
    administrator, page = service.person(admin=True, password=PASSWORD), browser.new_page()
    page.request.post(f"{service.url}/sign-in", form={"name": administrator.name, "password": PASSWORD})

    def download(role, name):
        with page.expect_download() as saved:
            page.get_by_role(role, name=name).click()
        return saved.value.path()

    page.goto(f"{service.url}{project.page}/export")
    page.get_by_role("radio", name="Chosen at random").check()
    expect(page.get_by_text("1 labelled item, in import order")).to_be_visible()
    assert json.loads(download("link", "Download the labels").read_bytes())["id"] == item["id"]
    page.get_by_role("checkbox", name="csv").check()
    with ZipFile(download("button", "Download a release")) as release:
        assert {"quads/train.txt", "jsonl/train.jsonl", "csv/train.csv"} <= set(release.namelist())
    archive = download("link", "Download the archive")

    page.goto(f"{service.url}/new-project")
    page.get_by_label("Project archive").set_input_files(archive)
    submit = page.get_by_role("button", name="Import the archive")
    submit.click()
    expect(page.get_by_role("alert")).to_contain_text("another name")
    page.get_by_label("Call it").fill("<i>moved")
    submit.click()
    page.get_by_label("The same person").check()
    submit.click()
    expect(page.get_by_role("status")).to_contain_text("<i>moved has arrived, with 20 items, 11 of them")
    assert Project(service, "<i>moved", annotator.client).get()["mine"] == 1
    page.close()


def test_a_lead_exports_only_the_reliable_predictions(browser, service):
    project = service.project("attachment", evaluation_share=0)
    unknown = {"tokens": ["sat", "down", "amid", "x"]}
    project.upload([*quads(40, "noun"), *quads(3, start=40), unknown])
    project.settled()
    lead, page = service.person(admin=True, password=PASSWORD), browser.new_page()
    page.request.post(f"{service.url}/sign-in", form={"name": lead.name, "password": PASSWORD})
    page.goto(f"{service.url}{project.page}/export")
    least = page.get_by_label("Least confidence")
    expect(least).to_be_hidden()
    page.get_by_role("radio", name="With predictions").check()
    least.fill("90")
    expect(page.get_by_role("alert")).to_contain_text("For 90%, give 0.9")
    least.fill("0.6")
    expect(page.get_by_text("which is at least 0.6")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download the labels").click()
    records = map(json.loads, saved.value.path().read_text().splitlines())
    assert [record["source_id"] for record in records if record["label"] is None] == ["q40", "q41", "q42"]
    page.close()
