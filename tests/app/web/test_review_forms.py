"""The Review pages' forms, sent twice and from a stale page."""

import pytest

from support.forms import form_on, messages, next_page
from support.samples import quads
from support.server import checked
from support.teams import answer, team


@pytest.fixture
def case(server):
    """A project, and its item that is disputed, flagged and skipped."""
    project, [first, second, third] = team(server, "attachment", quads(1), people=3)
    [item] = answer(first, ["noun"])
    answer(second, ["verb"])
    third.lease()
    checked(first.call("POST", f"/items/{item}/flag", json={"comment": "odd"}))
    checked(third.call("POST", f"/items/{item}/skip"))
    return project, item


DECISIONS = [
    (
        "/review",
        "/review/{}",
        {"action": "choose", "choices": [0], "seconds": 2},
        "ruling on item {} is saved",
    ),
    *(
        (page, action, {"action": name}, said)
        for page, action in (("/review", "/review/{}"), ("/items/{}", "/items/{}"))
        for name, said in (
            ("dismiss", "are dismissed"),
            ("aside", "{} is set aside"),
            ("return", "is returned"),
        )
    ),
]
OTHERS = [
    ("/review", "/replies", {"comment": "It is fine."}, "reply on item {} is sent"),
    ("/items/{}", "/replies", {"comment": "It is fine."}, "reply on item {} is sent"),
    ("/items/{}", "/undo", {}, "The label is undone"),
]


@pytest.mark.parametrize(("page", "action", "typed", "said"), DECISIONS + OTHERS)
def test_a_form_sent_twice_acts_once_and_says_so_both_times(case, page, action, typed, said):
    project, item = case
    before = project.get(f"/items/{item}")["seen"]
    form = form_on(project.client, project.page + page.format(item), action.format(item))
    for _ in range(2):
        shown = next_page(project.client, form.send(**typed))
        assert said.format(item) in messages(shown)
        assert shown.url.path == project.page + page.format(item)
    assert project.get(f"/items/{item}")["seen"] == before + 1


@pytest.mark.parametrize(("page", "action", "typed", "_said"), DECISIONS)
def test_a_decision_from_a_stale_page_changes_nothing_and_says_so(case, page, action, typed, _said):
    project, item = case
    form = form_on(project.client, project.page + page.format(item), action.format(item))
    checked(project.call("POST", f"/items/{item}/flag", json={"comment": "Wait"}))
    before = project.get(f"/items/{item}")
    refused = form.send(**typed)
    assert (refused.status_code, project.get(f"/items/{item}")) == (409, before)
    assert "Nothing was changed" in messages(refused)


def test_undoing_the_label_that_kept_an_item_leads_to_the_queue(server):
    project = server.project("attachment")
    job = project.upload(quads(1))
    [item] = answer(project, ["noun"])
    checked(project.call("DELETE", f"/imports/{job['id']}"))
    form = form_on(project.client, f"{project.page}/items/{item}", "/undo")
    assert f"Item {item} went with it" in messages(next_page(project.client, form.send()))
