"""Accounts, roles, and what a request is refused for."""

import html
import re
from collections import defaultdict

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from skimcoat.app.store.tables import credentials
from skimcoat.app.web import access, api, pages
from support.samples import quads
from support.server import checked

PASSWORD = "correct horse"
# Each takes all that the ones before it can reach.
RANKS = ("anonymous", "stranger", "annotator", "reviewer", "lead", "administrator")
GUARDS = {
    "stranger": access.SignedIn,
    "annotator": access.Annotator,
    "reviewer": access.Reviewer,
    "lead": access.Lead,
    "administrator": access.Administrator,
}
# Every route that takes less than a reviewer. Add one only if it shows nobody else's labels.
REACHABLE = {
    "anonymous": {
        *("GET /sign-in", "POST /sign-in", "GET /sign-in/{secret}", "POST /sign-in/{secret}"),
        *("POST /sign-out", "GET /join/{secret}", "POST /join/{secret}", "GET /docs"),
    },
    "stranger": {
        *("GET /", "GET /api/v1/projects", "GET /api/v1/tokens", "DELETE /api/v1/tokens/{number}"),
        *(
            "GET /account",
            "POST /account/password",
            "POST /account/tokens",
            "POST /account/tokens/{number}/revoke",
        ),
    },
    "annotator": {
        "GET /projects/{project}",
        "GET /projects/{project}/label",
        "GET /api/v1/projects/{project}",
        "POST /api/v1/projects/{project}/leases",
        "POST /api/v1/projects/{project}/annotations",
        "GET /api/v1/projects/{project}/items/{item}/annotation",
        "PUT /api/v1/projects/{project}/items/{item}/annotation",
        "POST /api/v1/projects/{project}/items/{item}/parses",
        "POST /api/v1/projects/{project}/trees",
        "POST /api/v1/projects/{project}/items/{item}/skip",
        "POST /api/v1/projects/{project}/items/{item}/flag",
        "POST /api/v1/projects/{project}/items/{item}/repairs",
        "POST /api/v1/projects/{project}/repairs/{number}/undo",
    },
}


def routes():
    """Each route, with the lowest rank that its declared dependencies let in."""
    found = {}
    for prefix, router in (("/api/v1", api.router), ("", pages.router)):
        for route in iter_route_contexts(router.routes):
            declared = {each.call for each in route.dependant.dependencies}
            ranks = [rank for rank, guard in GUARDS.items() if guard.__metadata__[0].dependency in declared]
            found |= {f"{method} {prefix}{route.path}": ["anonymous", *ranks][-1] for method in route.methods}
    return found


def secret_on(response):
    return html.unescape(re.search(r'id="secret" value="([^"]+)"', response.text)[1])


def signed_in(server, name, password=PASSWORD):
    browser = server.client()
    browser.post("/sign-in", data={"name": name, "password": password})
    return browser


def is_signed_in(browser):
    return browser.get("/api/v1/projects").is_success


def is_right_answer(response, rank, needed, path):
    status = response.status_code
    if RANKS.index(rank) >= RANKS.index(needed):
        return status < 500 and status not in (401, 403) and "not a member" not in response.text
    if rank == "anonymous":
        return status == 401 or response.headers.get("location", "").startswith("/sign-in")
    return status == (404 if rank == "stranger" and "{project}" in path else 403)


def test_every_route_admits_just_its_roles_and_shows_an_annotator_nobody_elses_labels(server):
    needs = routes()
    for rank, listed in REACHABLE.items():
        assert {route for route, needed in needs.items() if needed == rank} == listed
    for page in ("coverage", "scores", "team", "studies", "data", "members", "settings"):
        assert needs[f"GET /projects/{{project}}/{page}"] == "lead"

    project = server.project("tags", labels=["Q", "X"], overlap=2, evaluation_share=0)
    job = project.upload([{"tokens": [first, *"bcdefgh"]} for first in "abc"])
    people = {role: project.member(role).client for role in ("annotator", "reviewer", "lead")}
    people = {"anonymous": server.client(), "stranger": server.person(), **people}
    colleague, theirs, own = project.member(name="colleague"), [*"QXQQXXQX"], ["X"] * 8
    for item in colleague.lease(2):
        colleague.annotate(item["id"], theirs)
        checked(colleague.call("POST", f"/items/{item['id']}/flag", json={"comment": "confidential"}))
    checked(people["annotator"].put(f"{project.api}/items/{item['id']}/annotation", json={"label": own}))
    ids = {"project": project.name, "item": item["id"], "user": project.member().client.name}
    stale = {"label": ["Q"] * 8, "base_revision": 0}
    bodies = {"annotation": stale, "annotations": [{"id": item["id"], **stale}], "leases": {"count": 3}}
    shown = dict.fromkeys(people, "")

    # Reading comes first, while there is most to see.
    for route in sorted(needs.keys() - REACHABLE["anonymous"], key=lambda route: (route[0] != "G", route)):
        method, path = route.split()
        known = ids | {"number": job["id"]} if "/imports/" in path else ids
        address = path.format_map(defaultdict(lambda: 0, known))
        for rank, client in people.items():
            response = client.request(method, address, json=bodies.get(path.rpartition("/")[2]))
            shown[rank] += re.sub(r"\W", "", response.text)
            assert is_right_answer(response, rank, needs[route], path), (route, rank, response.text)

    secrets = ["".join(theirs), "confidential", "colleague"]
    seen = {rank: [secret for secret in secrets if secret in text] for rank, text in shown.items()}
    assert seen == {"anonymous": [], "stranger": [], "annotator": [], "reviewer": secrets, "lead": secrets}
    assert "".join(own) in shown["annotator"]
    in_editor = [
        people[rank].get(f"{project.page}/label?item={item['id']}") for rank in ("annotator", "reviewer")
    ]
    assert in_editor[0].status_code == 403 != in_editor[1].status_code


def test_only_administrators_create_and_delete_projects(server):
    project = server.project("attachment")
    project.upload(quads(3, "noun"))
    lead = project.member("lead")
    assert lead.client.post("/api/v1/projects", json={"name": "mine", "task": "tags"}).status_code == 403
    assert lead.call("DELETE").status_code == 403
    assert [each["name"] for each in checked(lead.client.get("/api/v1/projects"))] == [project.name]
    checked(project.call("DELETE"))
    assert project.call("GET").status_code == 404


def test_a_new_user_signs_in_once_by_link_then_by_password(server):
    link = server.command("user", "add", "Åsa").stdout.strip()
    assert link.startswith(server.url)
    browser, thief = server.client(), server.client()
    cookie = browser.get(link).headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=lax" in cookie
    assert "already used" in thief.get(link).text
    assert (is_signed_in(browser), is_signed_in(thief)) == (True, False)
    assert not is_signed_in(signed_in(server, "Åsa", ""))

    assert "at least 8" in browser.post("/account/password", data={"password": "short"}).text
    browser.post("/account/password", data={"password": PASSWORD})
    assert is_signed_in(signed_in(server, "åsa"))
    assert not is_signed_in(signed_in(server, "Åsa", "wrong horse"))
    assert "is taken" in server.command("user", "add", "ÅSA").stderr


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(server):
    name = server.person(password=PASSWORD).name
    here, elsewhere = signed_in(server, name), signed_in(server, name)
    assert (
        here.post("/account/password", data={"current": "guess", "password": "new password"}).status_code
        == 422
    )
    here.post("/account/password", data={"current": PASSWORD, "password": "new password"})
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)


def test_signing_out_ends_the_session_on_the_server(server):
    browser = signed_in(server, server.person(password=PASSWORD).name)
    copy = server.client(cookies=dict(browser.cookies))
    assert is_signed_in(copy)
    browser.post("/sign-out")
    assert not is_signed_in(copy)


def test_a_token_works_until_it_is_revoked_and_is_not_stored(server):
    name = server.person().name
    token = server.command("token", "create", name, "--purpose", "nightly").stdout.strip()
    script = server.client(headers={"Authorization": f"Bearer {token}"})
    assert is_signed_in(script)
    with server.database.read() as connection:
        assert token not in str(connection.execute(select(credentials)).all())
    number = server.command("token", "list", name).stdout.splitlines()[-1].split()[0]
    assert server.person().delete(f"/api/v1/tokens/{number}").status_code == 404
    assert server.command("token", "revoke", name, number).returncode == 0
    assert "revoked" in script.get("/api/v1/projects").json()["detail"]


def test_a_token_for_nobody_is_an_error(server):
    result = server.command("token", "create", "nobody")
    assert (result.returncode, result.stdout) == (1, "")
    assert "skimcoat user add" in result.stderr


def test_an_invitation_lets_one_newcomer_in_with_its_role(server):
    project = server.project("tags")
    link = checked(project.call("POST", "/invitations", json={"role": "reviewer"}))["url"]
    project.client.post(link)
    browser = server.client()
    assert "is taken" in browser.post(link, data={"name": "admin", "password": PASSWORD}).text
    browser.post(link, data={"name": "newcomer", "password": PASSWORD})
    assert checked(browser.get(project.api))["role"] == "reviewer"
    assert server.client().post(link, data={"name": "second", "password": PASSWORD}).status_code == 404


def test_a_removed_lead_loses_the_project_and_their_invitations(server):
    project = server.project("tags")
    lead = project.member("lead")
    link = checked(lead.call("POST", "/invitations", json={"role": "lead"}))["url"]
    checked(project.call("DELETE", f"/members/{lead.client.name}"))
    assert (lead.call("GET").status_code, lead.client.post(link).status_code) == (404, 404)


def test_an_administrator_locks_someone_out_and_lets_them_back_in(server):
    script = server.person(password=PASSWORD)
    browser = signed_in(server, script.name)
    server.admin.post("/people/deactivate", data={"name": script.name})
    assert not any(map(is_signed_in, (script, browser, signed_in(server, script.name))))
    browser.get(secret_on(server.admin.post("/people/reset", data={"name": script.name})))
    assert is_signed_in(browser)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_another_sites_page_cannot_post(server, headers, status):
    assert server.project("tags").call("POST", "/leases", headers=headers).status_code == status


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "https://other.example", "/\t/x"])
def test_signing_in_leads_to_no_other_site(server, target):
    form = {"name": server.person(password=PASSWORD).name, "password": PASSWORD, "next": target}
    assert server.client().post("/sign-in", data=form).headers["location"] == "/"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": "tagz"}, "nearest is 'tags'"),
        ({"name": "a/b"}, "slash"),
        ({"model": "backoff"}, "backoff"),
        ({"task": "attachment", "selector": "count"}, "count"),
        ({"selector": "committee:size=many"}, "size"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"batchsize": 5}, "no setting called 'batchsize'"),
        ({"evaluation_share": 10}, "evaluation_share is 10"),
        ({"labels": ["two words"]}, "holds a space"),
        ({"guidelines": "a\0b"}, "U+0000"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(server, settings, cause):
    response = server.admin.post("/api/v1/projects", json={"name": "refused", "task": "tags", **settings})
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert cause in response.json()["detail"]
    assert server.admin.get("/api/v1/projects/refused").status_code == 404


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (b'{"name": ', "application/json", "not JSON"),
        (b"{}", "text/plain", "Content-Type"),
        (b"[]", "application/json", "The body"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(server, content, kind, cause):
    response = server.admin.post("/api/v1/projects", content=content, headers={"Content-Type": kind})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_every_page_shows_users_text_as_text(server):
    trap = '<script>"x" & ü?#%'
    project = server.project("tags", name=trap, labels=["<script>"], guidelines=trap, batch_size=1)
    project.upload([{"tokens": [trap], "label": ["<script>"]}, {"tokens": [trap, "b"]}], "<script>.jsonl")
    server.person("<script>")
    checked(project.call("PUT", "/members/<script>", json={"role": "lead"}))
    [item] = project.lease()
    checked(project.call("POST", f"/items/{item['id']}/flag", json={"comment": trap}))
    project.settled()
    tabs = [project.page + tab for tab in ("", "/label", "/data", "/members", "/settings")]
    tabs += [
        project.page + tab
        for tab in ("/team", "/review", f"/items/{item['id']}", f"/label?item={item['id']}")
    ]
    for path in ("/", "/people", *tabs):
        page = server.admin.get(path)
        assert page.status_code == 200
        assert "&lt;script&gt;" in page.text and "<script>" not in page.text, path
    assert "<" not in project.call("GET", "/export").headers["Content-Disposition"]


def test_the_api_page_loads_nothing_from_another_host(server):
    page = server.client().get("/docs")
    assert "/api/v1/projects/{project}/leases" in page.text
    assert not re.search(r'(src|href)="(https?:)?//', page.text)
    assert "default-src 'self'" in page.headers["content-security-policy"]
