"""Invitations, and changes of role."""

import re

import pytest

from support.forms import form_on, messages, next_page
from support.server import Project, checked

PASSWORD = "correct horse"


def invite(lead, role="annotator", **more):
    return checked(lead.call("POST", "/invitations", json={"role": role, **more}))["url"]


def roles(project):
    return {each["name"]: each["role"] for each in project.get("/members")}


def newcomer(server, link, name):
    return server.client().post(link, data={"name": name, "password": PASSWORD})


def test_an_invitation_lets_one_newcomer_in_with_its_role(server):
    project = server.project("tags")
    link = invite(project, "reviewer")
    project.client.post(link)
    browser = server.client()
    assert "is taken" in browser.post(link, data={"name": "admin", "password": PASSWORD}).text
    browser.post(link, data={"name": "newcomer", "password": PASSWORD})
    assert checked(browser.get(project.api))["role"] == "reviewer"
    assert newcomer(server, link, "second").status_code == 404


@pytest.mark.both_engines
def test_an_invitation_admits_its_number_of_people_and_counts_each_once(server):
    project = server.project("tags")
    link, people = invite(project, people=3), [server.person() for _ in range(4)]
    answers = [people[index].post(link).status_code for index in (0, 0, 1, 2, 3, 0)]
    assert answers == [303, 303, 303, 303, 404, 303]
    assert set(roles(project)) == {each.name for each in people[:3]}
    assert project.call("POST", "/invitations", json={"role": "lead", "people": 0}).status_code == 422


@pytest.mark.parametrize("people", [1, 5])
def test_a_removed_member_cannot_return_by_any_link_that_they_accepted(server, people):
    project, person = server.project("tags"), server.person()
    first, second, unseen = (invite(project, people=people) for _ in range(3))
    person.post(first)
    person.post(second)
    checked(project.call("DELETE", f"/members/{person.name}"))
    for link in (first, second):
        assert (person.post(link).status_code, newcomer(server, link, "again").status_code) == (404, 404)
    assert roles(project) == {}
    assert server.client().get(unseen).status_code == 200


def test_a_demotion_withdraws_only_the_links_that_would_reverse_it(server):
    project, person = server.project("tags"), server.person()
    links = [invite(project, role, people=5) for role in ("reviewer", "annotator")]
    for link in links:
        person.post(link)
    assert roles(project) == {person.name: "reviewer"}
    checked(project.call("PUT", f"/members/{person.name}", json={"role": "annotator"}))
    assert [person.post(link).status_code for link in links] == [404, 303]
    assert roles(project) == {person.name: "annotator"}


def test_a_removed_lead_loses_the_project_and_their_invitations(server):
    project = server.project("tags")
    lead = project.member("lead")
    link = invite(lead, "lead")
    checked(project.call("DELETE", f"/members/{lead.client.name}"))
    assert (lead.call("GET").status_code, lead.client.post(link).status_code) == (404, 404)


@pytest.mark.both_engines
def test_an_invitation_ends_with_the_token_that_made_it_but_not_with_a_session(server):
    lead = server.project("tags").member("lead")
    browser = server.browser(lead.client.name)
    links = [invite(lead), invite(Project(server, lead.name, browser))]
    [token] = checked(browser.get("/api/v1/tokens"))
    checked(browser.delete(f"/api/v1/tokens/{token['id']}"))
    browser.post("/sign-out")
    assert [browser.get(link).status_code for link in links] == [404, 200]


def test_someone_who_is_locked_out_is_marked_and_cannot_return_under_another_name(server):
    project, person = server.project("tags"), server.person()
    link = invite(project, people=5)
    person.post(link)
    assert "locked out" not in project.client.get(f"{project.page}/members").text
    server.browser("admin").post("/people/deactivate", data={"name": person.name})
    assert [each["active"] for each in project.get("/members")] == [False]
    assert "locked out" in project.client.get(f"{project.page}/members").text
    assert newcomer(server, link, "disguised").status_code == 404


def test_a_double_click_on_create_my_account_succeeds_twice(server):
    project, browser = server.project("tags"), server.client()
    link = invite(project)
    form = form_on(browser, link)
    for _ in range(2):
        browser.cookies.clear()
        page = next_page(browser, form.send(name="hasty", password=PASSWORD))
        assert "Your account is made" in messages(page)
    assert roles(project) == {"hasty": "annotator"}
    assert browser.get(link).headers["location"] == "/"


def test_adding_a_member_again_changes_no_role(server):
    project = server.project("tags")
    name = project.member("reviewer").client.name
    refused = form_on(project.client, f"{project.page}/members").send(name=name, role="annotator")
    assert "is a member already, as reviewer" in messages(refused)
    assert roles(project) == {name: "reviewer"}


def test_a_page_opened_earlier_reverses_no_promotion_and_no_removal(server):
    project = server.project("tags")
    name = project.member().client.name
    form = form_on(project.client, f"{project.page}/members", "/role")
    checked(project.call("PUT", f"/members/{name}", json={"role": "lead"}))
    assert [form.send(role=role).status_code for role in ("annotator", "reviewer")] == [303, 409]
    assert roles(project) == {name: "lead"}
    checked(project.call("DELETE", f"/members/{name}"))
    assert "no longer a member" in messages(form.send(role="reviewer"))
    assert roles(project) == {}


def test_the_only_lead_is_asked_before_stepping_down_and_lands_on_a_page_of_theirs(server):
    lead = server.project("tags").member("lead")
    page = lead.client.get(f"{lead.page}/members")
    assert len(re.findall('data-confirm="[^"]*only lead', page.text)) == 2
    answer = form_on(lead.client, page, "/role").send(role="reviewer")
    assert "is now reviewer" in messages(next_page(lead.client, answer))
