"""Readiness, metrics and the log."""

import logging
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import insert, update

from skimcoat.app.logs import Lines
from skimcoat.app.services import heartbeat
from skimcoat.app.services.accounts.people import add_user
from skimcoat.app.services.projects.project import find_project
from skimcoat.app.store import tables
from skimcoat.app.store.migrate import revisions
from support.samples import quads
from support.server import Server, checked, wait_for

SCRAPE_TOKEN = "only-for-the-scraper"
SCRAPER = {"Authorization": f"Bearer {SCRAPE_TOKEN}"}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    settings = {"web_processes": 2, "worker": False, "metrics_token": SCRAPE_TOKEN, "log_level": "debug"}
    with Server(tmp_path_factory.mktemp("watched"), **settings) as running:
        yield running


def samples(response, **labels):
    assert response.is_success, response.text
    return {
        sample.name.removeprefix("skimcoat_"): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
        if sample.labels == labels
    }


def ready(server):
    """A busy machine may be too slow at first."""
    return wait_for(lambda: (found := server.client().get("/readyz")).is_success and found.json())


def set_schema(server, revision):
    with server.database.write() as connection:
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{revision}'")


@pytest.mark.slow
def test_readiness_needs_the_schema_and_not_the_worker(watched):
    probe = watched.client()
    assert ready(watched) == {"ready": True, "database": "ok", "worker": False}
    heartbeat.beat(watched.database)
    assert ready(watched)["worker"]
    set_schema(watched, "9999")
    unready, alive = probe.get("/readyz"), probe.get("/healthz")
    set_schema(watched, revisions()[-1])
    assert (unready.status_code, alive.status_code) == (503, 200)
    assert not unready.json()["ready"]


def test_a_database_that_hangs_or_fails_is_not_ready(postgres, tmp_path):
    with Server(
        tmp_path, database_url=postgres.new_database(), worker=False, metrics_token=SCRAPE_TOKEN
    ) as server:
        probe = server.client()
        with server.database.write() as connection:
            connection.exec_driver_sql("LOCK TABLE alembic_version")
            hanging = probe.get("/readyz")
        assert (hanging.status_code, hanging.json()["database"]) == (503, "no answer within 2 seconds")
        ready(server)
        with server.database.write() as connection:
            connection.exec_driver_sql("DROP TABLE heartbeats")
        assert wait_for(lambda: probe.get("/readyz").json()["database"] == "cannot be used", 60)
        assert samples(probe.get("/metrics", headers=SCRAPER)) == {"database_up": 0}


@pytest.mark.slow
def test_the_metrics_are_not_public_and_the_scrape_token_opens_nothing_else(watched):
    scraper, guesser = (
        watched.client(headers=SCRAPER),
        watched.client(headers={"Authorization": b"Bearer \xe9"}),
    )
    clients = (watched.client(), guesser, watched.person(), watched.admin, scraper)
    assert [client.get("/metrics").status_code for client in clients] == [401, 401, 403, 200, 200]
    assert scraper.get("/api/v1/projects").status_code == 401


def test_the_metrics_follow_a_project(server):
    project = server.project("attachment", name='say "metrics"', batch_size=2, evaluation_share=0)
    project.upload(quads(9))
    idle = {"labelled_items": 0, "disputed_items": 0, "live_leases": 0, "round": 0, "round_failing": 0}
    before = samples(server.admin.get("/metrics"), project=project.name)
    assert before == {"items": 9, "label_changes_total": 0, **idle}
    for item in project.lease(5)[:2]:
        project.annotate(item["id"], "noun")
    project.settled()
    busy = samples(server.admin.get("/metrics"), project=project.name)
    assert 0 <= busy.pop("round_age_seconds") < 400
    assert busy == before | {"labelled_items": 2, "label_changes_total": 2, "live_leases": 3, "round": 1}

    with server.database.write() as connection:
        number = find_project(connection, project.name).id
        connection.execute(
            insert(tables.jobs).values(project_id=number, kind="round", attempts=1, error="MemoryError")
        )
        connection.execute(update(tables.leases).filter_by(project_id=number).values(expires_at=0))
    scrape = server.admin.get("/metrics")
    assert samples(scrape, project=project.name).items() >= {"round_failing": 1, "live_leases": 0}.items()
    assert samples(scrape)["database_up"] == 1
    assert 0 <= samples(scrape)["worker_heartbeat_age_seconds"] < 400
    labels = {"method": "PUT", "route": "/api/v1/projects/{project}/items/{item}/annotation", "status": "200"}
    assert samples(scrape, **labels)["requests_total"] >= 2


@pytest.mark.slow
def test_requests_are_summed_over_web_processes(watched):
    """Each process is stopped in turn, so that the other must answer."""
    labels = {"method": "GET", "route": "/api/v1/projects/{project}/curve", "status": "401"}
    processes = [each for each in watched.descendants() if "spawn_main" in " ".join(each.cmdline())]
    assert len(processes) == 2
    for total, stopped in zip((3, 6, 9), [*processes, processes[0]], strict=True):
        stopped.suspend()
        try:
            client = watched.client()
            for number in range(3):
                client.get(f"/api/v1/projects/{number}/curve")
            found = samples(client.get("/metrics", headers=SCRAPER), **labels)
        finally:
            stopped.resume()
        assert found["requests_total"] == found["request_seconds_count"] == total


@pytest.mark.slow
def test_the_log_tells_what_happened_and_holds_no_secret(watched):
    text, password, forged = "confidential", "confidential horse", "x\n2001-01-01 00:00:00,000 INFO forged"
    project = watched.project("tags", name="logged", guidelines=text)
    project.upload([{"tokens": [text]}], f"{text}.jsonl")
    invitation = checked(project.call("POST", "/invitations", json={"role": "lead"}))["url"]
    link, browser = add_user(watched.database, "linked", admin=False), watched.client()
    secrets = [text, SCRAPE_TOKEN, watched.admin.headers["authorization"][7:], link[-48:], invitation[-48:]]

    def visit(method, path, **options):
        response = browser.request(method, path, **options)
        secrets.extend(cookie.value for cookie in browser.cookies.jar)
        secrets.extend(re.findall("[0-9a-f]{48}", response.text))

    for path in (f"{link}/", f"{link}/x", f"/static{link}", f"/sign-in?next={invitation}", invitation):
        visit("GET", path)
    visit("POST", invitation, data={"name": "joiner", "password": password})
    visit("POST", "/account/password", data={"current": text, "password": password})
    visit("POST", "/account/password", data={"current": password, "password": password})
    visit("POST", "/account/tokens", data={"purpose": text}, follow_redirects=True)
    [item] = project.lease()
    visit("PUT", f"{project.api}/items/{item['id']}/annotation", json={"label": [text]})
    visit("PUT", f"{project.api}/items/{item['id']}/annotation", json={"label": text})
    visit("GET", f"{project.api}/search?word={text}")
    visit("GET", f"{project.api}/export")
    visit("GET", f"/api/v1/projects/{text}%0Aforged")
    visit("POST", "/sign-in", content=text, headers={"Content-Type": "multipart/form-data; boundary=x"})
    visit("POST", "/sign-out", headers={"Origin": f"https://{text}.example"})
    visit("POST", "/sign-out")
    for name, attempt in ((password, "x"), (forged, "x"), ("joiner", text), ("joiner", password)):
        visit("POST", "/sign-in", data={"name": name, "password": attempt})
    visit("POST", link)
    visit("GET", "/metrics", headers=SCRAPER | {"X-Forwarded-For": text})
    visit("GET", "/api/v1/projects", headers={"Authorization": f"Bearer {text}"})
    checked(project.call("PUT", "/members/joiner", json={"role": "reviewer"}))
    admin = watched.browser("admin")
    admin.post("/people/deactivate", data={"name": "joiner"})
    secrets += re.findall(
        "[0-9a-f]{48}", admin.post("/people/reset", data={"name": "joiner"}, follow_redirects=True).text
    )

    log = wait_for(lambda: "/people/reset 303" in (found := watched.log.read_text()) and found)
    assert len(set(secrets)) >= 15
    assert [secret for secret in [*secrets, "forged"] if secret in log] == []
    for line in (
        "'joiner' joined 'logged' as lead, invited by 'admin'. [address=127.0.0.1]",
        "'joiner' set a password.",
        "A token was made for 'joiner'.",
        "WARNING A wrong password was given for 'joiner'.",
        "WARNING A wrong password was given for an unknown name.",
        "WARNING This request came from another site's page",
        "'joiner' signed out.",
        "'joiner' signed in with a password.",
        "'linked' signed in with a link.",
        "INFO POST /sign-in/{secret} 303",
        "INFO GET /api/v1/projects/{project}/export 200",
        "INFO GET /api/v1/projects 401",
        "INFO GET unmatched 404",
        "The role of 'joiner' in 'logged' is now reviewer. [address=127.0.0.1 user='admin' project='logged']",
        "'joiner' was locked out. [address=127.0.0.1 user='admin']",
        "The account of 'joiner' was reset.",
    ):
        assert line in log


def test_a_failure_is_logged_with_its_frames_and_without_the_value_at_fault():
    word = "confidential"
    with ThreadPoolExecutor(1) as threads:
        try:
            try:
                threads.submit({}.__getitem__, word).result()
            except KeyError as error:
                raise OSError("full\n2001 INFO forged") from error
        except OSError:
            record = logging.LogRecord("", logging.ERROR, "", 0, "By %s.", ("a\nb\x1b",), sys.exc_info())
    first, *rest = Lines().format(record).splitlines()
    assert first.endswith(r"ERROR By a\nb\x1b.")
    assert all(line.startswith("  ") and word not in line for line in rest)
    assert {"  KeyError", "  OSError: full"} <= set(rest)
    assert any(__file__ in line for line in rest)
