import json
import shutil
from importlib.resources import files

import pytest
from playwright.sync_api import expect, sync_playwright

from support.screen import PASSWORD, Screen
from support.server import Server

# This limit only stops a hung test.
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium: no `chromium` is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def service(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("service")) as server:
        yield server


@pytest.fixture
def sample():
    def read(task):
        text = (files("skimcoat.app") / "samples" / f"{task}.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    return read


@pytest.fixture
def editor(browser, service):
    """Makes a project, and signs an annotator in to its editor. Any error in the console fails the test."""
    context = browser.new_context(viewport={"width": 1024, "height": 700})
    errors = []

    def open_editor(task, pool, labelled=None, **settings):
        project = service.project(task, **{"selector": "sequential", "evaluation_share": 0, **settings})
        project.upload(
            [{"tokens": row.split()} if isinstance(row, str) else row for row in pool], mode="pool"
        )
        if labelled:
            project.upload(labelled, mode="labelled")
            project.settled()
        screen = Screen(context.new_page(), project, project.member(password=PASSWORD), errors)
        screen.open()
        screen.sign_in()
        return screen

    yield open_editor
    context.close()
    assert errors == []
