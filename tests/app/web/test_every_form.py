"""Every form of the pages, sent twice and sent from a stale page. A route without a case here fails."""

import re
from dataclasses import dataclass, field, replace
from itertools import count

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import update

from skimcoat.app.services.accounts.people import named
from skimcoat.app.services.single_sign_on import accounts
from skimcoat.app.services.single_sign_on.provider import Claims
from skimcoat.app.settings import Settings
from skimcoat.app.store.tables import metadata, webhooks
from skimcoat.app.web import pages
from support.forms import PageForm, form_on, messages, next_page
from support.server import Project, catch_up, checked, jsonl
from support.teams import answer, assign, group, item_ids, with_known

PASSWORD = "correct horse"
ROUTES = sorted(route.path for route in iter_route_contexts(pages.router.routes) if "POST" in route.methods)
CASES = {}
P = "/projects/{project}"
ONLY_LEAD_ON = (f"{P}/selection/leave",)
API_WORDS = re.compile(r"\b[a-z]+_[a-z_]+\b|/api/|\b(GET|POST|PUT|PATCH|DELETE|Conflict|Unprocessable)\b")
_numbers = count()


@dataclass
class Sending:
    page: str
    action: str | None = None
    typed: dict = field(default_factory=dict)
    holding: dict = field(default_factory=dict)
    files: dict | None = None
    client: object = None
    repeatable: bool = False
    """Whether it makes another of its kind, by design, each time that it is sent from a new page."""
    formaction: str | None = None
    """That of the button which is pressed."""

    def open(self) -> PageForm:
        form = form_on(self.client, self.page, self.action, **self.holding)
        return replace(form, action=self.formaction or form.action)

    def send(self, form):
        return form.send(self.files, **self.typed)


class Scene:
    """An administrator's browser, and a small project that has a model."""

    def __init__(self, server, receiver):
        self.server, self.receiver, self.name = server, receiver, f"name-{next(_numbers)}"
        self.user, self.browser = server.person(admin=True).name, server.client()
        self.browser.post(server.sign_in_link(self.user))
        self.project = server.project(
            "tags", model="tnt", evaluation_share=0, overlap_share=0.4, selector="sequential"
        )
        self.page = self.project.page
        records = [{"tokens": ["we", "saw", "boats", str(n)], "label": [*"PVNX"]} for n in range(20)]
        mistaken = {"tokens": ["we", "saw", "boats", "now"], "label": [*"PNNX"]}
        pool = [{"tokens": ["unseen", "word", str(n)]} for n in range(6)]
        self.imported = self.project.upload([*records, mistaken, *pool])["id"]

    def call(self, path, **body):
        made = checked(self.project.call("POST", path, json=body))
        catch_up()
        return made

    def revoking(self):
        form_on(self.browser, "/account", "/tokens").send()
        return Sending("/account", "/revoke")

    def flagged(self):
        person = self.project.member()
        [item] = answer(person, [[*"NNX"]])
        checked(person.call("POST", f"/items/{item}/flag", json={"comment": "Is it?"}))
        return item

    def forgetting(self):
        [item] = self.project.lease()
        self.call(f"/items/{item['id']}/repairs", action="expand_token", version=1, words=["un", "see"])
        return Sending(f"{self.page}/settings/expansions", "/forget")

    def suspect(self):
        self.call("/suspects")
        return self.project.get("/suspects")["suspects"][0]["id"]

    def study(self):
        return self.call("/studies", selectors=["random"], initial=5, batch=5, until=10, runs=2)["id"]

    def event(self):
        self.call("/rounds")
        return self.project.get("/coverage")["missing"][0]["id"]

    def previewed(self):
        return f"{self.page}/imports/{self.project.upload([{'tokens': ['new']}], preview=True)['id']}"

    def invitation(self):
        sent = form_on(self.browser, f"{self.page}/members", "/invitations").send()
        return re.search(r"/join/\w+", next_page(self.browser, sent).text)[0]

    def webhook(self):
        """Its page. A test has been delivered."""
        number = self.call("/webhooks", url=self.receiver.url, events=["dispute.opened"])["id"]
        self.call(f"/webhooks/{number}/test")
        return f"{self.page}/webhooks/{number}"

    def paused_webhook(self):
        page = self.webhook()
        with self.project.server.database.write() as connection:
            connection.execute(update(webhooks).filter_by(id=int(page.split("/")[-1])).values(paused=True))
        return page

    def assignment(self):
        """Its page. It has stuck items, since its group is empty."""
        self.colleague = f"person/{self.project.member().client.name}"
        number = assign(self.project, group(self.project, "Nobody"), status="unlabelled")["id"]
        return f"{self.page}/assignments/{number}"

    def grouped(self):
        group(self.project, "Ours", self.project.member())
        return f"{self.page}/members"

    def practising(self):
        """The page of checks. An annotator has failed the practice set."""
        with_known(self.project, "practice", item_ids(self.project)[:1], practice=True)
        answer(self.project.member(), [[*"XXXV"]])
        return f"{self.page}/team/checks"

    def archive(self):
        return {"file": ("project.zip", self.project.call("GET", "/archive").content)}

    def held_archive(self):
        sent = form_on(self.browser, "/new-project", "/archives").send(self.archive())
        catch_up()
        return sent.headers["location"]


def case(route):
    return lambda make: CASES.setdefault(route, make)


@case("/projects/{project}/sources/remove")
def _source(scene):
    scene.project.upload([{"tokens": ["unseen", "word", "0"], "label": [*"PNX"]}], mode="suggestions")
    return Sending(f"{scene.page}/sources", "/remove")


@case("/projects/{project}/sources/llm/server")
def _llm_server(scene):
    return Sending(f"{scene.page}/sources", "/llm/server", {"url": "http://127.0.0.1/never-asked"})


@case("/projects/{project}/sources/llm/server/remove")
def _llm_removal(scene):
    checked(scene.project.call("PUT", "/sources/llm/server", json={"url": "http://127.0.0.1/never-asked"}))
    return Sending(f"{scene.page}/sources", "/server/remove")


@case("/projects/{project}/sources/llm")
def _llm(scene):
    _llm_removal(scene)
    return Sending(f"{scene.page}/sources", "/sources/llm", {"model": "small", "budget": "5"})


def visitor(scene):
    return scene.server.client(address="192.0.2.1")


CASES |= {
    "/sign-in": lambda s: Sending(
        "/sign-in",
        typed={"name": s.server.person(password=PASSWORD).name, "password": PASSWORD},
        client=visitor(s),
        repeatable=True,
    ),
    "/sign-in/{secret}": lambda s: Sending(s.server.sign_in_link(s.user), client=visitor(s)),
    "/sign-out": lambda s: Sending("/", "/sign-out"),
    "/join/{secret}": lambda s: Sending(
        s.invitation(), typed={"name": s.name, "password": PASSWORD}, client=visitor(s)
    ),
    "/account/password": lambda s: Sending("/account", "/password", {"password": PASSWORD}),
    "/account/tokens": lambda s: Sending("/account", "/tokens", repeatable=True),
    "/account/tokens/{number}/revoke": lambda s: s.revoking(),
    "/people": lambda s: Sending("/people", typed={"name": s.name}),
    "/people/reset": lambda s: Sending(
        "/people", "/reset", holding={"name": s.server.person().name}, repeatable=True
    ),
    "/people/deactivate": lambda s: Sending(
        "/people", "/deactivate", holding={"name": s.server.person().name}
    ),
    "/encoders": lambda s: Sending("/encoders", typed={"name": s.name}),
    "/new-project": lambda s: Sending("/new-project", typed={"name": s.name}),
    "/archives": lambda s: Sending(
        "/new-project", "/archives", {"new_name": s.name}, files=s.archive(), repeatable=True
    ),
    "/archives/{number}": lambda s: Sending(s.held_archive(), typed={"new_name": s.name}),
    "/archives/{number}/stop": lambda s: Sending(s.held_archive(), "/stop"),
    f"{P}/settings": lambda s: Sending(f"{s.page}/settings", typed={"batch_size": 9, "labels": "NEW"}),
    f"{P}/settings/expansions/forget": lambda s: s.forgetting(),
    f"{P}/delete": lambda s: Sending(f"{s.page}/settings", "/delete", {"name": s.project.name}),
    f"{P}/method": lambda s: Sending(s.page, "/method", {"model": "tnt-smooth"}),
    f"{P}/rounds": lambda s: Sending(s.page, "/rounds", repeatable=True),
    f"{P}/members": lambda s: Sending(f"{s.page}/members", typed={"name": s.server.person().name}),
    f"{P}/members/role": lambda s: Sending(
        f"{s.page}/members", "/role", {"role": "reviewer"}, {"name": s.project.member().client.name}
    ),
    f"{P}/members/remove": lambda s: Sending(
        f"{s.page}/members", "/remove", holding={"name": s.project.member().client.name}
    ),
    f"{P}/invitations": lambda s: Sending(f"{s.page}/members", "/invitations", repeatable=True),
    f"{P}/groups": lambda s: Sending(s.grouped(), "/groups", {"group": "New", "people": [s.user]}),
    f"{P}/groups/leave": lambda s: Sending(s.grouped(), "/leave"),
    f"{P}/groups/delete": lambda s: Sending(s.grouped(), "/groups/delete"),
    f"{P}/assignments/{{number}}/take-back": lambda s: Sending(s.assignment(), "/take-back"),
    f"{P}/assignments/{{number}}/hand-on": lambda s: Sending(s.assignment(), "/hand-on", {"to": s.colleague}),
    f"{P}/assignments/{{number}}/stuck": lambda s: Sending(s.assignment(), "/stuck", {"to": s.colleague}),
    f"{P}/team/checks": lambda s: Sending(s.practising(), typed={"pass_mark": 60}),
    f"{P}/team/checks/draw": lambda s: Sending(f"{s.page}/team/checks", "/draw", {"total": 3}),
    f"{P}/team/checks/items/{{item}}/remove": lambda s: Sending(s.practising(), "/remove"),
    f"{P}/team/checks/retry": lambda s: Sending(s.practising(), "/retry"),
    f"{P}/team/checks/excuse": lambda s: Sending(s.practising(), "/excuse"),
    f"{P}/team/overlap": lambda s: Sending(f"{s.page}/team", "/overlap", {"overlap": 3}),
    f"{P}/imports": lambda s: Sending(
        f"{s.page}/data", "/imports", files={"file": ("a.jsonl", jsonl([{"tokens": ["a"]}]))}, repeatable=True
    ),
    f"{P}/imports/{{number}}": lambda s: Sending(s.previewed(), typed={"as": "pool"}, repeatable=True),
    f"{P}/imports/{{number}}/confirm": lambda s: Sending(s.previewed(), "/confirm"),
    f"{P}/imports/{{number}}/discard": lambda s: Sending(s.previewed(), "/discard"),
    f"{P}/imports/{{number}}/remove": lambda s: Sending(f"{s.page}/data", f"/{s.imported}/remove"),
    f"{P}/erase": lambda s: Sending(f"{s.page}/erase?item={s.flagged()}", "/erase"),
    f"{P}/export/publication": lambda s: Sending(f"{s.page}/export", "/publication", {"authors": "A team"}),
    f"{P}/export/release": lambda s: Sending(f"{s.page}/export", "/release", repeatable=True),
    f"{P}/review/{{item}}": lambda s: Sending(f"{s.page}/review", f"/{s.flagged()}", {"action": "dismiss"}),
    f"{P}/items/{{item}}": lambda s: Sending(f"{s.page}/items/{s.flagged()}", typed={"action": "aside"}),
    f"{P}/items/{{item}}/changes/{{number}}/undo": lambda s: Sending(
        f"{s.page}/items/{s.flagged()}", "/undo"
    ),
    f"{P}/flags/{{number}}/replies": lambda s: Sending(
        f"{s.page}/items/{s.flagged()}", "/replies", {"comment": "It is."}, repeatable=True
    ),
    f"{P}/search/fixes": lambda s: Sending(f"{s.page}/search/fixes/preview?words=we&to=N", "/fixes"),
    f"{P}/search/renames": lambda s: Sending(f"{s.page}/search/renames/preview?old=P&new=Q", "/renames"),
    f"{P}/search/mistakes": lambda s: Sending(f"{s.page}/search/mistakes", repeatable=True),
    f"{P}/search/mistakes/{{number}}/accept": lambda s: Sending(
        f"{s.page}/search/mistakes", f"/{s.suspect()}/accept"
    ),
    f"{P}/search/mistakes/{{number}}/right": lambda s: Sending(
        f"{s.page}/search/mistakes", f"/{s.suspect()}/right"
    ),
    f"{P}/coverage/priorities": lambda s: Sending(
        f"{s.page}/coverage", "/priorities", holding={"event": s.event()}, repeatable=True
    ),
    f"{P}/studies": lambda s: Sending(f"{s.page}/studies", typed={"initial": 5, "batch": 5, "until": 10}),
    f"{P}/studies/{{number}}/adopt": lambda s: Sending(f"{s.page}/studies/{s.study()}", "/adopt"),
    f"{P}/studies/{{number}}/delete": lambda s: Sending(f"{s.page}/studies/{s.study()}", "/delete"),
    f"{P}/webhooks": lambda s: Sending(f"{s.page}/webhooks", typed={"url": s.receiver.url}, repeatable=True),
    f"{P}/webhooks/{{number}}/test": lambda s: Sending(s.webhook(), "/test", repeatable=True),
    f"{P}/webhooks/{{number}}/deliveries/{{delivery}}/resend": lambda s: Sending(
        s.webhook(), "/resend", repeatable=True
    ),
    f"{P}/webhooks/{{number}}/resume": lambda s: Sending(s.paused_webhook(), "/resume"),
    f"{P}/webhooks/{{number}}/remove": lambda s: Sending(s.webhook(), "/remove"),
}


@case(f"{P}/invitations/{{number}}/withdraw")
def _(scene):
    scene.invitation()
    return Sending(f"{scene.page}/members", "/withdraw")


@case("/account/unlink")
def _(scene):
    form_on(scene.browser, "/account", "/password").send(password=PASSWORD)
    claims = Claims("https://id.example.org", scene.name, scene.name, frozenset())
    accounts.link(scene.server.database, Settings(), named(scene.server.database, scene.user), claims)
    return Sending("/account", "/unlink")


@case("/encoders/remove")
def _(scene):
    checked(scene.server.admin.put("/api/v1/encoders", params={"name": scene.name}))
    return Sending("/encoders", "/remove", holding={"name": scene.name})


@case(f"{P}/studies/encoder")
def _(scene):
    """The study fails, as there is no such folder."""
    checked(scene.server.admin.put("/api/v1/encoders", params={"name": f"/{scene.name}"}))
    return Sending(f"{scene.page}/studies", "/encoder", {"name": f"/{scene.name}"}, repeatable=True)


@case(f"{P}/team/second-opinions")
def _(scene):
    answer(scene.project.member(), [[*"NNX"]] * 2)
    return Sending(f"{scene.page}/team", "/second-opinions", {"share": 100})


@case(f"{P}/team/second-opinions/withdraw")
def _(scene):
    answer(scene.project.member(), [[*"NNX"]] * 2)
    scene.call("/second-opinions", share=1)
    return Sending(f"{scene.page}/team", "/withdraw")


def selecting(scene, action, query="words=unseen", **typed):
    page = f"{scene.page}/items?{query}"
    return Sending(page, "/aside", {"every": "true", **typed}, formaction=f"{scene.page}/selection/{action}")


CASES[f"{P}/selection/front"] = lambda scene: selecting(scene, "front")
CASES[f"{P}/selection/aside"] = lambda scene: selecting(scene, "aside")
CASES[f"{P}/selection/leave"] = lambda scene: selecting(scene, "leave?to=export")


CASES[f"{P}/selection/known"] = lambda scene: selecting(
    scene, "known?use=practice", "status=labelled&words=now"
)


@case(f"{P}/selection/assign")
def _(scene):
    return selecting(scene, "assign", assignee=f"person/{scene.project.member().client.name}")


@case(f"{P}/selection/return")
def _(scene):
    scene.call("/selection/aside", words="unseen")
    return selecting(scene, "return")


@case(f"{P}/selection/front/{{number}}/withdraw")
def _(scene):
    scene.call("/selection/front", words="unseen")
    return Sending(f"{scene.page}/items", "/withdraw")


@case(f"{P}/confidences")
def _(scene):
    scene.call("/rounds")
    scene.call("/confidences")
    scene.call("/rounds")
    return Sending(f"{scene.page}/items?sort=confidence", "/confidences")


@case(f"{P}/confidences/stop")
def _(scene):
    scene.call("/rounds")
    return Sending(f"{scene.page}/items?sort=confidence", "/stop")


@case(f"{P}/derivations")
def _(scene):
    derived = scene.server.project("brackets")
    return Sending(f"{derived.page}/data", "/derivations", {"source": scene.project.name}, repeatable=True)


@case(f"{P}/search/changes/{{number}}/undo")
def _(scene):
    scene.call("/renames", old="P", new="Q")
    return Sending(f"{scene.page}/search/changes", "/undo")


@case(f"{P}/search/mistakes/{{number}}/reopen")
def _(scene):
    suspect = scene.suspect()
    accepted = form_on(scene.browser, f"{scene.page}/search/mistakes", f"/{suspect}/accept").send()
    row = accepted.headers["location"]
    return Sending(row, f"/reopen?{row.partition('?')[2]}")


@case(f"{P}/coverage/priorities/{{number}}/withdraw")
def _(scene):
    scene.call("/coverage/priorities", event=scene.event())
    return Sending(f"{scene.page}/coverage", "/withdraw")


@pytest.fixture
def scene(server, receiver):
    """Its projects go afterwards, so that the database stays quick to compare."""
    yield Scene(server, receiver)
    for project in checked(server.admin.get("/api/v1/projects")):
        checked(Project(server, project["name"], server.admin).call("DELETE"))


def prepare(scene, route):
    sending = CASES[route](scene)
    sending.client = sending.client or scene.browser
    assert re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", route), sending.open().action.partition("?")[0])
    return sending


def stored(server):
    with server.database.read() as connection:
        return {
            table: connection.exec_driver_sql(f"SELECT * FROM {table}").all() for table in metadata.tables
        }


def changed_tables(server, before):
    changed = {table for table, rows in stored(server).items() if rows != before[table]}
    return sorted(changed - {"submissions", "guesses"})


def test_no_case_is_left_over():
    assert sorted(CASES) == ROUTES


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.slow
def test_a_form_sent_twice_acts_once_and_both_answers_say_that_it_worked(server, scene, route):
    sending = prepare(scene, route)
    form, before = sending.open(), stored(server)
    first = sending.send(form)
    assert first.status_code == 303, messages(first)
    assert changed_tables(server, before) or route in ONLY_LEAD_ON
    before = stored(server)
    second = sending.send(form)
    assert (second.status_code, second.headers) == (303, first.headers), messages(second)
    page = next_page(sending.client, second)
    assert page.status_code == 200 and "notice error" not in page.text
    reloaded = sending.client.get(page.url)
    assert changed_tables(server, before) == []
    for secret in re.findall(r'id="secret" value="[^"]*?(\w{40,})"', page.text):
        assert secret not in reloaded.text + str(stored(server))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.slow
def test_a_form_on_a_stale_page_undoes_and_repeats_nothing(server, scene, route):
    """Another tab has sent the same form since, and a colleague has changed the settings."""
    sending = prepare(scene, route)
    stale, fresh = sending.open(), sending.open()
    assert sending.send(fresh).status_code == 303
    theirs = {"guidelines": "Theirs", "selector": "random", "overlap_share": 0.5, "licence": "CC0-1.0"}
    exists = scene.project.call("PATCH", json=theirs).is_success
    before = stored(server)
    late = sending.send(stale)
    if late.status_code != 303:
        assert 400 <= late.status_code < 500 and messages(late)
        assert not API_WORDS.search(messages(late)), messages(late)
    if late.status_code != 303 or not sending.repeatable:
        assert changed_tables(server, before) == [], messages(late)
    assert not exists or scene.project.get().items() >= theirs.items()
