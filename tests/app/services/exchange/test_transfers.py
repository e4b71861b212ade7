"""The pages' long work is the worker's: importing an archive, and packing a release."""

import pytest
from sqlalchemy import func, select, update

from skimcoat.app.services.exchange import transfers as service
from skimcoat.app.services.exchange.archive import restore
from skimcoat.app.services.jobs import MOST_ATTEMPTS
from skimcoat.app.store.tables import transfer_parts, transfers
from support.forms import form_on, messages, next_page
from support.samples import quads
from support.server import checked
from support.zips import lines, unzipped, zipped

pytestmark = pytest.mark.both_engines


@pytest.fixture
def project(server):
    project = server.project("attachment", batch_size=10)
    project.upload([record | {"genre": "news"} for record in quads(20, "noun")])
    project.annotate(project.export()[0]["id"], "noun")
    project.settled()
    return project


def sent(server, project, name, content=None):
    archive = {"file": ("a.zip", content or project.call("GET", "/archive").content)}
    form = form_on(server.admin, "/new-project", "/archives")
    first, again = (form.send(archive, new_name=name) for _ in range(2))
    assert first.headers["location"] == again.headers["location"]
    return first.headers["location"]


def shown(server, page):
    server.work()
    return messages(server.admin.get(page))


def count_parts(server, page):
    with server.database.read() as connection:
        own = transfer_parts.c.transfer_id == int(page.rpartition("/")[2])
        return connection.scalar(select(func.count()).where(own))


def test_an_archive_is_sent_once_and_waits_for_answers(server, project):
    page = sent(server, project, "")
    assert 'hx-trigger="every' in server.admin.get(page).text
    assert "another name" in shown(server, page)
    assert "waits for your answer" in server.admin.get("/archives").text
    stale, name = form_on(server.admin, page), f"{project.name} moved"
    assert "cannot name a project" in messages(stale.send(new_name="a/b"))
    next_page(server.admin, form_on(server.admin, page).send(new_name=name))
    assert "Say who is who" in shown(server, page)
    discard = form_on(server.admin, page, "/stop")
    next_page(server.admin, form_on(server.admin, page).send(**{"person:admin": "same"}))
    assert f"{name} has arrived, with 20 items" in shown(server, page)
    assert 'hx-trigger="every' not in server.admin.get(page).text
    assert "no answer any more" in messages(stale.send(new_name="other"))
    assert "already been imported" in messages(discard.send())
    assert (count_parts(server, page), server.admin.get(f"/api/v1/projects/{name}").json()["items"]) == (
        0,
        20,
    )


def answered(server, project, name, content=None):
    page = sent(server, project, name, content)
    server.work()
    next_page(server.admin, form_on(server.admin, page).send(**{"person:admin": "same"}))
    return page


def test_the_page_shows_progress_and_stopping_stores_nothing(server, project, monkeypatch):
    page, seen = answered(server, project, "stopped"), []
    monkeypatch.setattr(service, "_SECONDS_BETWEEN_REPORTS", 0)
    check_models = restore.Checker.check_models

    def look_then_stop(*arguments):
        seen.append(messages(server.admin.get(page)))
        next_page(server.admin, form_on(server.admin, page, "/stop").send())
        check_models(*arguments)

    monkeypatch.setattr(restore.Checker, "check_models", look_then_stop)
    server.work()
    assert seen == ["Checking its models…"]
    assert server.admin.get("/api/v1/projects/stopped").status_code == 404


def test_a_damaged_archive_and_a_failing_worker_are_reported(server, project):
    form = form_on(server.admin, "/new-project", "/archives")
    assert "not a Skimcoat project archive" in messages(form.send({"file": ("a.zip", b"text")}))
    damaged = zipped(unzipped(project.call("GET", "/archive")) | {"items.jsonl": b"{}\n"})
    page = answered(server, project, "damaged", damaged)
    assert "items.jsonl, line 1" in shown(server, page)
    assert count_parts(server, page) == 0
    page = answered(server, project, "fatal")
    with server.database.write() as connection:
        connection.execute(update(transfers).values(attempts=MOST_ATTEMPTS))
    assert "The worker failed 5 times" in shown(server, page)


def test_a_release_is_packed_by_the_worker_and_kept_for_a_day(server, project):
    client, page = project.client, f"{project.page}/export"
    assert "at least one format" in messages(form_on(client, page, "/release").send(formats=[]))
    next_page(client, form_on(client, page, "/release").send(fields=["gnre"]))
    assert client.get(f"{page}/release").status_code == 404
    assert "No release was made. Unknown field 'gnre'" in shown(server, page)
    next_page(client, form_on(client, page, "/release").send(fields=["genre"], preset="huggingface"))
    assert "is kept for a day" in shown(server, page)
    assert 'http-equiv="refresh"' not in client.get(page).text
    assert 'http-equiv="refresh"' in client.get(f"{page}/release/state").text
    files = unzipped(client.get(f"{page}/release"))
    assert ("model.zip" in files, lines(files["data/train.jsonl"])[0]["genre"]) == (True, "news")
    with server.database.write() as connection:
        connection.execute(update(transfers).values(created_at=0))
    server.work()
    assert client.get(f"{page}/release").status_code == 404


def test_the_form_about_the_corpus_saves_only_what_was_changed(project):
    client = project.client
    form = form_on(client, f"{project.page}/export", "/publication")
    checked(project.call("PATCH", "", json={"licence": "MIT"}))
    assert "is not a language's code" in messages(form.send(language="Wolof"))
    assert "at most 50" in messages(form.send(dev_share="80"))
    next_page(client, form.send(language="wo", authors="A. One\r\n\r\n B.  Two", dev_share="7"))
    wanted = {"language": "wo", "licence": "MIT", "authors": ["A. One", "B. Two"], "dev_share": 0.07}
    assert project.get().items() >= wanted.items()
    assert "changed after you opened" in messages(form.send(licence="other"))
