"""Items that are given to people and groups."""

import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.samples import quads, sample
from support.server import catch_up, checked
from support.statements import noting_statements
from support.teams import answer, assign, group, item_ids, team


def pool(server, count, people=2, **settings):
    project, members = team(server, "attachment", quads(count), people, **{"overlap": 1, **settings})
    return project, item_ids(project), members


def leased(person, count=100, **more):
    return [
        item["id"] for item in checked(person.call("POST", "/leases", json={"count": count, **more}))["items"]
    ]


def finish(person):
    ids = leased(person)
    assert not ids or answer(person, ["noun"] * len(ids)) == ids
    return ids


def state(person):
    return checked(person.call("POST", "/leases"))["state"]


def progress(project):
    return [(each["items"], each["done"], each["stuck"]) for each in project.get("/assignments")]


@pytest.mark.both_engines
def test_each_gets_their_own_items_and_then_hears_whether_all_is_done(server):
    project, ids, [ada, bo, free] = pool(server, 12, 3)
    assign(project, ada, ids[6:9])
    assign(project, group(project, "Both", ada, bo), ids[2:7])
    assert leased(ada, 4) == [*ids[6:9], ids[2]]
    assert finish(bo) == ids[3:6]
    assert state(bo) == "held"
    assert progress(project) == [(3, 0, 0), (5, 3, 0)]
    finish(ada)
    assert (state(ada), state(bo)) == ("none_for_you", "none_for_you")
    assert leased(free) == [*ids[:2], *ids[9:]]
    assert state(ada) == "none_for_you"
    finish(free)
    assert [state(each) for each in (ada, bo, free)] == ["done"] * 3
    assert progress(project) == [(3, 3, 0), (5, 5, 0)]


def test_an_item_that_waits_for_a_colleague_is_not_all_done(server):
    _, _, [ada, bo] = pool(server, 1, overlap=2)
    finish(ada)
    assert state(ada) == "none_for_you"
    finish(bo)
    assert state(ada) == "done"


def test_labelling_by_id_keeps_to_assignments_but_a_ruling_does_not(server):
    project, ids, [ada, free] = pool(server, 4)
    assign(project, ada, ids[:3])
    for person, item, cause in [
        (free, 0, "assigned to others"),
        (project, 0, "others"),
        (ada, 3, "none of your"),
    ]:
        refusal = person.put(ids[item], "noun")
        assert refusal.status_code == 409 and cause in refusal.text
    assert project.export() == []
    ada.annotate(ids[0], "noun")
    project.annotate(ids[1], "verb", ruling=True)
    assert (leased(ada), progress(project)) == ([ids[2]], [(3, 2, 0)])


def test_assigning_ends_leases_out_of_reach_and_a_late_answer_takes_no_place(server):
    project, ids, [ada, free] = pool(server, 4)
    assert (leased(free, 2), leased(ada, 1)) == (ids[:2], ids[2:3])
    assign(project, ada, ids[:2])
    free.annotate(ids[0], "verb")
    assert (leased(free), finish(ada)) == (ids[2:], ids[:2])
    history = project.get(f"/items/{ids[0]}")
    assert ([each["kind"] for each in history["annotations"]], history["label"]) == (
        ["extra", "answer"],
        "noun",
    )


@pytest.mark.both_engines
def test_items_that_need_more_people_than_they_have_are_stuck_until_they_get_them(server):
    project, ids, [ada, bo, free] = pool(server, 5, 3, overlap=2)
    own = assign(project, ada, ids[:4])
    assert own["stuck"] == 4
    assign(project, bo, ids[2:4])
    finish(ada)
    checked(bo.call("POST", f"/items/{leased(bo, 1)[0]}/skip"))
    assert project.get(f"/assignments/{own['id']}/stuck") == {"total": 3, "items": ids[:3]}
    assert finish(free) == ids[4:]
    assert "3 stuck items" in project.client.get(f"{project.page}/assignments/{own['id']}").text
    assign(project, free, ids[:3])
    assert progress(project) == [(4, 0, 0), (2, 0, 0), (3, 0, 0)]
    assert (finish(free), finish(bo), progress(project)[0]) == (ids[:3], ids[3:4], (4, 4, 0))


def test_second_opinions_stay_within_an_assignment(server):
    project, ids, [ada, bo, free] = pool(server, 2, 3)
    assign(project, group(project, "Pair", ada), ids)
    finish(ada)
    checked(project.call("POST", "/second-opinions", json={"share": 1}))
    assert (leased(free), progress(project)) == ([], [(2, 0, 2)])
    group(project, "pair", ada, bo)
    assert (progress(project), leased(bo)) == ([(2, 0, 0)], ids)
    group(project, "PAIR", ada)
    assert (leased(bo), project.get("/groups")) == ([], [{"name": "Pair", "members": [ada.client.name]}])


def test_the_items_of_someone_who_leaves_wait_for_the_lead(server):
    project, ids, [ada, bo, free] = pool(server, 3, 3)
    number = assign(project, ada, ids)["id"]
    answer(ada, ["noun"])
    leased(ada, 1)
    checked(project.call("DELETE", f"/members/{ada.client.name}"))
    assert (project.get(f"/assignments/{number}")["people"], progress(project)) == ([], [(3, 1, 2)])
    assert leased(free) == []
    checked(project.call("PATCH", f"/assignments/{number}", json={"person": bo.client.name}))
    assert (leased(bo), progress(project)) == (ids[1:], [(3, 1, 0)])


@pytest.mark.both_engines
def test_taking_back_frees_what_no_other_assignment_has(server):
    project, ids, [ada, bo, free] = pool(server, 6, 3)
    number = assign(project, ada, ids[:4])["id"]
    assign(project, bo, ids[3:5])
    assert leased(ada) == ids[:4]
    checked(project.call("DELETE", f"/assignments/{number}"))
    assert (leased(bo), leased(ada, 3), leased(free)) == (ids[3:5], ids[:3], ids[5:])
    assert project.call("DELETE", f"/assignments/{number}").status_code == 404


def test_what_cannot_be_assigned_is_refused_with_its_cause(server):
    project, ids, [ada, _] = pool(server, 2)
    other, foreign, _ = pool(server, 1)
    number, name = assign(project, group(project, "Ours", ada), ids)["id"], ada.client.name
    for body, status, cause in [
        ({"group": "ours", "filter": {}}, 409, "already"),
        ({"group": "Theirs", "filter": {}}, 404, "no group"),
        ({"person": server.person().name, "filter": {}}, 422, "not a member"),
        ({"person": name, "group": "Ours", "filter": {}}, 422, "either"),
        ({"person": name, "filter": {"id": foreign}}, 422, "No item"),
        ({"person": name}, 422, "filter"),
    ]:
        refusal = project.call("POST", "/assignments", json=body)
        assert (refusal.status_code, cause in refusal.text) == (status, True), refusal.text
    assert project.call("DELETE", "/groups/Ours").status_code == 409
    assert other.call("DELETE", f"/assignments/{number}").status_code == 404
    assert len(project.get("/assignments")) == 1


def test_a_split_off_sentence_keeps_its_assignment_and_a_merge_takes_in_nobody_elses(server):
    records = [{"tokens": [word, "b", "c"], "document": "one"} for word in "xy"]
    project, [ada, free] = team(server, "tags", records, overlap=1)
    first, second = item_ids(project)
    assign(project, ada, [first])
    leased(ada)
    repairs = f"/items/{first}/repairs"
    assert ada.call("POST", repairs, json={"action": "merge_sentences", "version": 1}).status_code == 409
    split = checked(ada.call("POST", repairs, json={"action": "split_sentence", "version": 1, "token": 1}))
    checked(ada.call("POST", f"/items/{split['items'][1]['id']}/skip"))
    assert (leased(free), progress(project)) == ([second], [(2, 0, 1)])


@pytest.mark.both_engines
def test_the_selector_ranks_within_each_assignment_and_the_shares_hold(server):
    records = sample("tags")
    project = server.project("tags", model="tnt", batch_size=10, evaluation_share=0.2, random_share=0.25)
    project.upload(records[60:], mode="pool")
    ids, people = item_ids(project), [project.member() for _ in range(3)]
    parts = [ids[:130], ids[100:230], ids[230:]]
    for person, part in zip(people[:2], parts, strict=False):
        assign(project, person, part)
    project.settled()
    assert "no model yet: its words" in people[0].lease()[0]["reasons"][0]
    project.upload(records[:60])
    project.settled()
    # Taking turns, which would give all evaluation items to one of them if they shared one count.
    for count in range(1, 21):
        served = [person.lease(count) for person in people]
    for items, part in zip(served, parts, strict=True):
        assert {item["id"] for item in items} <= set(part)
        assert Counter(item["chosen_by"] for item in items) == {"selector": 12, "random": 4, "evaluation": 4}
        assert all(bool(item["suggestion"]) == (item["chosen_by"] != "evaluation") for item in items[1:])


def test_an_assignments_ranking_puts_its_most_doubtful_items_first(server):
    project = server.project(
        "attachment", selector="uncertainty", evaluation_share=0, random_share=0, batch_size=2
    )
    sure = [{"tokens": ["saw", f"n{n}", "of", "x"]} for n in range(30)]
    project.upload([*sure, *({"tokens": ["saw", "it", "with", f"m{n}"]} for n in range(20))], mode="pool")
    ids, ada = item_ids(project), project.member()
    labelled = [("of", "noun")] * 8 + [("with", "noun"), ("with", "verb")] * 4
    project.upload(
        [{"tokens": ["a", "b", word, str(n)], "label": label} for n, (word, label) in enumerate(labelled)]
    )
    assign(project, ada, ids[:32])
    project.settled()
    assert set(leased(ada, 2)) == set(ids[30:32])


def test_assigned_items_get_suggestions_from_each_label_before_any_round(server):
    project, ids, [ada, _] = pool(server, 80, selector="random")
    assign(project, ada, ids[60:70])
    project.settled()
    answer(ada, ["verb"])
    catch_up()
    assert project.get()["round"] == 0
    assert [item["suggestion"] is not None for item in ada.lease(5)] == [True] * 5


def test_the_front_of_the_queue_keeps_to_assignments(server):
    records = sample("tags")[:80]
    project = server.project("tags", model="tnt", evaluation_share=0)
    project.upload(records[20:], mode="pool")
    project.upload(records[:20])
    project.settled()
    event_id = project.get("/coverage")["missing"][0]["id"]
    checked(project.call("POST", "/coverage/priorities", json={"event": event_id}))
    front = [
        each["id"]
        for each in project.get(f"/coverage/events/{event_id}")["items"]
        if each["state"] == "queued"
    ]
    ada, free = project.member(), project.member()
    assign(project, ada, [each for each in item_ids(project)[:30] if each not in front])
    assign(project, ada, front[:1])
    assert set(leased(free, len(front) - 1, front_first=True)) == set(front[1:])
    assert front[0] not in leased(free, 5)
    assert leased(ada, 1) == front[:1]


def test_a_project_without_assignments_or_checks_never_reads_their_tables(server):
    _, _, [ada, _] = pool(server, 3)
    with noting_statements(server.database) as statements:
        ada.annotate(ada.lease()[0]["id"], "noun")
    tables = ("assignments", "lot_assignments", "rankings", "trials", "standings", "known_items")
    assert statements
    assert [each for each in statements if any(f" {table}" in each for table in tables)] == []


def test_sixteen_clients_get_nothing_outside_their_assignments_or_beyond_the_overlap(real_server):
    project, ids, people = pool(real_server, 60, 16, overlap=2, selector="random", batch_size=10_000)
    rng, own = random.Random(0), defaultdict(set)
    assignees = [(person, [person]) for person in people[:14]]
    assignees += [(group(project, f"g{n}", *people[n : n + 4]), people[n : n + 4]) for n in (0, 6)]
    for assignee, members in assignees:
        part = rng.sample(ids[:50], 7)
        assign(project, assignee, part)
        for person in members:
            own[person].update(part)
    own |= dict.fromkeys(people[14:], set(ids).difference(*own.values()))

    def work(person):
        got = []
        while batch := leased(person, 3, front_first=True):
            got += answer(person, ["noun"] * len(batch))
        return got

    with ThreadPoolExecutor(len(people)) as threads:
        served = dict(zip(people, threads.map(work, people), strict=True))
    assert all(set(got) <= own[person] and len(set(got)) == len(got) for person, got in served.items())
    reach = Counter(item for person in people for item in own[person])
    assert Counter(item for got in served.values() for item in got) == {
        item: min(reach[item], 2) for item in ids
    }
    stuck = (project.get(f"/assignments/{each['id']}/stuck")["items"] for each in project.get("/assignments"))
    assert set().union(*stuck) == {item for item in ids if reach[item] == 1} != set()
