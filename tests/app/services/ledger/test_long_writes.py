"""Large changes let other projects write between their parts, and are still all or nothing."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from skimcoat.app.services.accounts.people import find_user
from skimcoat.app.services.projects import holds
from skimcoat.app.services.projects.members import memberships
from skimcoat.app.services.projects.project import StillHeld, find_project, load_project, retrain
from skimcoat.app.store import pauses
from skimcoat.app.store.tables import annotations, changes, items, projects
from support.inline import InlineService
from support.server import Project, checked

ITEMS = 6
FIX = "/fixes", {"search": {"words": "saw", "name": "N"}, "to": "V"}
RENAME = "/renames", {"old": "N", "new": "NOUN"}
MERGE = "/renames", {"old": "N", "new": "V"}


class Died(Exception):
    pass


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with InlineService(tmp_path_factory.mktemp("long")) as running:
        yield running


@pytest.fixture
def in_pause(monkeypatch):
    """Every part is a turn. The functions in this list are called in each pause."""
    calls = []
    monkeypatch.setattr(pauses, "LONGEST_TURN_SECONDS", 0)
    monkeypatch.setattr(holds, "_SMALLEST_PART", 2)
    monkeypatch.setattr(holds, "_LARGEST_PART", 2)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: [call() for call in calls])
    monkeypatch.setattr(pauses, "time", clock)
    return calls


def saws(service):
    project = service.project("tags", labels=["P", "N", "V"], evaluation_share=0, model="tnt")
    project.upload([{"tokens": ["we", "saw", str(n)], "label": list("PNN")} for n in range(ITEMS)])
    project.settled()
    return project


def state(project):
    summary = project.get()
    listed = [(each["kind"], each["undone"]) for each in project.get("/changes")]
    with project.server.database.read() as connection:
        ours = annotations.c.project_id == find_project(connection, project.name).id
        entries = connection.scalar(select(func.count()).where(ours))
    return (
        summary["labels"],
        summary["labelled"],
        [each["label"] for each in project.export()],
        listed,
        entries,
    )


def prepared(service, change, undone):
    """A project, and the call that makes the change or undoes it."""
    project, (path, body) = saws(service), change
    if undone:
        path, body = f"/changes/{checked(project.call('POST', path, json=body))['id']}/undo", None
        project.settled()
    return project, lambda: project.call("POST", path, json=body)


def with_death_in_pause(number, act, service, in_pause, monkeypatch):
    """Whether the process died. Nothing of it runs on, and the worker then finds the hold."""
    pauses_so_far = count()

    def die():
        if next(pauses_so_far) == number:
            raise Died

    in_pause.append(die)
    with monkeypatch.context() as patch:
        patch.setattr(holds, "_abandon", lambda *_: None)
        with suppress(Died):
            act()
        in_pause.clear()
        patch.setattr(holds, "_SILENT_SECONDS", 0)
        service.work()
    return next(pauses_so_far) > number


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("change", [FIX, RENAME, MERGE], ids=["fix", "rename", "merge"])
def test_a_change_is_whole_or_absent_wherever_its_process_dies(service, change, undone, request, monkeypatch):
    project, act = prepared(service, change, undone)
    before = state(project)
    checked(act())
    after, in_pause, outcomes = state(project), request.getfixturevalue("in_pause"), []
    for number in count():
        project, act = prepared(service, change, undone)
        died = with_death_in_pause(number, act, service, in_pause, monkeypatch)
        outcomes.append([before, after].index(state(project)))
        if not died:
            break
    assert outcomes == sorted(outcomes) and outcomes[-3:] == [1, 1, 1]
    assert (0 in outcomes) == (undone or change is FIX)


@pytest.mark.parametrize("removed", [False, True])
def test_an_import_and_its_removal_are_whole_or_absent(service, removed, request, monkeypatch):
    records = [{"tokens": ["we", "saw", str(n)], "label": list("PVN")} for n in range(ITEMS + 3)]

    def ready():
        project = saws(service)
        if not removed:
            return project, lambda: project.send(records, mode="test", wait=False)
        number = project.upload(records, mode="test")["id"]
        return project, lambda: project.call("DELETE", f"/imports/{number}")

    def seen(project):
        return state(project), project.get()["items"], [each["role"] for each in project.export()]

    project, act = ready()
    before, _ = seen(project), act()
    project.settled()
    after, outcomes, in_pause = seen(project), [], request.getfixturevalue("in_pause")
    for number in count(0, 2):
        project, act = ready()
        died = with_death_in_pause(
            number, lambda act=act: (act(), service.work()), service, in_pause, monkeypatch
        )
        outcomes.append([before, after].index(seen(project)))
        if not died:
            break
    assert before != after and outcomes == sorted(outcomes) and outcomes[-3:] == [1, 1, 1]


@pytest.mark.parametrize("taken_back", [False, True])
def test_items_are_all_assigned_or_all_free(service, taken_back, in_pause, monkeypatch):
    outcomes = []
    for number in count():
        project = service.project("tags", labels=["N"], evaluation_share=0, selector="random", model="tnt")
        project.upload([{"tokens": [str(n)]} for n in range(ITEMS)])
        act = partial(project.call, "POST", "/assignments", json={"person": "admin", "filter": {}})
        if taken_back:
            act = partial(project.call, "DELETE", f"/assignments/{checked(act())['id']}")
        died = with_death_in_pause(number, act, service, in_pause, monkeypatch)
        outcomes.append(len(project.get("/assignments")))
        assert len(project.member().lease(ITEMS)) == (0 if outcomes[-1] else ITEMS)
        if not died:
            break
    assert outcomes == ([0] * 3 if taken_back else [0] * 4 + [1])


def test_other_projects_write_in_the_pauses_and_this_one_waits(service, in_pause):
    project, other, database, seen = saws(service), saws(service), service.database, []
    with database.read() as connection:
        ours, theirs = (find_project(connection, each.name) for each in (project, other))

    def read_labels():
        with database.read() as connection:
            load_project(connection, ours.id)
            return {
                each[1] for each in connection.scalars(select(items.c.label).filter_by(project_id=ours.id))
            }

    def meanwhile():
        in_pause.clear()
        retrain(database, theirs)
        with pytest.raises(StillHeld), database.write() as connection:
            connection.execute(projects.update().filter_by(id=theirs.id).values(citation="half"))
            load_project(connection, ours.id)
        seen.extend([threads.submit(read_labels), threads.submit(retrain, database, ours)])
        time.sleep(0.05)
        assert not any(each.done() for each in seen)

    in_pause.append(meanwhile)
    with ThreadPoolExecutor(2) as threads:
        checked(project.call("POST", RENAME[0], json=RENAME[1]))
    assert [each.result() for each in seen] == [{"NOUN"}, None]
    assert other.get()["citation"] == ""


def test_a_refused_undo_leaves_the_project_free(service, in_pause):
    project = saws(service)
    first = checked(project.call("POST", FIX[0], json=FIX[1]))
    last = project.export()[-1]["id"]
    again = {
        "search": {"words": "saw", "name": "V"},
        "to": "P",
        "only": [{"item": last, "start": 1, "end": 2}],
    }
    checked(project.call("POST", "/fixes", json=again))
    before = state(project)
    assert project.call("POST", f"/changes/{first['id']}/undo").status_code == 409
    with service.database.read() as connection:
        assert not find_project(connection, project.name).held
    assert state(project) == before


def rows(service):
    with service.database.read() as connection:
        return [
            connection.scalar(select(func.count()).select_from(each)) for each in (projects, items, changes)
        ]


def test_a_deletion_that_is_cut_short_is_finished_and_shows_nothing_meanwhile(service, in_pause, monkeypatch):
    before, project = rows(service), saws(service)

    def look():
        with service.database.read() as connection:
            assert project.name not in [each.project.name for each in memberships(connection, admin)]

    with service.database.read() as connection:
        admin = find_user(connection, "admin")
    in_pause.append(look)
    assert with_death_in_pause(2, lambda: project.call("DELETE"), service, in_pause, monkeypatch)
    assert rows(service) == before and project.call("GET").status_code == 404


def test_an_archive_arrives_whole_or_leaves_neither_rows_nor_accounts(service, in_pause, monkeypatch):
    project = saws(service)
    checked(project.member("reviewer", name="ada").call("POST", FIX[0], json=FIX[1]))
    archive, before = project.call("GET", "/archive").content, rows(service)

    def send():
        parameters = {"name": "moved", "same": "admin", "separate": "ada"}
        return service.admin.post("/api/v1/archives", files={"file": ("a.zip", archive)}, params=parameters)

    for number in count(0, 3):
        if not with_death_in_pause(number, send, service, in_pause, monkeypatch):
            break
        with service.database.read() as connection:
            assert rows(service) == before and not find_user(connection, "ada (2)")
    with service.database.read() as connection:
        assert number > 6 and find_user(connection, "ada (2)")
    assert state(Project(service, "moved", service.admin)) == state(project)
