"""Limits on guessing, single-use links, and what a reset ends."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from sqlalchemy import select, update

from skimcoat.app.services.accounts import credentials, login_limits, people
from skimcoat.app.services.accounts.credentials import DAY, CredentialKind
from skimcoat.app.services.accounts.people import add_user, link_path, sign_in_by_link
from skimcoat.app.services.errors import Throttled, Unauthenticated
from skimcoat.app.services.projects import invitations
from skimcoat.app.store import tables
from skimcoat.app.web.turns import Turns
from skimcoat.models.errors import InputError
from support.server import checked

PASSWORD = "correct horse"
HERE = "127.0.0.1"
BY_MAIL = {"X-Forwarded-For": "192.0.2.1"}


def sign_in(browser, name, password=PASSWORD):
    return browser.post("/sign-in", data={"name": name, "password": password})


def is_signed_in(browser):
    return browser.get("/api/v1/projects").is_success


def at_once(count, attempt):
    """The results of those that were not refused."""
    start = Barrier(count)

    def run(number):
        start.wait()
        try:
            return [attempt(number)]
        except InputError:
            return []

    with ThreadPoolExecutor(count) as threads:
        return [result for results in threads.map(run, range(count)) for result in results]


def guess(server, limits, times):
    """How many guesses are let through, when all are made at once."""
    return len(at_once(times, lambda _: login_limits.count(server.database, limits)))


def let_pass(server, column, seconds):
    with server.database.write() as connection:
        connection.execute(update(column.table).values({column: column - seconds}))


def test_the_sixth_guess_waits_whether_or_not_the_name_exists(server):
    name, browser = server.person(password=PASSWORD).name, server.client()
    for each in (name, "nobody at all"):
        assert guess(server, login_limits.of_stranger(each, HERE), 4) == 4
        assert sign_in(browser, each.upper(), "wrong").status_code == 401
        refused = sign_in(browser, each)
        assert refused.status_code == 429
        assert 0 < int(refused.headers["retry-after"]) <= 60
        assert f"Try again in {refused.headers['retry-after']} second" in refused.text
    assert not is_signed_in(browser)
    assert guess(server, login_limits.of_stranger(name, HERE), 5) == 0
    let_pass(server, tables.guesses.c.forgotten_at, 60)
    assert sign_in(browser, name).status_code == 303
    assert guess(server, login_limits.of_stranger(name, HERE), 5) == 5


@pytest.mark.both_engines
def test_simultaneous_guesses_are_all_counted(server):
    assert guess(server, login_limits.of_stranger("hurried", HERE), 12) == 5


def test_one_ipv6_network_is_one_address_and_many_addresses_share_a_names_limit(server):
    neighbours = [login_limits.of_stranger("sought", f"2001:db8::{n}") for n in range(7)]
    assert sum(guess(server, limits, 1) for limits in neighbours) == 5
    let_pass(server, tables.guesses.c.forgotten_at, 900)
    passed = sum(guess(server, login_limits.of_stranger("sought", f"192.0.2.{n}"), 5) for n in range(9))
    assert 30 <= passed < 45
    with server.database.read() as connection:
        assert len(connection.execute(select(tables.guesses)).all()) <= 10


def test_a_stranger_locks_out_no_known_browser_no_other_address_and_no_colleague(server):
    name, colleague = (server.person(password=PASSWORD).name for _ in range(2))
    known, colleagues = server.client(), server.client()
    sign_in(known, name)
    known.post("/sign-out")
    assert not is_signed_in(known)
    guess(server, login_limits.of_stranger(name, HERE), 8)
    assert sign_in(known, name).status_code == 303
    assert sign_in(colleagues, colleague).status_code == 303
    assert sign_in(colleagues, name).status_code == 429
    elsewhere = server.client(address="127.0.0.2")
    assert sign_in(elsewhere, name).status_code == 303

    guess(server, login_limits.of_holder(known.cookies[f"skimcoat_browser_{server.port}"]), 5)
    assert sign_in(known, name).status_code == 429


def test_the_account_page_is_no_place_to_guess(server):
    person = server.browser(server.person(password=PASSWORD).name)
    guess(server, login_limits.of_account(people.named(server.database, person.name).id), 4)
    form = {"current": "wrong", "password": "a new password"}
    assert person.post("/account/password", data=form).status_code == 422
    refused = person.post("/account/password", data=form | {"current": PASSWORD})
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)


def test_hashing_takes_turns_and_a_flood_from_one_address_lets_another_by():
    async def flood():
        turns, order, inside = Turns(), [], []

        async def ask(address, regular=None):
            async with turns.take(address, regular):
                inside.append(regular or address)
                await asyncio.sleep(0)
                order.append([*inside])
                inside.clear()

        asking = [*map(ask, ["flood"] * 60), ask("other"), ask("flood", regular=7)]
        outcomes = await asyncio.gather(*asking, return_exceptions=True)
        await ask("flood")
        return order, outcomes

    order, outcomes = asyncio.run(flood())
    assert order == [["flood"], ["other"], [7], *[["flood"]] * 50]
    assert sum(isinstance(outcome, Throttled) for outcome in outcomes) == 10


def test_fetching_a_mailed_link_does_not_use_it_up(server):
    link = add_user(server.database, "mailed", admin=False)
    scanner, browser = server.client(headers=BY_MAIL), server.client(headers=BY_MAIL)
    assert "Sign in as <bdi>mailed" in scanner.get(link, follow_redirects=True).text
    server.client().head(link)
    browser.post(link)
    assert "already used" in scanner.post(link).text
    assert (is_signed_in(browser), is_signed_in(scanner)) == (True, False)


def test_links_and_invitations_expire(server):
    project = server.project("tags")
    invitation = checked(project.call("POST", "/invitations", json={"role": "lead"}))["url"]
    link = add_user(server.database, "late", admin=False)
    visitor = server.client(headers=BY_MAIL)
    for days, statuses in ((6.9, [200, 200]), (0.2, [401, 404])):
        let_pass(server, tables.credentials.c.expires_at, days * DAY)
        let_pass(server, tables.invitations.c.expires_at, days * DAY)
        assert [visitor.get(each).status_code for each in (link, invitation)] == statuses
    assert visitor.post(link).status_code == 401


@pytest.mark.both_engines
@pytest.mark.parametrize("attempt", range(3))
def test_of_simultaneous_uses_of_a_link_one_succeeds(server, attempt):
    secret = add_user(server.database, f"raced {attempt}", admin=False).rpartition("/")[2]
    assert len(at_once(6, lambda _: sign_in_by_link(server.database, secret))) == 1

    url = checked(server.project("tags").call("POST", "/invitations", json={"role": "lead"}))["url"]
    users = [people.named(server.database, server.person().name) for _ in range(4)]
    assert len(at_once(4, lambda n: invitations.join(server.database, url.rpartition("/")[2], users[n]))) == 1


def test_a_reset_ends_every_way_in(server):
    project = server.project("tags")
    lead, browser = project.member("lead", password=PASSWORD), server.client()
    name = lead.client.name
    sign_in(browser, name)
    invitation = checked(lead.call("POST", "/invitations", json={"role": "lead"}))["url"]
    with server.database.write() as connection:
        in_flight = credentials.holder(
            connection, CredentialKind.TOKEN, lead.client.headers["authorization"][7:]
        )
        old_link = link_path(connection, in_flight)

    assert server.browser("admin").post("/people/reset", data={"name": name}).status_code == 303
    assert not is_signed_in(browser) and not is_signed_in(lead.client)
    assert [browser.post(each).status_code for each in (old_link, invitation)] == [401, 404]
    assert sign_in(browser, name).status_code == 401
    with pytest.raises(Unauthenticated):
        credentials.create_token(server.database, in_flight, "by a request that was already let in")


def test_a_reset_can_keep_tokens(server):
    script = server.person()
    server.command("user", "reset", script.name, "--keep-tokens").check_returncode()
    assert is_signed_in(script)
