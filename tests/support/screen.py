"""The annotator's screen in a real browser, driven as an annotator drives it."""

from playwright.sync_api import expect

from support.server import checked

PASSWORD = "a long enough password"


def intercept(page, address, handler, **options):
    """`page.route` for an open page, which on its own can miss a request that follows at once."""
    page.route("**/healthz", lambda route: route.fulfill(status=204), times=1)
    page.route(address, handler, **options)
    while page.evaluate("fetch('/healthz').then(({ status }) => status)") != 204:
        pass


class Screen:
    """`project` is as its lead sees it, and `mine` as the annotator does."""

    def __init__(self, page, project, mine, errors):
        self.page, self.project, self.mine, self.errors = page, project, mine, errors
        self.expected_failures = []
        self.words = page.locator(".token .word")
        self.beneath = page.locator(".token .beneath")
        self.selected = page.locator(".token[aria-selected=true] .word")
        self.message = page.locator("#message")
        self.saving = page.locator("#saving")
        page.on("console", self._note)
        page.on("pageerror", lambda error: errors.append(str(error)))

    def _note(self, message):
        if message.type == "error" and not any(cause in message.text for cause in self.expected_failures):
            self.errors.append(message.text)

    def expect_failed_requests(self, cause):
        """Chromium logs every failed request as an error, even one that the page handles."""
        self.expected_failures.append(cause)

    def open(self):
        self.page.goto(f"{self.project.server.url}{self.project.page}/label")
        if "/sign-in" in self.page.url:
            self.sign_in()
        self.wait_for_item()

    def sign_in(self):
        expect(self.page.locator("input:focus")).to_be_visible()
        self.type(self.mine.client.name)
        self.press("Tab")
        self.type(f"{PASSWORD}\n")
        self.wait_for_item()

    def wait_for_item(self):
        expect(self.page.locator("#sheet")).to_be_visible()

    def another_tab(self):
        other = Screen(self.page.context.new_page(), self.project, self.mine, self.errors)
        other.open()
        return other

    def type(self, text):
        self.page.keyboard.type(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def devtools(self, command, **parameters):
        self.page.context.new_cdp_session(self.page).send(command, parameters)

    def press_on_layout(self, character, code):
        """Presses the physical key `code` on a layout where it types `character`."""
        self.devtools("Input.dispatchKeyEvent", type="keyDown", key=character, text=character, code=code)

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def wait_until_saved(self):
        expect(self.saving).to_have_text("Saved")

    def exported(self):
        """The project's labels, once the screen says that all is saved."""
        self.wait_until_saved()
        return [record["label"] for record in self.project.export()]

    def own(self, item):
        self.wait_until_saved()
        return checked(self.mine.call("GET", f"/items/{item['id']}/annotation"))["label"]
