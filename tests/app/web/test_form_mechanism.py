"""What every form gets, shown on a few. test_every_form.py tries them all."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from skimcoat.app.store.tables import submissions
from support.forms import form_on, messages, next_page

RECORDS = [{"tokens": ["a", f"w{number}"], "label": ["A", "B"]} for number in range(20)]


def labelled(server):
    project = server.project("tags", evaluation_share=0)
    project.upload(RECORDS)
    return project


def rename_form(project, old="A", new="C"):
    return form_on(project.client, f"{project.page}/search/renames/preview?old={old}&new={new}", "/renames")


@pytest.mark.both_engines
def test_a_form_sent_many_times_at_once_acts_once_and_every_answer_says_so(server):
    project = labelled(server)
    form = rename_form(project)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: form.send(), range(4)))
    assert {(answer.status_code, answer.headers["location"]) for answer in answers} == {
        (303, f"{project.page}/search/changes")
    }
    assert project.get()["labels"] == ["C", "B"]
    assert messages(next_page(project.client, form.send())) == "Done: 20 items changed."
    assert messages(project.client.get(f"{project.page}/search/changes")) == ""


def test_a_refused_form_can_be_sent_again_and_a_fresh_one_acts_again(server):
    project = labelled(server)
    form = form_on(project.client, f"{project.page}/studies")
    for typed, message in (
        ({"initial": "many"}, "“Start from” takes a whole number, not 'many'."),
        ({"batch": ""}, "Fill in “Batch”."),
        ({"runs": 5000}, "“Runs” must be at most 1,000."),
        ({"selector": []}, "Tick the selectors to compare."),
    ):
        for _ in range(2):
            refused = form.send(**typed)
            assert (refused.status_code, messages(refused)) == (422, message)
    assert form.send(until=4).headers["location"] == form.send(until=4).headers["location"]
    assert len(project.get("/studies")) == 1
    form_on(project.client, f"{project.page}/studies").send(until=5)
    assert len(project.get("/studies")) == 2


def test_a_form_that_only_looks_is_refused_in_the_same_words(server):
    project = server.project("tags")
    assert messages(project.client.get(f"{project.page}/scores?target=0")) == "“Target” must be more than 0."


def test_the_script_is_told_where_to_go_or_why_not(server):
    project, script = labelled(server), {"Skimcoat-Form": "true"}
    address, data = f"{project.page}/search/renames", {"old": "A", "new": "C"}
    signed_out = server.client().post(address, data=data, headers=script)
    assert signed_out.status_code == 401 and "You are signed out" in messages(signed_out)
    done = project.client.post(address, data=data, headers=script)
    assert (done.status_code, done.headers["location"]) == (204, f"{project.page}/search/changes")
    refused = project.client.post(address, data=data, headers=script)
    assert refused.text.startswith("<p") and "Unknown label 'A'" in messages(refused)


def test_answers_are_stored_encrypted_and_a_sending_that_never_ended_is_not_repeated(server):
    project = labelled(server)
    form = rename_form(project)
    form.send()
    with server.database.write() as connection:
        stored = str(connection.execute(select(submissions)).all())
        connection.execute(update(submissions).values(answer=None, created_at=submissions.c.created_at - 600))
    assert not any(part in stored for part in ("changed", project.name, *form.values("form_key")))
    assert "has not finished" in messages(form.send())
    assert project.client.get(project.page).status_code == 200
