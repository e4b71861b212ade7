"""Signing in through a real provider on loopback."""

import json
import re
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from html import unescape
from itertools import count

import httpx2
import pytest
from sqlalchemy import func, select

from skimcoat.app.services.single_sign_on import attempts
from skimcoat.app.services.single_sign_on import provider as providers
from skimcoat.app.settings import Settings
from skimcoat.app.store.tables import credentials, users
from skimcoat.models.errors import InputError
from support.forms import form_on, messages
from support.provider import running_provider
from support.server import checked

PASSWORD = "correct horse"
DISCOVERY = "/.well-known/openid-configuration"
ROLES = {"admins": "administrator", "CN=leads,O=x": ["news/lead", "gone/lead"], "staff": "*/annotator"}
_numbers = count()


@pytest.fixture(scope="module")
def provider():
    with running_provider() as running:
        yield running


@pytest.fixture(scope="module")
def server(serve, provider, tmp_path_factory):
    settings = provider.settings | {"oidc_name": "Acme", "oidc_roles": json.dumps(ROLES)}
    with serve(tmp_path_factory.mktemp("service"), **settings) as running:
        running.news, running.other = (
            running.project("tags", "news"),
            running.project("tags", "other", model="tnt"),
        )
        yield running
        log = running.log.read_text()
        assert "Traceback" not in log and provider.settings["oidc_client_secret"] not in log


class Person:
    """Someone at the provider, with a browser."""

    def __init__(self, server, provider, browser=None):
        self.provider, self.subject = provider, f"subject-{next(_numbers)}"
        self.name, self.browser = f"name of {self.subject}", browser or server.client()

    def way_back(self, start="/sign-in/sso", **claims):
        self.provider.describe(self.subject, **{"preferred_username": self.name, **claims})
        return self.provider.authorise(self.browser.get(start).headers["location"], self.subject)

    def sign_in(self, **claims):
        self.browser.cookies.clear()
        return self.browser.get(self.way_back(**claims))

    def link(self, **claims):
        return self.browser.get(self.way_back(link_on(self.browser.get("/account")), **claims))


@pytest.fixture
def person(server, provider):
    yield Person(server, provider)
    provider.altered.clear()


def link_on(page):
    return unescape(re.search(r'href="(/sign-in/sso[^"]*)"', page.text)[1])


def account_of(browser):
    """The name that it is signed in under, if any."""
    found = re.search(r'<a href="/account"[^>]*>([^<]*)', browser.get("/account").text)
    return found and unescape(found[1])


def roles_of(browser):
    return {each["name"]: each["role"] for each in checked(browser.get("/api/v1/projects"))}


def accounts_and_secrets(server):
    with server.database.read() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in (users, credentials)]


def test_the_first_sign_in_makes_an_account_that_later_ones_find_by_subject(server, person):
    page = person.browser.get("/sign-in?next=/account")
    assert "Sign in with Acme" in page.text
    assert person.browser.get(person.way_back(link_on(page))).headers["location"] == "/account"
    assert (account_of(person.browser), roles_of(person.browser)) == (person.name, {})
    assert "Set a password" not in person.browser.get("/").text
    assert "Set a password" in server.browser(server.person().name).get("/").text
    person.sign_in(preferred_username="married since", email="new@example.org")
    assert account_of(person.browser) == person.name


def test_a_namesake_gets_an_account_of_their_own(server, provider):
    for expected in ("ADMIN (2)", "ADMIN (3)"):
        namesake = Person(server, provider)
        namesake.sign_in(preferred_username="ADMIN", email="admin@example.org", email_verified=True)
        assert (account_of(namesake.browser), roles_of(namesake.browser)) == (expected, {})


@pytest.mark.parametrize(
    ("given", "made"), [("ACME\\bo/\n<i>\0", "ACME bo <i>"), ("..", "person"), ("x" * 200, "x" * 70)]
)
def test_any_name_makes_an_account(person, given, made):
    person.sign_in(preferred_username=given)
    assert account_of(person.browser) == made


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"nonce": "another"}, "nonce"),
        ({"iss": "http://localhost/another"}, "iss"),
        ({"aud": ["another"]}, "aud"),
        ({"aud": ["another"], "azp": "skimcoat"}, "aud"),
        ({"aud": ["skimcoat", "another"], "azp": "another"}, "azp"),
        ({"exp": 1000}, "expired"),
        ({"exp": "just now"}, "expired"),
    ],
)
def test_an_id_token_with_a_wrong_claim_is_refused(server, person, claims, cause):
    before = accounts_and_secrets(server)
    refused = person.sign_in(
        **{key: int(time.time()) - 1 if each == "just now" else each for key, each in claims.items()}
    )
    assert refused.status_code == 401 and cause in messages(refused)
    assert not account_of(person.browser) and accounts_and_secrets(server) == before


@pytest.mark.parametrize("fault", ["altered", "unsigned", "missing"])
def test_an_id_token_that_the_provider_did_not_sign_is_refused(person, provider, fault):
    def encoded(value):
        return urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    def spoil(answer):
        header, body, signature = answer.pop("id_token").split(".")
        claims = json.loads(urlsafe_b64decode(body + "==")) | {"groups": ["admins"]}
        tokens = {
            "altered": f"{header}.{encoded(claims)}.{signature}",
            "unsigned": f"{encoded({'alg': 'none'})}.{encoded(claims)}.",
        }
        return answer | ({"id_token": tokens[fault]} if fault in tokens else {})

    provider.altered["/oauth2/token"] = spoil
    assert person.sign_in().status_code == 401 and not account_of(person.browser)


def test_a_wrong_state_code_or_issuer_on_the_way_back_is_refused(server, provider, person, monkeypatch):
    back, stranger = httpx2.URL(person.way_back()), Person(server, provider)
    theirs = httpx2.URL(stranger.way_back())
    for browser, address, cause in (
        (person.browser, back.copy_set_param("state", "wrong ü"), "not started in this browser"),
        (person.browser, back.copy_remove_param("state"), "not started in this browser"),
        (person.browser, theirs, "not started in this browser"),
        (server.client(), back, "not started in this browser"),
        (person.browser, back.copy_set_param("code", theirs.params["code"]), "code_verifier"),
        (person.browser, back.copy_set_param("iss", "http://localhost/another"), "another issuer"),
    ):
        refused = browser.get(address)
        assert refused.status_code == 401 and cause in messages(refused) and not account_of(browser)
    with monkeypatch.context() as later:
        later.setattr(attempts, "ATTEMPT_SECONDS", -1)
        assert "took too long" in messages(person.browser.get(back))

    assert person.browser.get(back).status_code == 303
    person.browser.post("/sign-out")
    assert person.browser.get(back).status_code == 401


def test_two_tabs_can_both_finish_and_neither_leads_to_another_site(person):
    first, second = (
        person.way_back("/sign-in/sso?next=//other.example"),
        person.way_back("/sign-in/sso?next=/account"),
    )
    assert [person.browser.get(each).headers["location"] for each in (first, second)] == ["/", "/account"]


def test_a_no_or_an_outage_at_the_provider_leaves_the_password_form(server, provider, person, monkeypatch):
    address = person.browser.get("/sign-in/sso").headers["location"]
    denied = httpx2.URL(provider.authorise(address, person.subject, action="deny"))
    denied = denied.copy_set_param("state", httpx2.URL(address).params["state"])
    assert "access_denied" in messages(person.browser.get(denied))

    monkeypatch.setattr(providers, "_CACHE_SECONDS", -1)
    for alter, status in (
        (lambda _: ("down", 503), 503),
        (lambda _: "<h1>Welcome</h1>", 503),
        (lambda found: found | {"issuer": "http://localhost/another"}, 401),
    ):
        provider.altered[DISCOVERY] = alter
        page = person.browser.get("/sign-in/sso")
        assert page.status_code == status and 'name="password"' in page.text


def test_a_locked_out_person_is_refused_until_they_are_let_back_in(server, person):
    person.sign_in()
    checked(server.admin.post(f"/api/v1/people/{person.name}/lock-out"))
    assert not account_of(person.browser)
    before, refused = (
        accounts_and_secrets(server),
        person.sign_in(groups=["admins"], preferred_username="new name"),
    )
    assert refused.status_code == 403 and "locked out" in messages(refused)
    assert accounts_and_secrets(server) == before

    own = Person(server, person.provider, server.browser(server.person().name))
    own.subject = person.subject
    assert "locked out" in messages(own.link())
    server.sign_in_link(person.name)
    person.sign_in()
    assert (account_of(person.browser), roles_of(person.browser)) == (person.name, {})


@pytest.mark.both_engines
def test_roles_come_and_go_with_groups_and_those_given_by_hand_stay(server, person):
    def roles_with(*groups):
        person.sign_in(groups=groups)
        return roles_of(person.browser)

    def invitation():
        return checked(person.browser.post("/api/v1/projects/news/invitations", json={"role": "lead"}))["url"]

    assert roles_with("staff", "unknown") == {"news": "annotator", "other": "annotator"}
    checked(server.news.call("PUT", f"/members/{person.name}", json={"role": "reviewer"}))
    assert roles_with("staff", "CN=leads,O=x") == {"news": "lead", "other": "annotator"}
    as_lead = invitation()
    assert roles_with() == {"news": "reviewer"} and server.client().get(as_lead).status_code == 404

    assert (
        roles_with("admins") == {"news": "lead", "other": "lead"} and person.browser.get("/people").is_success
    )
    as_administrator = invitation()
    person.sign_in()
    assert (
        roles_of(person.browser) == {"news": "reviewer"} and person.browser.get("/people").status_code == 403
    )
    assert server.client().get(as_administrator).status_code == 404


def test_an_account_that_the_provider_made_gets_no_password_and_a_short_session(server, person):
    person.sign_in()
    assert 'type="password"' not in person.browser.get("/account").text
    assert person.browser.post("/account/password", data={"password": PASSWORD}).status_code == 403
    assert person.browser.post("/account/unlink").status_code == 409
    lasts = select(credentials.c.expires_at - credentials.c.created_at).join(users)
    with server.database.read() as connection:
        seconds = connection.scalar(lasts.where(users.c.name == person.name, credentials.c.kind == "session"))
    assert seconds == pytest.approx(24 * 3600)


@pytest.mark.both_engines
def test_a_signed_in_person_links_their_account_and_unlinks_it(server, provider):
    name = server.person(admin=True, password=PASSWORD).name
    owner = Person(server, provider, server.browser(name))
    assert owner.link(groups=["admins", "staff"]).headers["location"] == "/account"
    owner.sign_in(groups=["staff"])
    assert account_of(owner.browser) == name and owner.browser.get("/people").is_success

    assert form_on(owner.browser, "/account", "/unlink").send().status_code == 303
    assert name not in str(server.other.get("/members")) and owner.browser.get("/people").is_success
    owner.sign_in()
    assert account_of(owner.browser) == owner.name


def test_a_link_replaces_an_account_made_by_mistake_but_not_one_in_use(server, provider):
    for number, labels in enumerate((False, True)):
        person = Person(server, provider)
        person.sign_in(groups=["staff"])
        if labels:
            server.other.upload([{"tokens": [f"w{number}"]}])
            [item] = checked(person.browser.post(f"{server.other.api}/leases"))["items"]
            checked(
                person.browser.put(f"{server.other.api}/items/{item['id']}/annotation", json={"label": ["X"]})
            )
        mistaken, person.browser = person.browser, server.browser(name := server.person().name)
        assert person.link().status_code == (409 if labels else 303)
        assert bool(account_of(mistaken)) == labels
        person.sign_in()
        assert account_of(person.browser) == (person.name if labels else name)


def test_only_the_session_on_the_account_page_can_link(server, provider):
    script = server.person()
    owner = Person(server, provider, server.browser(script.name))
    address = link_on(owner.browser.get("/account"))
    assert owner.browser.get("/sign-in/sso?link=guessed").status_code == 403
    assert script.get(address).status_code == server.client().get(address).status_code == 401

    back = owner.way_back(address)
    owner.browser.post(server.sign_in_link(server.person().name))
    assert "not started in this browser" in messages(owner.browser.get(back))


def test_a_reset_ends_a_link_that_a_thief_may_have_made(server, provider):
    name = server.person().name
    thief = Person(server, provider, server.browser(name))
    thief.link(groups=["admins", "staff"])
    owner = server.client()
    owner.post(server.sign_in_link(name))
    thief.sign_in()
    assert (account_of(thief.browser), account_of(owner), roles_of(owner)) == (thief.name, name, {})


def test_an_invitation_works_with_the_provider_and_without(server, person):
    url = checked(server.news.call("POST", "/invitations", json={"role": "reviewer", "people": 2}))["url"]
    page = person.browser.get(person.way_back(link_on(person.browser.get(url))), follow_redirects=True)
    form_on(person.browser, page).send()
    person.sign_in(groups=[])

    form_on(outsider := server.client(), url).send(name="outsider", password=PASSWORD)
    outsider.cookies.clear()
    form_on(outsider, "/sign-in").send(name="outsider", password=PASSWORD)
    assert roles_of(person.browser) == roles_of(outsider) == {"news": "reviewer"}


def test_a_required_group_from_a_nested_claim_or_from_userinfo(serve, provider, tmp_path):
    settings = {
        "oidc_required_group": "staff",
        "oidc_groups_claim": "realm.roles",
        "oidc_client_secret": "other",
    }
    with serve(tmp_path, **provider.settings | settings) as server:
        person, before = Person(server, provider), accounts_and_secrets(server)
        assert person.sign_in(groups=["staff"]).status_code == 403 and accounts_and_secrets(server) == before
        assert person.sign_in(realm={"roles": ["staff"]}).status_code == 303

        for subject, status in (("someone else", 401), (person.subject, 303)):
            provider.altered["/userinfo"] = lambda _, subject=subject: {
                "sub": subject,
                "realm": {"roles": "staff"},
            }
            assert person.sign_in().status_code == status
        provider.altered.clear()
        earlier, person.browser = person.browser, server.client()
        assert "not in the group" in messages(person.sign_in(realm={"roles": []}))
        assert not account_of(earlier)


@pytest.mark.slow
def test_a_restore_brings_back_no_link_and_no_role_that_has_gone(serve, provider, tmp_path):
    with serve(tmp_path, **provider.settings, oidc_roles=json.dumps(ROLES)) as server:
        server.project("tags", "news")
        name = server.person(password=PASSWORD).name
        unlinked, promoted = Person(server, provider, server.browser(name)), Person(server, provider)
        unlinked.link()
        promoted.sign_in()
        server.command("backup", tmp_path / "backup.db").check_returncode()
        unlinked.browser.post("/account/unlink")
        promoted.sign_in(groups=["admins", "staff"])
        server.command("restore", tmp_path / "backup.db", "--replace").check_returncode()
        unlinked.sign_in()
        promoted.sign_in()
        assert account_of(unlinked.browser) != name
        assert (account_of(promoted.browser), roles_of(promoted.browser)) == (promoted.name, {})


def test_without_a_provider_there_is_no_button(sqlite_server):
    browser = sqlite_server.client()
    assert "/sso" not in browser.get("/sign-in").text + sqlite_server.browser("admin").get("/account").text
    assert browser.get("/sign-in/sso").status_code == 404


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"oidc_issuer": "http://id.example.org"}, "OIDC_ISSUER is .*https"),
        (
            {"oidc_issuer": "https://id.example.org/.well-known/openid-configuration"},
            "OIDC_ISSUER is .*well-known",
        ),
        ({"oidc_issuer": "https://id.example.org"}, "SKIMCOAT_OIDC_CLIENT_ID"),
        ({"oidc_roles": "admins=administrator"}, "OIDC_ROLES is .*JSON"),
        ({"oidc_roles": '{"admins": "admin"}'}, "OIDC_ROLES is .*PROJECT/"),
        ({"oidc_roles": '{"team": ["news/boss"]}'}, "OIDC_ROLES is .*PROJECT/"),
    ],
)
def test_a_wrong_setting_stops_the_start(settings, cause):
    with pytest.raises(InputError, match=cause):
        Settings.load(**settings)
