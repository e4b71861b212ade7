"""Pretrained encoders in the service: who may load one, what is encoded when, and life without it."""

import io
import shutil
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing

import pytest
from sqlalchemy import select, update

from skimcoat.app.services.corpus import encoding_requests
from skimcoat.app.services.corpus import encodings as cache
from skimcoat.app.services.corpus.items import fingerprint
from skimcoat.app.services.training import shortlists
from skimcoat.app.settings import Settings
from skimcoat.app.store import tables
from skimcoat.app.store.tables import encodings, projects
from skimcoat.app.worker.duties import DUTIES
from skimcoat.app.worker.executors import start_executors
from skimcoat.models.files import open_model
from skimcoat.models.learners.crf import Crf
from skimcoat.models.tasks import get_task
from skimcoat.selection import shortlist
from support.encoders import count_encoded, make_encoder
from support.forms import form_on
from support.made_up import labelled_items
from support.samples import label_from_gold, sample
from support.server import Project, catch_up, checked

pytestmark = pytest.mark.slow

SHORTLIST = 60


def made_up(count):
    corpus, labels = labelled_items(get_task("tags"), count)
    return [
        {"id": number, "tokens": [*sentence.tokens, str(number)], "label": [*label, "NUM"]}
        for number, (sentence, label) in enumerate(zip(corpus, labels, strict=True))
    ]


RECORDS = made_up(440)


@pytest.fixture(autouse=True)
def _small_scale(monkeypatch):
    """A pool of hundreds then stands for one that is too large to encode."""
    monkeypatch.setattr(Crf, "lookahead", 10)
    monkeypatch.setattr(Crf, "window", 1000)
    monkeypatch.setattr(shortlist, "_USUAL_SIZE", SHORTLIST)
    monkeypatch.setattr(shortlists, "_MOST_MISSING", 15)
    monkeypatch.setattr("skimcoat.app.services.training.coverage.surveys._MOST_ENCODED", 20)


@pytest.fixture
def encoder(server, tiny_encoder, tmp_path):
    """Allowed, and the test's own to spoil."""
    folder = str(shutil.copytree(tiny_encoder, tmp_path / "encoder"))
    allow(server, folder)
    yield folder
    for project in checked(server.admin.get("/api/v1/projects")):
        checked(Project(server, project["name"], server.admin).call("DELETE"))
    server.admin.delete("/api/v1/encoders", params={"name": folder})


def allow(server, name):
    checked(server.admin.put("/api/v1/encoders", params={"name": name}))


def new_project(server, encoder, **settings):
    model = f"crf:encoder={encoder}" if encoder else "crf"
    project = server.project("tags", model=model, batch_size=10, selector="uncertainty", **settings)
    project.upload(RECORDS[:40])
    project.upload(RECORDS[40:], mode="pool")
    return project


def settled(project):
    catch_up()
    return project.get("/rounds")


def cached(project):
    """Fingerprints, with the digest of the encoder."""
    query = select(encodings.c.fingerprint, encodings.c.encoder).join(projects).filter_by(name=project.name)
    with project.server.database.read() as connection:
        return dict(connection.execute(query).all())


def work(server, *names):
    server._worker.work([duty for duty in DUTIES if duty.name in names])


def test_only_what_an_administrator_allows_can_be_chosen(server, encoder, monkeypatch):
    seen, other = count_encoded(monkeypatch), f"crf:encoder={encoder}/."
    lead = new_project(server, "").member("lead")
    for method in ("PUT", "DELETE"):
        assert lead.client.request(method, "/api/v1/encoders", params={"name": encoder}).status_code == 403
    assert [each["name"] for each in checked(server.admin.get("/api/v1/encoders")) if each["allowed"]] == [
        encoder
    ]
    plan = {"selectors": ["random"], "initial": 5, "runs": 2}
    for refused in (
        lead.call("PATCH", json={"model": other}),
        lead.call("POST", "/studies", json=plan | {"model": other}),
        lead.call("POST", "/studies", json=plan | {"selectors": [f"uncertainty@{other}"]}),
        server.admin.post("/api/v1/projects", json={"name": "x", "task": "tags", "model": other}),
    ):
        assert refused.status_code == 403
        assert "An administrator can allow it" in refused.json()["detail"]
    for name in ("", "a,b", "../up", "a/b/c", "/line\nbreak"):
        assert "names no encoder" in server.admin.put("/api/v1/encoders", params={"name": name}).text
    assert settled(lead)["encoder"] is None
    assert seen == []


@pytest.mark.both_engines
def test_the_cheap_model_stands_in_until_the_labelled_items_and_a_shortlist_are_encoded(
    server, encoder, monkeypatch
):
    seen, project = count_encoded(monkeypatch), new_project(server, encoder)
    work(server, "round")
    loop = project.get("/rounds")
    assert (loop["encoder"]["state"], loop["rounds"][0]["model"], seen) == ("preparing", "crf", [])
    label_from_gold(project, RECORDS, 10)
    labelled = {tuple(record["tokens"]) for record in project.export(role="training")}

    work(server, "encoding", "round")
    loop = project.get("/rounds")
    assert (loop["encoder"]["state"], loop["rounds"][0]["model"]) == ("in use", f"crf:encoder={encoder}")
    assert set(seen[: len(labelled)]) == labelled
    assert len(seen) == len(project.export()) + SHORTLIST
    picks = [item for item in project.lease(8) if item["chosen_by"] == "selector"]
    assert picks and all(item["suggestion"] and tuple(item["tokens"]) in seen for item in picks)


def test_nothing_is_encoded_twice_and_the_pool_is_never_encoded_whole(server, encoder, monkeypatch):
    seen, project = count_encoded(monkeypatch), new_project(server, encoder)
    first = settled(project)["round"]
    shortlisted = set(seen)
    picked = []
    for _ in range(8):
        picked += [item for item in label_from_gold(project, RECORDS, 10) if item["chosen_by"] == "selector"]
        assert settled(project)["encoder"]["state"] == "in use"
    # One round for each batch, all with the encoder, and from newer shortlists too.
    assert project.get()["round"] == first + 8
    assert {each["model"] for each in project.get("/rounds")["rounds"]} == {f"crf:encoder={encoder}"}
    assert len(picked) > SHORTLIST and not shortlisted.issuperset(tuple(item["tokens"]) for item in picked)

    checked(project.call("POST", "/suspects"))
    catch_up()
    release = zipfile.ZipFile(io.BytesIO(project.call("GET", "/release").content))
    assert open_model(release.read("model.zip")).encoder_digest in cached(project).values()
    assert project.get("/curve")["points"][-1]["score"] is not None
    assert project.get("/coverage")["sample"] == 20
    asked = [{"tokens": RECORDS[0]["tokens"]}, {"tokens": ["Never", "imported"]}]
    assert all(record["label"] for record in checked(project.call("POST", "/predict", json=asked)))
    assert max(Counter(seen).values()) == 1
    assert len(seen) < 0.9 * len(RECORDS)
    assert set(cached(project)) == set(map(fingerprint, seen[:-1]))

    stored = cached(project)
    assert all(each["label"] or each["prediction"] for each in project.export(predictions=True))
    assert cached(project) == stored


def test_the_first_round_with_the_encoder_is_asked_for_once(server, encoder):
    project = new_project(server, encoder)
    work(server, "encoding")
    query = select(projects.c.requests).filter_by(name=project.name)
    with server.database.write() as connection:
        asked = connection.scalar(query)
        # As when a cheap round was published during the job.
        connection.execute(update(tables.shortlists).values(last_round=-1))
    work(server, "encoding")
    assert settled(project)["encoder"]["state"] == "in use"
    with server.database.read() as connection:
        assert connection.scalar(query) == asked


def test_earlier_shortlists_leave_the_cache(server, encoder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_SPARE", 0)
    project = new_project(server, encoder)
    checked(project.call("PATCH", json={"selector": "random"}))
    work(server, "encoding", "round")
    before = set(cached(project))
    checked(project.call("POST", "/rounds"))
    work(server, "encoding", "round")
    after = set(cached(project))
    assert before - after and len(after) <= 40 + SHORTLIST + 30


def test_a_project_goes_on_without_an_encoder_that_fails_and_says_why(server, encoder):
    project = new_project(server, encoder)
    settled(project)
    shutil.move(encoder, f"{encoder}-away")
    label_from_gold(project, RECORDS, 10)
    loop = settled(project)
    assert (loop["encoder"]["state"], loop["rounds"][0]["model"], loop["error"]) == ("failed", "crf", None)
    assert "There is no folder" in loop["encoder"]["error"]
    assert "goes on without its encoder" in server.browser("admin").get(project.page).text
    assert any(item["suggestion"] for item in label_from_gold(project, RECORDS, 10))
    assert checked(project.call("POST", "/predict", json=[{"tokens": ["New"]}]))[0]["label"]
    assert settled(project)["round"] == loop["round"] + 1

    shutil.move(f"{encoder}-away", encoder)
    checked(project.call("POST", "/rounds"))
    assert settled(project)["encoder"] == {
        "name": encoder,
        "state": "in use",
        "progress": None,
        "error": None,
    }


def test_new_text_is_refused_with_the_cause_while_it_cannot_be_encoded(server, encoder, monkeypatch):
    project, new = new_project(server, encoder), [{"tokens": ["New"]}]
    settled(project)
    with monkeypatch.context() as stopped:
        stopped.setattr(encoding_requests, "sleep", lambda _: None)
        stopped.setattr(encoding_requests, "worker_is_running", lambda _: False)
        assert "it does not answer" in project.call("POST", "/predict", json=new).text
        checked(project.call("POST", "/predict", json=[{"tokens": RECORDS[0]["tokens"]}]))
    shutil.rmtree(encoder)
    assert "There is no folder" in project.call("POST", "/predict", json=new).text
    assert settled(project)["encoder"]["state"] == "failed"
    checked(project.call("POST", "/predict", json=new))
    with server.database.read() as connection:
        assert connection.execute(select(tables.encoding_requests)).all() == []


def test_a_round_that_cannot_encode_its_last_items_is_made_without(server, encoder):
    project = new_project(server, encoder)
    settled(project)
    shutil.rmtree(encoder)
    project.upload([{"tokens": ["Quite", "new"], "label": ["ADJ", "ADJ"]}])
    work(server, "round")
    loop = project.get("/rounds")
    assert (loop["encoder"]["state"], loop["rounds"][0]["model"], loop["error"]) == ("failed", "crf", None)


@pytest.mark.both_engines
def test_vectors_go_with_their_encoder_and_come_back_with_it(server, encoder, monkeypatch):
    project = new_project(server, encoder)
    settled(project)
    [first] = set(cached(project).values())

    make_encoder(encoder, seed=1)
    checked(project.call("POST", "/rounds"))
    assert settled(project)["encoder"]["state"] == "in use"
    [second] = set(cached(project).values())
    assert first != second == open_model(project.call("GET", "/model").content).encoder_digest

    seen = count_encoded(monkeypatch)
    checked(server.admin.delete("/api/v1/encoders", params={"name": encoder}))
    assert project.call("POST", "/predict", json=[{"tokens": ["New"]}]).status_code == 409
    loop = settled(project)
    assert "is not allowed here" in loop["encoder"]["error"] and loop["rounds"][0]["model"] == "crf"
    assert (cached(project), seen) == ({}, [])
    checked(project.call("PATCH", json={"guidelines": "Other settings can still be changed."}))

    allow(server, encoder)
    assert settled(project)["encoder"]["state"] == "in use"
    checked(project.call("PATCH", json={"model": "crf"}))
    assert settled(project)["encoder"] is None
    assert cached(project) == {}


def test_vectors_follow_repairs_and_removed_imports(server, encoder):
    project = new_project(server, encoder)
    extra = project.upload([{"tokens": ["Soon", "gone"], "label": ["ADJ", "ADJ"]}])["id"]
    settled(project)
    item = project.export()[0]
    old, new = item["tokens"], ["".join(item["tokens"][:2]), *item["tokens"][2:]]
    assert {fingerprint(old), fingerprint(["Soon", "gone"])} <= set(cached(project))
    edit = {"action": "merge_tokens", "token": 1, "version": 1}
    checked(project.call("POST", f"/items/{item['id']}/repairs", json=edit))
    project.annotate(item["id"], item["label"][1:], version=2)
    checked(project.call("DELETE", f"/imports/{extra}"))
    assert settled(project)["encoder"]["state"] == "in use"
    assert {fingerprint(old), fingerprint(["Soon", "gone"]), fingerprint(new)} & set(cached(project)) == {
        fingerprint(new)
    }


@pytest.mark.both_engines
def test_a_backup_holds_no_vectors_and_they_are_made_again(serve, tmp_path, tiny_encoder):
    with serve(tmp_path) as server:
        allow(server, tiny_encoder)
        project, backup = new_project(server, tiny_encoder), tmp_path / "backup.db"
        settled(project)
        assert server.command("backup", backup).returncode == 0
        with closing(sqlite3.connect(backup)) as copy:
            counts = "SELECT (SELECT count(*) FROM encodings), (SELECT count(*) FROM encoders)"
            assert copy.execute(counts).fetchone() == (0, 1)
            assert copy.execute("PRAGMA freelist_count").fetchone() == (0,)
        assert server.command("restore", backup, "--replace").returncode == 0
        assert cached(project) == {}
        label_from_gold(project, RECORDS, 10)
        assert settled(project)["encoder"]["state"] == "in use"
        assert len(cached(project)) > 40 + SHORTLIST


def test_an_archive_cannot_bring_its_own_encoder(server, encoder, monkeypatch):
    project = new_project(server, encoder)
    label_from_gold(project, RECORDS, 20)
    settled(project)
    archive = project.call("GET", "/archive").content
    checked(server.admin.delete("/api/v1/encoders", params={"name": encoder}))
    seen = count_encoded(monkeypatch)
    parameters = {"name": "moved", "same": "admin"}
    checked(server.admin.post("/api/v1/archives", params=parameters, files={"file": ("a.zip", archive)}))
    moved = Project(server, "moved", server.admin)
    assert moved.call("POST", "/predict", json=[{"tokens": ["New"]}]).status_code == 409
    label_from_gold(moved, RECORDS, 10)
    loop = settled(moved)
    assert (loop["encoder"]["state"], loop["rounds"][0]["model"], seen) == ("failed", "crf", [])
    allow(server, encoder)
    assert settled(moved)["encoder"]["state"] == "in use"


def test_a_lead_picks_an_encoder_in_the_settings(server, encoder):
    project = new_project(server, "")
    browser = server.browser(project.member("lead").client.name)

    def save(**typed):
        return form_on(browser, f"{project.page}/settings").send(**typed)

    save(encoder=encoder, model_options="pool=false")
    assert project.get()["model"] == f"crf:pool=false,encoder={encoder}"
    assert "tnt takes no encoder. Leave that out, or choose crf" in save(model="tnt", model_options="").text

    # Written in another order, it is still no change.
    checked(project.call("PATCH", json={"model": f"crf:encoder={encoder},pool=false"}))
    settled(project)
    save(batch_size=20)
    assert not project.get()["training"]
    save(encoder="")
    assert project.get()["model"] == "crf:pool=false"


def test_a_study_compares_one_selector_with_and_without(server, encoder, monkeypatch):
    seen, project = count_encoded(monkeypatch), new_project(server, "")
    monkeypatch.setattr("skimcoat.app.services.training.studies._SUGGESTED_RUNS", 2)
    monkeypatch.setattr("skimcoat.app.services.training.studies._SUGGESTED_STEPS", 4)
    browser = server.browser("admin")
    page = form_on(browser, f"{project.page}/studies", "/encoder").send(name=encoder).headers["location"]
    catch_up()
    assert "The encoder saves" in browser.get(page).text
    [study] = project.get("/studies")
    without, with_ = study["summary"]["selectors"]
    assert (without["selector"], with_["selector"]) == ("uncertainty@no-encoder", "uncertainty")
    assert without["score"]["mean"][0] != with_["score"]["mean"][0]
    assert sorted(seen) == sorted(tuple(record["tokens"]) for record in RECORDS[:40])

    plain = checked(
        project.call("POST", "/studies", json=study["plan"] | {"model": "crf", "selectors": ["uncertainty"]})
    )
    catch_up()
    assert project.get(f"/studies/{plain['id']}")["summary"]["selectors"][0]["score"] == without["score"]
    form_on(browser, page, "/delete").send()
    assert cached(project) == {}

    shutil.rmtree(encoder)
    failed = checked(project.call("POST", "/studies", json=study["plan"]))
    catch_up()
    assert "There is no folder" in project.get(f"/studies/{failed['id']}")["error"]


def test_a_round_goes_on_from_the_last_model_only_where_that_is_fair(server, monkeypatch):
    continued = []
    monkeypatch.setattr(Crf, "continuing", lambda self, model: continued.append(model) or self)
    monkeypatch.setattr(Crf, "least_tokens_to_continue", 0)
    project = new_project(server, "", evaluation_share=0)
    settled(project)

    def goes_on():
        continued.clear()
        last = project.get()["round"]
        assert settled(project)["round"] == last + 1
        return bool(continued)

    labelled = label_from_gold(project, RECORDS, 10)
    assert goes_on()
    checked(project.call("POST", f"/items/{labelled[0]['id']}/aside", json={}))
    label_from_gold(project, RECORDS, 9)
    assert not goes_on()
    project.upload(RECORDS[:1], mode="test")
    assert not goes_on()
    label_from_gold(project, RECORDS, 10)
    assert goes_on()
    checked(project.call("POST", "/renames", json={"old": "ADJ", "new": "JJ"}))
    assert not goes_on()


def test_a_dask_cluster_encodes(serve_on_sqlite, tmp_path, tiny_encoder):
    from distributed import LocalCluster

    with (
        LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as dask,
        start_executors(Settings(data_dir=tmp_path, scheduler=dask.scheduler_address)) as executors,
        serve_on_sqlite(tmp_path) as server,
    ):
        server._worker._executors = executors
        allow(server, tiny_encoder)
        project = new_project(server, tiny_encoder)
        assert settled(project)["encoder"]["state"] == "in use"
        assert any(item["suggestion"] for item in project.lease(3))


def test_learning_between_rounds_reads_the_cache_and_encodes_nothing(server, encoder, monkeypatch):
    project = new_project(server, encoder, evaluation_share=0)
    checked(project.call("PATCH", json={"labels_from": "annotators"}))
    assert settled(project)["encoder"]["state"] == "in use"
    first, *others = project.lease(30)
    monkeypatch.setattr("skimcoat.models.encoders.encode", None)
    with server.database.write() as connection:
        connection.execute(encodings.delete().filter_by(fingerprint=fingerprint(others[0]["tokens"])))
    project.annotate(first["id"], ["ODD"] * len(first["tokens"]))
    work(server, "live")
    uncached, *newer = project.get("/leases/suggestions")["suggestions"]
    assert (uncached["suggestion"], uncached["hints"]) == (others[0]["suggestion"], others[0]["hints"])
    assert "ODD" in str(newer)


def test_the_span_parser_takes_over_from_the_default_parser(server, encoder, monkeypatch):
    seen, records = count_encoded(monkeypatch), sample("brackets")[:70]
    refused = server.admin.post("/api/v1/projects", json={"name": "x", "task": "brackets", "model": "chart"})
    assert "xlm-roberta-base' is not allowed" in refused.json()["detail"]
    model = f"chart:encoder={encoder},size=8,effort=0.1"
    project = server.project("brackets", model=model, batch_size=5, evaluation_share=0.1)
    project.upload(records[:15])
    project.upload(records[15:], mode="pool")
    assert [each["model"] for each in settled(project)["rounds"]][:2] == [model, "collins"]
    label_from_gold(project, records, 5)
    assert settled(project)["rounds"][0]["model"] == model
    item = next(item for item in project.lease(2) if item["chosen_by"] == "selector")
    parses = checked(project.call("POST", f"/items/{item['id']}/parses", json={}))["parses"]
    assert parses and item["suggestion"]
    checked(project.call("POST", "/suspects"))
    catch_up()
    assert max(Counter(seen).values()) == 1


def test_the_dependency_parser_takes_up_its_encoder(server, encoder, monkeypatch):
    seen, records = count_encoded(monkeypatch), sample("dependencies")[:50]
    model = f"graph:encoder={encoder},size=8,effort=0.1"
    project = server.project("dependencies", model=model, batch_size=5, evaluation_share=0.1)
    project.upload(records[:15])
    project.upload(records[15:], mode="pool")
    assert [each["model"] for each in settled(project)["rounds"]][:2] == [model, "graph:size=8,effort=0.1"]
    label_from_gold(project, records, 5)
    assert settled(project)["rounds"][0]["model"] == model
    item = next(item for item in project.lease(2) if item["chosen_by"] == "selector")
    assert item["suggestion"] and item["hints"]["heads"]
    given = [{"head": 0}, *[{}] * (len(item["tokens"]) - 1)]
    [parse] = checked(project.call("POST", f"/items/{item['id']}/parses", json={"given": given}))["parses"]
    assert parse["label"][0]["head"] == 0
    checked(project.call("POST", "/suspects"))
    catch_up()
    assert max(Counter(seen).values()) == 1
    [predicted] = checked(project.call("POST", "/predict", json=[{"tokens": ["Nobody", "came"]}]))
    assert len(predicted["label"]) == 2


def test_an_administrator_is_told_of_a_folder_that_is_not_there(server, tmp_path):
    for folder in (tmp_path, tmp_path / "typo"):
        checked(server.admin.put("/api/v1/encoders", params={"name": str(folder)}))
    missing = [
        each["name"] for each in checked(server.admin.get("/api/v1/encoders")) if each["folder_missing"]
    ]
    assert missing == [str(tmp_path / "typo")]
    assert server.admin.get("/encoders").text.count("no such folder") == 1


def test_verdicts_on_stopping_are_only_for_the_plain_model(server, encoder):
    plain, encoding = (server.project("tags", model=model) for model in ("crf", f"crf:encoder={encoder}"))
    assert "stop" in plain.get("/advice")["proven"]
    assert encoding.get("/advice")["proven"] == []
