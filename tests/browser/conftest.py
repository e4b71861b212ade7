import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.screen import PASSWORD, Screen
from support.server import Project, Server, checked

# This limit only stops a hung test. On a new machine, a first round waits for the kernels to compile.
expect.set_options(timeout=120_000)


@pytest.fixture(scope="package")
def browser():
    # The shell is the same engine without the browser's own windows, and opens a page for a fifth of the CPU.
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium: neither `chromium-headless-shell` nor `chromium` is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def service(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("service")) as server:
        yield server


@pytest.fixture(scope="package")
def annotator(service):
    return service.person(password=PASSWORD)


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that its session and its cache serve every test. Projects keep the tests apart."""
    return browser.new_context(viewport={"width": 1024, "height": 700})


@pytest.fixture
def editor(context, service, annotator):
    """Makes a project and opens its editor, signing in if need be. A console error fails the test."""
    errors = []

    def open_editor(task, pool, labelled=None, **settings):
        project = service.project(task, **{"selector": "sequential", "evaluation_share": 0, **settings})
        checked(project.call("PUT", f"/members/{annotator.name}", json={"role": "annotator"}))
        records = [{"tokens": row.split()} if isinstance(row, str) else row for row in pool]
        project.upload(records, mode="pool")
        if labelled:
            project.upload(labelled, mode="labelled")
            project.settled()
        screen = Screen(context.new_page(), project, Project(service, project.name, annotator), errors)
        screen.open()
        return screen

    yield open_editor
    for page in context.pages:
        page.close()
    context.set_offline(False)
    assert errors == []
