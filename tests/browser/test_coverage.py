"""The coverage page in Chromium."""

from playwright.sync_api import expect

from support.samples import quads
from support.screen import PASSWORD


def test_the_page_fills_by_itself_and_one_click_queues_an_event(browser, service):
    project = service.project("attachment", evaluation_share=0, selector="sequential")
    lead = project.member("lead", password=PASSWORD)
    with browser.new_context() as context:
        context.request.post(f"{service.url}/sign-in", form={"name": lead.client.name, "password": PASSWORD})
        page = context.new_page()
        page.goto(f"{service.url}{project.page}/coverage")
        expect(page.get_by_role("link", name="Import a pool")).to_be_visible()
        project.upload([*quads(10, "verb"), *quads(9, start=10), {"tokens": ["sat", "it", "amid", "y"]}])
        expect(page.locator("#figures")).to_contain_text("90.0%")

        assert "amid" not in [item["tokens"][2] for item in lead.lease(3)]

        page.get_by_role("button", name="Queue 1: amid", exact=True).click()
        page.get_by_role("button", name="Withdraw: amid").click()
        expect(page.locator("#front")).to_contain_text("Nothing is queued.")
        page.get_by_role("link", name="amid", exact=True).click()
        expect(page.locator("mark")).to_have_text("amid")
        page.get_by_role("button", name="Put at the front of the queue").click()
        expect(page.locator("#front")).to_contain_text("1 of 1")
        page.get_by_role("link", name="Label", exact=True).click()
        expect(page.locator("#reasons")).to_contain_text("a lead asked for items with “amid”")
