"""`skimcoat.Client`, against the real application. A stand-in network between the two makes the faults."""

import logging
import pickle
from typing import get_args, get_type_hints

import httpx2
import numpy as np
import pytest

import skimcoat
from skimcoat.app.client import answers, connection, imports
from skimcoat.app.client import project as projects
from skimcoat.app.services.ledger import changes
from skimcoat.app.services.projects.announcements import Event
from support.samples import quads
from support.server import catch_up

RECORDS = [{"id": f"s{n}", "tokens": ["Ada", f"w{n}"]} for n in range(6)]
LABELLED = [record | {"label": ["N", "V"]} for record in RECORDS]


class Network(httpx2.BaseTransport):
    """Each of `faults` meets one request: it gets a function that passes the request on, and answers."""

    def __init__(self, server):
        self.inner, self.faults, self.requests, self.most_bytes = server.client(), [], [], 10**9

    def handle_request(self, request):
        def forward():
            answer = self.inner.request(request.method, request.url, headers=request.headers, content=content)
            return httpx2.Response(answer.status_code, headers=answer.headers, content=answer.content)

        self.requests.append(request)
        if len(content := request.read()) > self.most_bytes:
            return httpx2.Response(413, text="<h1>Too large</h1>")
        return self.faults.pop(0)(forward) if self.faults else forward()


def answer_lost(forward):
    forward()
    raise httpx2.ReadTimeout("timed out")


def gateway_timeout(forward):
    forward()
    return httpx2.Response(504, text="<h1>Gateway Timeout</h1>")


def unreachable(_forward):
    raise httpx2.ConnectError("refused")


def broken_off(forward):
    def half():
        yield whole.content[: len(whole.content) // 2]
        raise httpx2.ReadError("reset")

    whole = forward()
    return httpx2.Response(200, headers=whole.headers, content=half())


@pytest.fixture
def network(server):
    return Network(server)


@pytest.fixture
def pauses(monkeypatch):
    """The worker runs where the client would sleep for it."""
    for module in (imports, projects):
        monkeypatch.setattr(module, "sleep", lambda _: catch_up())
    monkeypatch.setattr(connection, "sleep", (slept := []).append)
    return slept


@pytest.fixture
def connect(server, network, pauses):
    token = server.admin.headers["authorization"].removeprefix("Bearer ")
    return lambda **options: skimcoat.Client(
        f"{server.url}/", f"{token}\n", http=httpx2.Client(transport=network), **options
    )


@pytest.fixture
def project(connect):
    project = connect().create_project(
        "news & views?", "tags", model="tnt", labels=["N", "V"], evaluation_share=0
    )
    yield project
    project.delete()


def test_from_records_and_suggestions_to_a_model(connect, project, tmp_path):
    assert [each.name for each in connect().projects()] == [connect().project("news & views?").name]
    assert project.configure(selector="sequential", batch_size=100)["batch_size"] == 100
    assert project.add(iter(RECORDS))["added"] == 6
    guesses = (
        {"id": each["id"], "label": np.array(["V", "V"]), "confidence": np.float32(0.5)} for each in RECORDS
    )
    assert project.suggest(guesses, source="my model")["suggested"] == 6
    nothing = project.export()
    assert (project.sources()[0]["name"], len(nothing)) == ("my model", 0)

    first, second, third = project.lease(3)
    assert first["suggestion"] == ["V", "V"]
    assert project.annotate(first, ["N", "V"])["changed"]
    project.annotate_many([{"id": second["id"], "label": ["N", "V"]}])
    project.skip(third, "unclear")
    new = project.export(since=nothing.cursor)
    assert [each["source_id"] for each in new] == [each["source_id"] for each in new] == ["s0", "s1"]
    assert not project.export(since=new.cursor)

    project.remove_source("my model")
    project.retrain()
    assert project.wait_for_round()["round"] == project.rounds()["round"] > 0
    assert (
        project.predict(RECORDS[:1])[0]["label"]
        == project.model().predict(RECORDS[:1])[0]["label"]
        == ["N", "V"]
    )
    project.save_export(file := tmp_path / "news.conllu", format="conllu")
    assert [each["label"] for each in skimcoat.read(file, task="tags")] == [["N", "V"]] * 2
    assert project.add_files(file, mode="pool")["added"] == 0


def test_people_members_and_webhooks(server, connect, project, receiver):
    client = connect()
    assert "/sign-in/" in client.add_person("Zoë #1")["url"]
    project.set_member("Zoë #1", "reviewer")
    client.lock_out("Zoë #1")
    assert {"name": "Zoë #1", "admin": False, "active": False} in client.people()
    assert [(each["role"], each["active"]) for each in project.members()] == [("reviewer", False)]
    project.remove_member("Zoë #1")
    assert project.members() == [] and server.client().get(project.invite()).is_success

    webhook = project.add_webhook(receiver.url, ["dispute.opened"])["id"]
    assert project.resume_webhook(webhook)["paused"] is False
    test = project.test_webhook(webhook)
    catch_up()
    project.resend(webhook, test["id"])
    catch_up()
    assert [each["state"] for each in project.deliveries(webhook)] == ["delivered"] and len(
        receiver.received
    ) == 2
    project.remove_webhook(webhook)
    assert project.webhooks() == []


@pytest.mark.parametrize("fault", [answer_lost, gateway_timeout, unreachable])
def test_a_call_that_is_sent_again_acts_once(project, network, pauses, fault, tmp_path):
    (file := tmp_path / "more.txt").write_text("Birds sing.")
    for act in (lambda: project.add(RECORDS[:1]), lambda: project.add_files(file)):
        network.faults = [fault, fault]
        imported = act()
        assert (imported["added"], imported["duplicates"]) == (1, 0)
    network.faults = [fault]
    project.remove_import(*imported["ids"])
    assert project.summary()["items"] == 1 and pauses[1] > pauses[0]


def test_a_late_retry_does_not_undo_a_correction(connect, project, network):
    def corrected_meanwhile(forward):
        forward()
        connect().project(project.name).annotate(item["id"], ["V", "V"])
        raise httpx2.ReadError("reset")

    project.add(RECORDS[:1])
    [item], network.faults = project.lease(), [corrected_meanwhile]
    project.annotate(item, ["N", "N"])
    assert [each["label"] for each in project.export()] == [["V", "V"]]


def test_a_download_that_breaks_off_starts_again_and_never_leaves_half_a_file(
    connect, project, network, tmp_path
):
    project.add(LABELLED)
    network.faults = [broken_off]
    assert [each["source_id"] for each in project.export()] == [each["id"] for each in RECORDS]
    impatient, file = connect(retries=0).project(project.name), tmp_path / "labels.jsonl"
    file.write_text("earlier")
    network.faults = [broken_off]
    with pytest.raises(skimcoat.ClientError, match="reset"):
        impatient.save_export(file, format="jsonl")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_retries_end_and_wait_as_long_as_the_server_asks(connect, network, pauses):
    network.faults = [lambda _: httpx2.Response(429, headers={"Retry-After": "7"}), unreachable, unreachable]
    with pytest.raises(skimcoat.ClientError, match=r"No answer from http://127\.0\.0\.1") as raised:
        connect(retries=2).projects()
    assert (len(network.requests), pauses[0], raised.value.status) == (3, 7, None)


def test_records_go_in_parts_that_a_proxy_takes(project, network, monkeypatch):
    monkeypatch.setattr(imports, "PART_BYTES", 3000)
    monkeypatch.setattr(projects, "_PREDICTIONS_AT_ONCE", 60)
    network.most_bytes = 2000
    records = [{"id": n, "tokens": ["Ada", f"w{n}"], "label": ["N", "V"]} for n in range(100)]
    imported = project.add(iter(records))
    assert imported["added"] == 100 and len(imported["ids"]) > 2
    assert [each["source_id"] for each in project.export()] == list(range(100))
    project.wait_for_round()
    assert [each["id"] for each in project.predict(records)] == list(range(100))
    with pytest.raises(skimcoat.ClientError, match="413"):
        project.add([{"tokens": ["long" * 600]}])


def test_a_large_import_is_polled_and_its_refusal_names_the_record(
    connect, project, monkeypatch, capsys, caplog
):
    monkeypatch.setattr(imports, "_WAITED_FOR_BYTES", 0)
    with pytest.raises(skimcoat.InputError, match="line 7: Unknown label 'X'"):
        project.add([*LABELLED, {"tokens": ["a"], "label": ["X"]}])
    assert project.summary()["items"] == 0
    with caplog.at_level(logging.WARNING, "skimcoat"):
        assert project.add([*LABELLED, {}])["labelled"] == 6
    assert "Blank records skipped: 1" in caplog.text and "Importing" not in capsys.readouterr().err

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    project.add(RECORDS)
    assert "Importing" in capsys.readouterr().err


def test_a_wait_ends_if_there_is_no_worker(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(imports, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(imports, "POLL_SECONDS", 0)
    with serve(tmp_path, worker=False) as server:
        client = skimcoat.Client(server.url, server.admin.headers["authorization"][7:], http=server.client())
        project = client.create_project("idle", "attachment")
        project.add(quads(2, "noun"))
        with pytest.raises(skimcoat.ClientError, match="none is running"):
            project.wait_for_round()


def test_lists_are_read_to_their_last_page(project, monkeypatch):
    monkeypatch.setattr(projects, "_CASES_AT_ONCE", 2)
    monkeypatch.setattr(changes, "PAGE_SIZE", 2)
    project.add(RECORDS[:5])
    for item in (leased := project.lease(5)):
        project.flag(item, "Is it?")
    assert [each["id"] for each in project.review_queue()] == sorted(each["id"] for each in leased)
    for old, new in ("NA", "AB", "BC"):
        project.call("POST", "/renames", {"old": old, "new": new})
    assert len(list(project.changes())) == 3


def test_errors_carry_the_servers_message(server, connect, project, network, pauses):
    with pytest.raises(skimcoat.ClientError, match="There is no project called 'nothing'") as raised:
        connect().project("nothing")
    copied = pickle.loads(pickle.dumps(raised.value))
    assert (copied.status, copied.problem["detail"], pauses) == (404, str(raised.value), [])
    with pytest.raises(skimcoat.InputError, match="token is unknown"):
        skimcoat.Client(server.url, "wrong", http=server.client()).projects()

    project.add(RECORDS[:2])
    sound, faulty = project.lease(2)
    with pytest.raises(skimcoat.ClientError, match=f"1 of 2.*Item {faulty['id']}: Unknown label") as raised:
        project.annotate_many(
            [{"id": sound["id"], "label": ["N", "V"]}, {"id": faulty["id"], "label": ["X", "V"]}]
        )
    assert [each["status"] for each in raised.value.problem["results"]] == [200, 422]

    for answer, cause in (
        (httpx2.Response(308, headers={"Location": "/moved"}), "leads to /moved"),
        (httpx2.Response(200, text="<h1>Welcome</h1>"), "not JSON"),
    ):
        network.faults = [lambda _, answer=answer: answer]
        with pytest.raises(skimcoat.ClientError, match=cause):
            project.summary()


@pytest.mark.parametrize(
    "records", [["Birds sing."], {"text": "Birds sing."}, [{"text": {"a"}}], [{"n": float("nan")}]]
)
def test_what_is_no_record_is_refused_before_it_is_sent(project, network, records):
    network.requests.clear()
    with pytest.raises(skimcoat.InputError, match=r"records\[0\]"):
        project.add(records)
    assert network.requests == []


def test_items_are_fetched_page_after_page_and_acted_on(project, monkeypatch):
    monkeypatch.setattr(projects, "_ITEMS_AT_ONCE", 2)
    project.add(each | {"odd": n % 2 == 1} for n, each in enumerate(LABELLED[:2] + RECORDS[2:]))
    assert [item["source_id"] for item in project.items(meta={"odd": True})] == ["s1", "s3", "s5"]
    assert (project.count(status="labelled"), project.count(id=[]), list(project.items(id=[]))) == (2, 0, [])
    project.wait_for_round()
    project.rate_items()
    figures = [item["confidence"] for item in project.items(sort="confidence")]
    assert len(figures) == 6 and figures == sorted(figures)
    assert (project.set_aside(meta={"odd": False}), project.return_items(source_id="s2")) == (3, 1)
    assert project.queue_first(words="w5") == 1 and project.lease()[0]["source_id"] == "s5"


def test_a_bad_address_or_token_is_refused_and_the_token_is_never_shown(connect, project):
    with pytest.raises(skimcoat.InputError, match="https://"):
        skimcoat.Client("localhost:8000", "token")
    with pytest.raises(skimcoat.InputError, match="not a token") as raised:
        skimcoat.Client("http://127.0.0.1:8000", "top secret")
    assert "secret" not in str(raised.value)
    assert project._connection.token not in repr([connect(), project, vars(project)])


def test_the_types_have_the_keys_of_the_api(server):
    description = server.admin.get("/openapi.json").json()
    schemas = {
        name: set(each.get("properties", ())) for name, each in description["components"]["schemas"].items()
    }

    def query(path, method):
        parameters = description["paths"][f"/api/v1/projects/{{project}}/{path}"][method]["parameters"]
        return {each["name"] for each in parameters if each["in"] == "query"}

    def keys(kind):
        return set(get_type_hints(kind))

    for name in (
        "Summary",
        "LeasedItem",
        "ListedItem",
        "Saved",
        "Result",
        "Rounds",
        "Source",
        "AddedPerson",
        "Member",
        "AddedWebhook",
        "Delivery",
    ):
        assert any(keys(getattr(answers, name)) <= each for each in schemas.values()), name
    assert keys(answers.Settings) == schemas["Configuration"]
    assert keys(answers.Imported) - {"ids"} <= schemas["PolledImport"]
    assert keys(answers.ReadingOptions) == query("imports", "post") - {"as", "source", "wait", "preview"}
    assert keys(answers.ExportOptions) == query("export", "get") - {"since", "format", "scheme"}
    assert keys(answers.ItemFilter) - {"meta"} == schemas["ItemFilter"]
    assert set(get_args(answers.Event)) == set(Event)
