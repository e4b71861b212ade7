"""kill -9 of each process loses no acknowledged label, and rounds go on."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from sqlalchemy import update

from skimcoat.app.services.jobs import JobKind, job_state
from skimcoat.app.services.projects.project import find_project
from skimcoat.app.store.tables import items, jobs
from support.programs import is_gone, spawned_by
from support.samples import label_from_gold, quads
from support.server import wait_for

# test_soak.py kills every kind of process on PostgreSQL.
pytestmark = pytest.mark.one_engine

RECORDS = quads(3000, "noun")
BATCH = 5
"""So small that no round comes early."""


@pytest.fixture(scope="module")
def server(real_serve, tmp_path_factory):
    with real_serve(tmp_path_factory.mktemp("crashes")) as running:
        yield running


@pytest.fixture
def project(server):
    project = server.project("attachment", batch_size=BATCH, evaluation_share=0)
    project.upload(RECORDS, mode="pool")
    project.settled()
    return project


def assert_rounds_go_on(project):
    before = project.settled()["round"]
    label_from_gold(project, RECORDS, BATCH)
    after = project.settled()
    assert (after["round"], after["error"]) == (before + 1, None)


def test_killing_the_server_loses_nothing_and_leaves_no_orphan(server, project):
    acknowledged = set()

    def work(person):
        with pytest.raises(httpx2.TransportError):
            for _ in RECORDS:
                [item] = person.lease()
                acknowledged.add(person.annotate(item["id"], "noun")["id"])

    with ThreadPoolExecutor(4) as threads:
        working = [threads.submit(work, project.member()) for _ in range(4)]
        wait_for(lambda: project.get()["round"])
        project.call("POST", "/predict", json=RECORDS[:1])
        family = server.descendants()
        server.kill()
        for each in working:
            each.result()
    wait_for(lambda: all(map(is_gone, family)))

    server.start()
    assert len(acknowledged) >= BATCH
    assert acknowledged <= {record["id"] for record in project.export()}
    assert_rounds_go_on(project)


@pytest.mark.parametrize("victim", ["worker", "pool"])
def test_killing_the_worker_during_a_round_keeps_the_ranking_and_the_round_still_happens(
    server, project, victim
):
    label_from_gold(project, RECORDS, BATCH)
    project.settled()
    worker = server.worker()
    children = worker.children()
    pool = spawned_by(worker)
    # Stopped processes hold the round open for as long as the test needs.
    for child in pool:
        child.suspend()
    label_from_gold(project, RECORDS, BATCH)
    time.sleep(0.5)
    assert project.lease()[0].items() >= {"chosen_by": "selector"}.items()
    for process in [worker] if victim == "worker" else pool:
        process.kill()
    if victim == "worker":
        for child in pool:
            child.resume()
        wait_for(lambda: all(map(is_gone, children)))

    assert project.settled().items() >= {"round": 2, "labelled": 2 * BATCH, "error": None}.items()
    assert_rounds_go_on(project)


def test_a_round_that_a_clean_stop_drops_is_not_a_failure(server, project):
    label_from_gold(project, RECORDS, BATCH)
    project.settled()
    worker = server.worker()
    for child in spawned_by(worker):
        child.suspend()
    label_from_gold(project, RECORDS, BATCH)

    def stored():
        with server.database.read() as connection:
            return job_state(connection, find_project(connection, project.name).id, JobKind.ROUND)

    wait_for(lambda: stored().started_at)
    worker.terminate()
    wait_for(lambda: is_gone(worker))
    assert stored().error is None
    assert project.settled()["round"] == 2


def test_a_round_that_keeps_failing_shows_its_error_and_waits_for_the_next_batch(server, project):
    [broken, *_] = label_from_gold(project, RECORDS, BATCH)
    project.settled()

    def set_label(label):
        with server.database.write() as connection:
            connection.execute(update(items).filter_by(id=broken["id"]).values(label=label))

    set_label("damaged")
    label_from_gold(project, RECORDS, BATCH)
    wait_for(lambda: project.get()["error"])
    with server.database.write() as connection:
        connection.execute(update(jobs).filter_by(kind=JobKind.ROUND).values(attempts=99))
    given_up = project.settled()
    assert given_up["round"] == 1
    assert "damaged" in given_up["error"]
    assert project.member().get()["error"] is None

    set_label("noun")
    assert_rounds_go_on(project)
