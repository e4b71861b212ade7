"""A language model as a source: a stand-in for the rules and faults, and a real server with a small model."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from zipfile import ZipFile

import httpx2
import pytest

from skimcoat.app.services.training.llm import job
from skimcoat.app.services.training.llm import server as llm_server
from support.forms import form_on
from support.samples import label_from_gold, sample
from support.server import catch_up, checked, wait_for

KEY = "sk-never-shown"
RECORDS = sample("spans")
GOLD = {tuple(each["tokens"]): each["label"] for each in RECORDS}


def right_answer(tokens):
    return json.dumps(
        [[" ".join(tokens[each["start"] : each["end"]]), each["type"]] for each in GOLD[tuple(tokens)]]
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tokens, fault = json.loads(body["messages"][-1]["content"]), self.server.fault
        self.server.requests.append(body | {"tokens": tokens, "key": self.headers["Authorization"]})
        time.sleep(0.3 * (fault == "slow"))
        message = {"role": "assistant", "content": self.server.answer(tokens)}
        answer = {"choices": [{"message": message}], "usage": {"total_tokens": 10}}
        if fault not in (None, "slow"):
            answer = {"error": {"message": f"Bad key {KEY}"}}
        with suppress(OSError):
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setenv("SKIMCOAT_LLM_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.fault, running.answer = [], None, right_answer
        running.url = f"http://127.0.0.1:{running.server_port}/v1"
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def asking(server):
    """Makes a spans project that asks the server at an address, until the test ends."""
    made = []

    def make(url, budget, model="small", pool=RECORDS[:100], **settings):
        project = server.project("spans", labels=["PER", "ORG", "LOC", "DATE"], **settings)
        project.upload(pool, mode="pool")
        checked(project.call("PUT", "/sources/llm/server", json={"url": url}))
        checked(project.call("PATCH", "/sources/llm", json={"model": model, "budget": budget, "on": True}))
        made.append(project)
        return project

    yield make
    for project in made:
        checked(project.call("DELETE", "/sources/llm/server"))


@pytest.mark.both_engines
def test_only_the_next_and_the_evaluation_items_are_asked_for_within_the_budget(stand_in, asking):
    project = asking(stand_in.url, 30, guidelines="Ships are no places.", evaluation_share=0)
    project.upload(RECORDS[300:], mode="test")
    catch_up()
    tested = {tuple(each["tokens"]) for each in RECORDS[300:]}
    assert sum(tuple(each["tokens"]) in tested for each in stand_in.requests) == 15
    assert len(stand_in.requests) == 23 and project.get("/sources")[0]["score"] == 100

    for item in label_from_gold(project, RECORDS, 3):
        assert (item["suggestion"], item["hints"]["source"]) == (GOLD[tuple(item["tokens"])], "small")
    catch_up()
    system, *examples, _ = stand_in.requests[-1]["messages"]
    assert "Ships are no places." in system["content"] and "- DATE" in system["content"]
    shown = [json.loads(each["content"]) for each in examples[::2]]
    assert len(shown) == 3 and tested.isdisjoint(map(tuple, shown))
    assert [each["content"] for each in examples[1::2]] == list(map(right_answer, shown))

    label_from_gold(project, RECORDS, 20)
    catch_up()
    state = project.get("/sources/llm")
    assert (len(stand_in.requests), state["asked"], state["tokens"], state["dropped"]) == (30, 30, 300, 0)
    assert "The budget is used up" in project.client.get(f"{project.page}/sources").text


def test_answers_are_cached_and_misfits_are_counted_once(stand_in, asking):
    stand_in.answer = lambda tokens: right_answer(tokens) if len(tokens) % 2 else '[["Nobody", "PER"]]'
    project = asking(stand_in.url, 100, pool=RECORDS[:6], evaluation_share=0)
    catch_up()
    even = sum(len(each["tokens"]) % 2 == 0 for each in RECORDS[:6])
    checked(project.call("DELETE", "/sources", params={"name": "small"}))
    assert not project.get("/sources/llm")["on"]
    checked(project.call("PATCH", "/sources/llm", json={"on": True}))
    catch_up()
    assert 0 < even < 6 and (len(stand_in.requests), project.get("/sources/llm")["dropped"]) == (6, even)
    assert sum(item["suggestion"] is None for item in project.lease(6)) == even


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (429, "rate limit"),
        (401, "accept the key"),
        (500, "failed"),
        (307, "failed"),
        ("slow", "no answer"),
        ("odd", "no chat"),
    ],
)
def test_a_fault_stops_no_labelling_and_shows_no_key(
    server, stand_in, asking, monkeypatch, tmp_path, fault, cause
):
    monkeypatch.setattr(llm_server, "TIMEOUT_SECONDS", 0.1 if fault == "slow" else 60)
    monkeypatch.setattr(job, "_FIRST_PAUSE_SECONDS", 600)
    stand_in.fault = fault
    project = asking(stand_in.url, 50, pool=RECORDS[:12], evaluation_share=0)
    catch_up()
    assert len(label_from_gold(project, RECORDS, 2)) == 2
    catch_up()
    state = project.get("/sources/llm")
    assert cause in state["error"] and state["asked"] == (0 if isinstance(fault, int) else 4)
    assert [each["key"] for each in stand_in.requests] == [f"Bearer {KEY}"] * 4
    (archive := tmp_path / "project.zip").write_bytes(project.call("GET", "/archive").content)
    with ZipFile(archive) as packed:
        kept = [packed.read(name) for name in packed.namelist()]
    kept += [path.read_bytes() for path in server.data_dir.iterdir() if path.is_file()]
    assert not any(
        KEY.encode() in each for each in [*kept, project.client.get(f"{project.page}/sources").content]
    )

    stand_in.fault = None
    monkeypatch.setattr(llm_server, "TIMEOUT_SECONDS", 60)
    checked(project.call("PATCH", "/sources/llm", json={}))
    catch_up()
    assert project.get("/sources/llm")["error"] is None and project.lease()[0]["suggestion"] is not None


def test_a_server_that_is_down_is_tried_again(stand_in, asking, monkeypatch):
    monkeypatch.setattr(job, "_FIRST_PAUSE_SECONDS", 600)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        project = asking(f"http://127.0.0.1:{closed.getsockname()[1]}/v1", 5, evaluation_share=0)
        catch_up()
    assert "cannot be reached" in project.get("/sources/llm")["error"]
    assert not checked(project.call("PUT", "/sources/llm/server", json={"url": stand_in.url}))["on"]
    catch_up()
    assert not stand_in.requests
    form = form_on(project.server.browser("admin"), f"{project.page}/sources", "/sources/llm")
    form.send(on="true", temperature="")
    catch_up()
    assert len(stand_in.requests) == 5 and "temperature" not in stand_in.requests[0]


def test_only_an_administrator_sets_an_address_and_no_key_goes_in_it(server, stand_in):
    project = server.project("tags")
    lead = project.member("lead")
    assert lead.call("PUT", "/sources/llm/server", json={"url": stand_in.url}).status_code == 403
    assert lead.call("PATCH", "/sources/llm", json={"url": stand_in.url}).status_code == 422
    for wrong in (
        {"url": f"{stand_in.url}?key=secret"},
        {"url": "file:///notes"},
        {"url": stand_in.url, "key_variable": "SKIMCOAT_DATABASE_URL"},
    ):
        assert project.call("PUT", "/sources/llm/server", json=wrong).status_code == 422


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["sqlite"], indirect=True, scope="module")
def test_a_real_server_answers(asking, tmp_path):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with (
        (log := tmp_path / "log").open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as serving,
    ):
        try:
            for _ in range(1200):
                assert serving.poll() is None, log.read_text()
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.5)
            short = [each for each in RECORDS if len(each["tokens"]) <= 8]
            project = asking(f"http://127.0.0.1:{port}/v1", 2, model, short[:2], evaluation_share=0)
            project.upload(short[2:8])
            state = wait_for(lambda: (found := project.get("/sources/llm"))["asked"] == 2 and found)
        finally:
            serving.terminate()
    assert state["error"] is None and state["tokens"] > 200
    assert sum(item["hints"].get("source") == model for item in project.lease(2)) == 2 - state["dropped"] > 0


@pytest.mark.parametrize(
    ("since", "flags", "on"),
    [
        ("turned off", ["--resume"], False),
        ("", [], True),
        ("deleted", [], False),
        ("deleted", ["--resume"], True),
    ],
)
def test_a_restore_turns_no_llm_on_unasked(serve, tmp_path, stand_in, since, flags, on):
    with serve(tmp_path) as server:
        project = server.project("spans", labels=["PER"])
        checked(project.call("PUT", "/sources/llm/server", json={"url": stand_in.url}))
        checked(project.call("PATCH", "/sources/llm", json={"model": "small", "budget": 5, "on": True}))
        server.command("backup", tmp_path / "backup.db").check_returncode()
        if since == "deleted":
            checked(project.call("DELETE"))
        elif since:
            checked(project.call("PATCH", "/sources/llm", json={"on": False}))
        restored = server.command("restore", tmp_path / "backup.db", "--replace", *flags)
        assert project.get("/sources/llm")["on"] is on
        assert ("LLMs that are off: 1." in restored.stderr) != on
