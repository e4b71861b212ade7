"""A lead's lexicon gives suggestions before anything is labelled."""

from support.samples import label_from_gold
from support.server import checked, wait_for

PLACE = [{"start": 2, "end": 4, "type": "LOC"}]
RECORDS = [{"id": f"s{n}", "tokens": [f"w{n}", "in", "New", "York"], "label": PLACE} for n in range(80)]


def test_suggestions_begin_with_the_first_item_and_the_loop_goes_on(server):
    project = server.project("spans", batch_size=10, resource="New York LOC")
    project.upload(RECORDS, mode="pool")
    assert project.settled()["round"] == 1

    first = [item for item in label_from_gold(project, RECORDS, 10) if item["chosen_by"] != "evaluation"]
    assert {item["chosen_by"] for item in first} == {"selector"}
    assert all("common in the pool" in item["reasons"][0] for item in first)
    assert [item["suggestion"] for item in first] == [PLACE] * len(first)

    for number in (2, 3):
        assert project.settled()["round"] == number
        assert "selector" in {item["chosen_by"] for item in label_from_gold(project, RECORDS, 10)}
    points = wait_for(lambda: (points := project.get("/curve")["points"])[3:] and points)
    assert (points[0]["items"], points[0]["score"]) == (0, 100)


def test_a_selector_that_needs_labels_says_so_and_another_source_does_no_harm(server):
    for selector, reason in (("uncertainty", "nothing is labelled yet"), ("gaps", "common in the pool")):
        project = server.project("spans", selector=selector, resource="New York LOC", evaluation_share=0)
        project.upload([{**record, "label": []} for record in RECORDS], mode="suggestions", source="other")
        checked(project.call("POST", "/rounds"))
        assert project.settled()["round"]
        assert all(reason in " ".join(item["reasons"]) for item in project.lease(5))


def test_a_lexicon_with_a_label_from_outside_the_set_is_refused(server):
    project = server.project("spans", labels=["LOC", "PER"])
    response = project.call("PATCH", json={"resource": "Oslo LOCC"})
    assert response.status_code == 422
    assert "LOCC" in response.text
    assert project.call("PATCH", json={"resource": "Oslo LOC"}).status_code == 200
