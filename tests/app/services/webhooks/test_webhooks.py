"""Events, signatures, retries and the log. The crash is in tests/app/test_pipelines.py."""

import logging
import re
import socket
import time
from base64 import b64decode
from html import unescape

import pytest
from sqlalchemy import update
from standardwebhooks import Webhook, WebhookVerificationError

from skimcoat.app.services.evaluation import advice
from skimcoat.app.services.exchange.imports import staging
from skimcoat.app.services.webhooks import advice_changes, sending
from skimcoat.app.store.tables import deliveries
from support.forms import form_on, messages, next_page
from support.receiver import Receiver
from support.samples import quads
from support.server import catch_up, checked
from support.zips import unzipped

PRIVATE = "Confidential"


@pytest.fixture
def project(server, receiver):
    project = server.project("attachment", model="backoff", evaluation_share=0, overlap=2)
    yield project
    project.call("DELETE")


def subscribe(project, url, **more):
    return checked(project.call("POST", "/webhooks", json={"url": url, **more}))


def send_test(project, webhook):
    checked(project.call("POST", f"/webhooks/{webhook['id']}/test"))
    catch_up()
    return log_of(project, webhook)[0]


def log_of(project, webhook):
    return project.get(f"/webhooks/{webhook['id']}/deliveries")


def let_the_wait_pass(server):
    with server.database.write() as connection:
        connection.execute(update(deliveries).where(deliveries.c.due_at.is_not(None)).values(due_at=0))
    catch_up()


@pytest.mark.both_engines
def test_each_event_arrives_signed_and_holds_no_text(server, project, receiver):
    webhook = subscribe(project, receiver.url)
    words = [{"tokens": [PRIVATE, f"n{n}", "of", "it"], "label": ("noun", "verb")[n % 2]} for n in range(30)]
    job = project.upload([*words, {"tokens": [PRIVATE, "a", "b", "c"]}], f"{PRIVATE}.jsonl")
    first, second = project.member(), project.member()
    [item] = first.lease()
    first.annotate(item["id"], "noun")
    second.annotate(item["id"], "verb")
    second.annotate(item["id"], "verb")
    plan = {"selectors": ["random"], "initial": 5, "batch": 5, "until": 10, "runs": 2}
    study = checked(project.call("POST", "/studies", json=plan))
    failed = project.upload([{"tokens": [PRIVATE]}], wait=False)
    catch_up()

    here = {"project": project.name}
    done, refused = receiver.events("import.finished")
    assert (
        done.items() >= {**here, "import": job["id"], "status": "done", "added": 31, "labelled": 30}.items()
    )
    assert (refused["import"], refused["status"]) == (failed["id"], "failed")
    assert receiver.events("round.finished") == [{**here, "round": 1, "model": "backoff", "items": 30}]
    assert receiver.events("dispute.opened") == [{**here, "count": 1, "items": [item["id"]]}]
    assert receiver.events("study.finished") == [{**here, "study": study["id"], "state": "done"}]
    for each in receiver.received:
        assert Webhook(webhook["secret"]).verify(each.body, each.headers)["timestamp"]
        assert PRIVATE.encode() not in each.body
        with pytest.raises(WebhookVerificationError):
            Webhook(webhook["secret"]).verify(each.body + b" ", each.headers)
    assert {(each["state"], each["status"]) for each in log_of(project, webhook)} == {("delivered", 204)}


def test_a_webhook_gets_only_its_events_and_its_projects(server, project, receiver):
    subscribe(project, receiver.url, events=["round.finished"])
    for each in (project, server.project("attachment", model="backoff")):
        each.upload(quads(5, "noun"))
        each.settled()
    assert len(receiver.received) == len(receiver.events("round.finished")) == 1


@pytest.mark.both_engines
def test_a_change_of_the_advice_is_told_once(project, receiver, monkeypatch):
    verdicts = ["go_on"]

    def advise(*arguments):
        return advice.get_advice(*arguments).model_copy(update={"verdict": advice.Verdict(verdicts[-1])})

    monkeypatch.setattr(advice_changes, "get_advice", advise)
    subscribe(project, receiver.url, events=["advice.changed"])
    for number, verdict in enumerate(["go_on", "stop", "stop", "go_on"]):
        verdicts.append(verdict)
        project.upload(quads(5, "noun", start=5 * number))
        project.settled()
    told = [(each["round"], each["previous"], each["verdict"]) for each in receiver.events("advice.changed")]
    assert told == [(2, "go_on", "stop"), (4, "stop", "go_on")]


def test_an_event_that_is_rolled_back_sends_nothing(project, receiver, monkeypatch):
    webhook, finish = subscribe(project, receiver.url), staging.Staging.finish
    monkeypatch.setattr(staging.Staging, "finish", lambda *arguments: (finish(*arguments), 1 / 0))
    with pytest.raises(ZeroDivisionError):
        project.upload(quads(1))
    assert log_of(project, webhook) == []


def test_a_failure_is_retried_ever_later_then_given_up_and_can_be_sent_again(server, project, receiver):
    webhook, receiver.status = subscribe(project, receiver.url, events=["import.finished"]), 500
    project.upload(quads(1))
    catch_up()
    for attempt, wait in enumerate(sending.RETRY_SECONDS, 1):
        [delivery] = log_of(project, webhook)
        assert (delivery["state"], delivery["attempts"], delivery["status"]) == ("waiting", attempt, 500)
        assert delivery["due_at"] - delivery["attempted_at"] == pytest.approx(wait * 1.05, rel=0.05)
        let_the_wait_pass(server)
    [delivery] = log_of(project, webhook)
    assert (delivery["state"], delivery["error"]) == ("failed", "The receiver answered 500.")

    receiver.status = 200
    for _ in range(2):
        checked(project.call("POST", f"/webhooks/{webhook['id']}/deliveries/{delivery['id']}/resend"))
    catch_up()
    assert log_of(project, webhook)[0]["state"] == "delivered"
    assert len(receiver.received) == len(sending.RETRY_SECONDS) + 2
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.received}) == 1


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(project, receiver, status):
    receiver.status = status
    assert "Redirects are not followed" in send_test(project, subscribe(project, receiver.url))["error"]
    assert [each.path for each in receiver.received] == ["/hook"]


def test_a_silent_a_closed_and_a_plain_receiver_each_give_their_cause(project, receiver, monkeypatch):
    plain = send_test(project, subscribe(project, receiver.url.replace("http:", "https:")))
    assert (plain["state"], plain["error"]) == ("failed", "The TLS handshake failed.")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        webhook = subscribe(project, f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert send_test(project, webhook)["error"] == "The connection was refused."
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    receiver.answering.clear()
    assert send_test(project, subscribe(project, receiver.url))["error"] == "No answer within 0.2 seconds."


@pytest.mark.both_engines
def test_the_log_is_bounded_but_keeps_what_waits(project, receiver, monkeypatch):
    monkeypatch.setattr(sending, "KEPT", 2)
    monkeypatch.setattr(sending, "RETRY_SECONDS", (3600,))
    webhook, receiver.status = subscribe(project, receiver.url, events=["import.finished"]), 503
    project.upload(quads(1))
    sent = [send_test(project, webhook)["id"] for _ in range(4)]
    *finished, waiting = log_of(project, webhook)
    assert [each["id"] for each in finished] == sent[:1:-1]
    assert waiting["due_at"] > time.time()


def test_the_secret_is_shown_once_and_reaches_no_log_or_archive(server, project, receiver, caplog):
    caplog.set_level(logging.DEBUG, "skimcoat")
    browser, receiver.status = server.browser("admin"), 500
    form = form_on(browser, f"{project.page}/webhooks")
    assert messages(form.send(url=receiver.url, events=[])) == "Choose at least one event."
    page = next_page(browser, form.send(url=f"{receiver.url}?key={PRIVATE}"))
    secret = unescape(re.search(r'id="secret" value="([^"]+)"', page.text)[1])
    form_on(browser, page, "/test").send()
    catch_up()
    [test] = receiver.received
    assert Webhook(secret).verify(test.body, test.headers)["type"] == "webhook.test"

    later = browser.get(page.url).text
    assert "The receiver answered 500." in later
    key = secret.removeprefix("whsec_")
    assert key not in unescape(later) + str(project.get("/webhooks"))
    archive = b"".join(unzipped(project.call("GET", "/archive")).values())
    for private in (key.encode(), b64decode(key), PRIVATE.encode()):
        assert private not in archive + server.log.read_bytes()


@pytest.mark.parametrize(
    "url", ["", "hook", "ftp://127.0.0.1/", "http://", "http://a b/", "http://[::1", "http://a:70000"]
)
def test_what_is_no_web_address_is_refused(project, url):
    refused = project.call("POST", "/webhooks", json={"url": url})
    assert (refused.status_code, project.get("/webhooks")) == (422, [])


def test_a_webhook_is_reached_only_by_an_administrator_through_its_project(server, project, receiver):
    webhook, other = subscribe(project, receiver.url), server.project("tags")
    lead = project.member("lead")
    assert lead.call("GET", "/webhooks").status_code == 403
    assert "/webhooks" not in lead.client.get(f"{project.page}/settings").text
    assert "/webhooks" in project.client.get(f"{project.page}/settings").text
    for method, path in (("DELETE", ""), ("POST", "/test"), ("GET", "/deliveries")):
        assert other.call(method, f"/webhooks/{webhook['id']}{path}").status_code == 404
    foreign = subscribe(other, receiver.url)
    resend = f"/webhooks/{foreign['id']}/deliveries/{send_test(project, webhook)['id']}/resend"
    assert other.call("POST", resend).status_code == 404


@pytest.mark.both_engines
def test_a_restore_brings_back_no_removed_webhook(serve, tmp_path, receiver):
    with serve(tmp_path) as server, Receiver() as later:
        project = server.project("attachment")
        removed = subscribe(project, receiver.url)
        server.command("backup", tmp_path / "backup.db").check_returncode()
        checked(project.call("DELETE", f"/webhooks/{removed['id']}"))
        added = subscribe(project, later.url)
        checked(project.call("POST", f"/webhooks/{added['id']}/test"))
        server.command("restore", tmp_path / "backup.db", "--replace").check_returncode()
        catch_up()
        assert [each["id"] for each in project.get("/webhooks")] == [added["id"]]
        assert Webhook(added["secret"]).verify(later.received[0].body, later.received[0].headers)


@pytest.mark.parametrize("resumed", [False, True])
def test_a_restored_copy_posts_nothing_until_it_is_resumed(serve, tmp_path, receiver, resumed):
    with serve(tmp_path) as server:
        project = server.project("attachment")
        webhook = subscribe(project, receiver.url)
        server.command("backup", tmp_path / "backup.db").check_returncode()
        checked(project.call("DELETE"))
        restored = server.command("restore", tmp_path / "backup.db", "--replace", *["--resume"] * resumed)
        assert ("Paused webhooks: 1." in restored.stderr) != resumed
        assert send_test(project, webhook)["state"] == ("delivered" if resumed else "waiting")
        assert len(receiver.received) == resumed
        assert checked(project.call("POST", f"/webhooks/{webhook['id']}/resume"))["paused"] is False
        catch_up()
        assert len(receiver.received) == 1
