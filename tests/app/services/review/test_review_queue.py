"""The review queue, rulings, setting items aside, and an item's history."""

import pytest

from support.samples import quads
from support.server import checked, wait_for
from support.teams import answer, team

TOKENS = [*"abcd"]


def span(start, end, kind="PER"):
    return {"start": start, "end": end, "type": kind}


def disputed(server, task="attachment", labels=("noun", "verb"), **settings):
    project, people = team(server, task, [{"tokens": TOKENS}, {"tokens": [*"efgh"]}], **settings)
    people.sort(key=lambda person: person.client.name)
    for person, label in zip(people, labels, strict=False):
        [item] = answer(person, [label])
    return project, people, item


def post(person, item, action, **body):
    return person.call("POST", f"/items/{item}/{action}", json=body)


def totals(project):
    summary = project.get()
    return [summary[name] for name in ("items", "labelled", "disputed", "aside")]


@pytest.mark.parametrize(
    ("task", "labels", "choices", "settled"),
    [
        ("attachment", ["noun", "verb"], [1], "verb"),
        ("tags", [[*"AAAA"], [*"BABA"]], [0, 1], [*"AABA"]),
        ("spans", [[span(0, 2)], [span(1, 2), span(3, 4)]], [0, 1], [span(0, 2), span(3, 4)]),
        (
            "brackets",
            ["(S (X (N a) (N b)) (N c) (N d))", "(S (N a) (Y (N b) (N c)) (V d))"],
            [0, 1],
            "(S (X (N a) (N b)) (N c) (V d))",
        ),
    ],
)
def test_each_difference_can_go_to_either_person(server, task, labels, choices, settled):
    project, _, item = disputed(server, task, labels)
    reviewer = project.member("reviewer")
    [case] = reviewer.get("/review")["items"]
    assert (case["causes"], len(case["differences"])) == (["disagreement"], len(choices))
    for page in ("/review", f"/items/{item}", f"/label?item={item}"):
        assert reviewer.client.get(project.page + page).status_code == 200
    for wrong in ([], [-1] * len(choices), [2] * len(choices)):
        assert post(reviewer, item, "choices", choices=wrong, seen=case["seen"]).status_code == 422
    checked(post(reviewer, item, "choices", choices=choices, seen=case["seen"]))
    assert [record["label"] for record in project.export()] == [settled]
    assert reviewer.get("/review")["total"] == 0
    history = reviewer.get(f"/items/{item}")["annotations"]
    assert [(each["kind"], each["label"], each["counts"]) for each in history] == [
        ("answer", labels[0], False),
        ("answer", labels[1], False),
        ("ruling", settled, True),
    ]


def test_a_second_reviewer_is_refused_until_they_have_seen_the_first_ruling(server):
    project, _, item = disputed(server)
    first, second = project.member("reviewer"), project.member("reviewer")
    seen = second.get(f"/items/{item}")["seen"]
    checked(post(first, item, "choices", choices=[0], seen=seen))
    page = second.client.post(
        f"{project.page}/review/{item}", data={"action": "choose", "choices": 1, "seen": seen}
    )
    late = [
        page,
        post(second, item, "choices", choices=[1], seen=seen),
        post(second, item, "aside", seen=seen),
        second.put(item, "verb", ruling=True, seen=seen),
    ]
    assert [response.status_code for response in late] == [409] * 4
    assert "since you opened it" in page.text
    second.annotate(item, "verb", ruling=True, seen=late[-1].json()["seen"])
    assert project.export()[0]["label"] == "verb"


def test_a_ruling_closes_the_open_places_and_outlasts_later_answers(server):
    project, [first, _, holder, fourth], item = disputed(server, people=4)
    holder.lease()
    project.annotate(item, "noun", ruling=True)
    assert item not in [each["id"] for person in (fourth, holder) for each in person.lease(2)]
    first.annotate(item, "verb")
    holder.annotate(item, "verb")
    assert (project.export()[0]["label"], project.get("/review")["total"]) == ("noun", 0)


def test_a_flag_waits_until_it_is_dismissed_or_ruled_on(server):
    project, [person] = team(server, "attachment", quads(2), people=1)
    [item] = answer(person, ["noun"])
    confirm = lambda: project.annotate(item, "noun", ruling=True)  # noqa: E731
    for close in (lambda: checked(post(project, item, "dismiss")), confirm, confirm):
        checked(post(person, item, "flag", comment="odd"))
        assert project.get("/review?cause=flag")["items"][0]["remarks"][0]["comment"] == "odd"
        assert project.get("/review?cause=skip")["items"] == []
        close()
        assert project.get("/review")["total"] == 0


def test_a_skipped_item_can_be_returned_to_whoever_skipped_it(server):
    project, [person] = team(server, "attachment", quads(1), people=1)
    [item] = person.lease()
    checked(post(person, item["id"], "skip", reason="unsure"))
    assert (person.lease(), project.get("/review")["counts"]["skip"]) == ([], 1)
    checked(post(project, item["id"], "return"))
    assert (person.lease(), project.get("/review")["total"]) == ([item], 0)


def test_items_set_aside_leave_everything_and_come_back_as_they_were(server):
    project, [first, second] = team(server, "attachment", quads(5))
    answer(first, ["noun", "noun", "noun"])
    agreed, in_dispute, half_done = [*answer(second, ["noun", "verb"]), second.lease()[0]["id"]]
    everything = [agreed, in_dispute, half_done, first.lease()[0]["id"], half_done + 2]
    for item in [*everything, agreed]:
        checked(post(project, item, "aside"))
    assert totals(project) == [0, 0, 0, 5]
    second.annotate(half_done, "noun")
    assert project.put(agreed, "verb", ruling=True).status_code == 409
    assert checked(project.call("POST", "/leases"))["state"] == "done"
    assert (project.export(), project.export(view="annotators"), project.get("/review")["total"]) == (
        [],
        [],
        0,
    )
    assert project.upload(quads(5), "again.jsonl")["added"] == 0

    for item in everything:
        checked(post(project, item, "return"))
    assert totals(project) == [5, 3, 1, 0]
    assert [record["id"] for record in project.export()] == [agreed, half_done]
    assert [item["id"] for item in first.lease(5)] == everything[3:]


def test_setting_the_last_item_aside_starts_a_round_without_it(server):
    project = server.project("attachment", evaluation_share=0)
    project.upload(quads(4))
    ids = answer(project, ["noun"] * 3)
    [last] = project.lease()
    for item in (ids[0], last["id"]):
        checked(post(project, item, "aside"))
    assert (project.settled()["round"], totals(project)) == (1, [2, 2, 0, 2])
    assert wait_for(lambda: project.get("/curve")["points"])[-1]["items"] == 2


def test_removing_an_import_takes_its_items_out_of_those_set_aside(server):
    project = server.project("attachment")
    job = project.upload(quads(3, "noun"))
    checked(post(project, project.export()[0]["id"], "aside"))
    checked(project.call("DELETE", f"/imports/{job['id']}"))
    assert totals(project) == [0, 0, 0, 0]
