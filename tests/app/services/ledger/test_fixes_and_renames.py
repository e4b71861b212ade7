"""Bulk fixes, renames and merges, and undoing them."""

import pytest

from support.samples import quads, sample
from support.server import checked

SAW = {"words": "saw", "name": "N"}


def post(project, path, **body):
    return checked(project.call("POST", path, json=body))


def undo(project, change):
    return project.call("POST", f"/changes/{change['id']}/undo")


def labels(project):
    return ["".join(record["label"]) for record in project.export()]


def saws(server, count=3, **settings):
    project = server.project("tags", **{"labels": ["P", "N", "V", "M"], "evaluation_share": 0, **settings})
    project.upload([{"tokens": ["we", "saw", str(n)], "label": list("PNN")} for n in range(count)])
    return project, [record["id"] for record in project.export()]


def team(server, *answers):
    """Two annotators' answers to an item each."""
    project = server.project("tags", labels=["P", "N", "V", "M"], overlap=2, evaluation_share=0)
    project.upload([{"tokens": ["we", str(n)]} for n in range(len(answers))])
    people = project.member(), project.member()
    ids = sorted(item["id"] for item in people[0].lease(len(answers)))
    for item, pair in zip(ids, answers, strict=True):
        for person, label in zip(people, pair, strict=False):
            person.annotate(item, list(label))
    return project, ids, people


def test_a_fix_is_previewed_applied_listed_and_undone(server):
    project, ids = saws(server)
    reviewer, rounds = project.member("reviewer"), project.settled()["round"]
    preview = post(reviewer, "/fixes/preview", search=SAW, to="V")
    assert (preview["items"], preview["units"], len(preview["examples"])) == (3, 3, 3)
    assert labels(project) == ["PNN"] * 3
    project.annotate(ids[0], list("MNN"), ruling=True)
    change = post(reviewer, "/fixes", search=SAW, to="V", as_of=preview["as_of"])
    assert (change["changed"], change["skipped"], change["by"]) == (2, ids[:1], reviewer.client.name)
    assert labels(project) == ["MNN", "PVN", "PVN"]
    assert project.settled()["round"] > rounds

    project.annotate(ids[1], list("PVM"), ruling=True)
    checked(undo(project, change))
    assert labels(project) == ["MNN", "PVM", "PNN"]
    assert [(each["kind"], each["undone"]) for each in reviewer.get("/changes")] == [
        ("undo", False),
        ("fix", True),
    ]
    assert undo(project, change).status_code == 409
    history = project.get(f"/items/{ids[2]}")["annotations"]
    assert [(each["annotator"], "".join(each["label"]), each["undone"]) for each in history] == [
        (None, "PNN", False),
        (reviewer.client.name, "PVN", True),
    ]


def test_a_fix_can_keep_to_ticked_hits(server):
    project, ids = saws(server)
    post(project, "/fixes", search={"words": "SAW"}, to="V", only=[{"item": ids[1], "start": 1, "end": 2}])
    assert labels(project) == ["PNN", "PVN", "PNN"]
    refusals = ({"to": "Q"}, {"to": "N"}, {"to": "V", "only": []})
    assert [
        project.call("POST", "/fixes", json={"search": SAW, **each}).status_code for each in refusals
    ] == [422, 409, 409]


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [("tags", "NOUN", "VERB"), ("spans", "PER", "LOC"), ("brackets", "NP", "PP"), ("brackets", "/NN", "/JJ")],
)
def test_a_merge_and_a_fix_are_undone_exactly(server, task, old, new):
    project = server.project(task, selector="random")
    project.upload(sample(task)[:30])
    before, names = project.export(), project.get()["labels"]
    totals = [project.get(f"/search?name={name}")["total"] for name in (old, new)]
    for path, body in (
        ("/fixes", {"search": {"name": old}, "to": new}),
        ("/renames", {"old": old, "new": new}),
    ):
        change = post(project, path, **body)
        assert project.get(f"/search?name={new}")["total"] == sum(totals) > totals[1]
        checked(undo(project, change))
        assert (project.export(), project.get()["labels"]) == (before, names)


def test_a_name_must_be_of_the_same_sort(server):
    project = server.project("brackets", selector="random")
    project.upload([{"tokens": ["a", "cat"], "label": "(NP-SBJ (DT a) (NN cat))"}])
    for old, new in (("NP", "/NN"), ("/NN", "NOUN"), ("NP", "NP-X"), ("NP", "two words"), ("NP", "NP")):
        assert project.call("POST", "/renames", json={"old": old, "new": new}).status_code == 422
    assert project.call("POST", "/fixes", json={"search": {"name": "/DT"}, "to": "NP"}).status_code == 422
    post(project, "/renames", old="NP", new="DP")
    assert project.export()[0]["label"] == "(DP-SBJ (DT a) (NN cat))"


def test_attachments_can_be_fixed_but_not_renamed(server):
    project = server.project("attachment")
    project.upload(quads(10, "verb"))
    assert post(project, "/fixes", search={"words": "of"}, to="noun")["changed"] == 2
    assert labels(project) == ["noun", *["verb"] * 4] * 2
    for new in ("noun", "other"):
        assert project.call("POST", "/renames", json={"old": "verb", "new": new}).status_code == 422


def test_a_merge_settles_disputes_about_the_two_names_and_its_undo_reopens_them(server):
    project, ids, people = team(server, ("PM", "PV"), ("PM", "NV"), ("PN", "PN"))
    agreement = project.get("/agreement")
    preview = post(project, "/renames/preview", old="M", new="V")
    assert (preview["merges"], preview["items"], preview["settled"]) == (True, 2, 1)
    change = post(project, "/renames", old="M", new="V", as_of=preview["as_of"])
    assert (labels(project), project.get()["disputed"]) == (["PV", "PN"], 1)
    assert project.get("/agreement")["confused"] == [{"labels": ["N", "P"], "times": 1}]
    assert people[0].get(f"/items/{ids[1]}/annotation")["label"] == ["P", "V"]
    assert undo(project.member("reviewer"), change).status_code == 403
    checked(undo(project, change))
    assert (labels(project), project.get()["disputed"]) == (["PN"], 2)
    assert project.get("/agreement") == agreement


def test_a_rename_leaves_the_latest_ruling_standing(server):
    project, [item], _ = team(server, ("PM", "PV"))
    project.member("reviewer").annotate(item, list("MM"), ruling=True)
    project.annotate(item, list("PN"), ruling=True)
    change = post(project, "/renames", old="M", new="X")
    assert labels(project) == ["PN"]
    checked(undo(project, change))
    assert (labels(project), project.get()["labels"]) == (["PN"], ["P", "N", "V", "M"])


def test_a_rename_is_refused_after_a_correction_and_takes_new_answers_along(server):
    project, ids, people = team(server, ("PM",), ("PM",))
    rename = {"old": "M", "new": "X"}
    stale = post(project, "/renames/preview", **rename)["as_of"]
    people[0].annotate(ids[0], list("MM"))
    assert project.call("POST", "/renames", json=rename | {"as_of": stale}).status_code == 409
    fresh = post(project, "/renames/preview", **rename)["as_of"]
    people[1].annotate(ids[1], list("PM"))
    post(project, "/renames", **rename, as_of=fresh)
    assert labels(project) == ["XX", "PX"]


def test_an_old_name_does_not_come_back(server):
    project, _ = saws(server)
    project.upload([{"tokens": ["we", "saw", word]} for word in "ab"])
    project.settled()
    annotator = project.member()
    [held] = annotator.lease()
    assert held["suggestion"] == list("PNN")
    post(project, "/renames", old="N", new="Y")
    change = post(project, "/renames", old="Y", new="X")
    assert [item["suggestion"] for item in annotator.lease(2)] == [list("PXX")] * 2
    annotator.annotate(held["id"], held["suggestion"])
    project.upload([{"tokens": ["late"], "label": ["N"]}])
    assert (labels(project), project.get()["labels"]) == (["PXX"] * 4 + ["X"], ["P", "X", "V", "M"])
    checked(undo(project, change))
    assert labels(project) == ["PYY"] * 4 + ["Y"]
    assert project.get()["labels"] == ["P", "Y", "V", "M"]


def test_changes_are_undone_in_any_order_unless_one_depends_on_another(server):
    project, _ = saws(server)
    first = post(project, "/fixes", search=SAW, to="V")
    second = post(project, "/renames", old="N", new="X")
    third = post(project, "/fixes", search={"words": "we"}, to="M")
    fourth = post(project, "/renames", old="X", new="Z")
    assert undo(project, second).json()["blocked_by"] == fourth["id"]
    for change in (first, fourth, second, third):
        checked(undo(project, change))
    assert (labels(project), project.get()["labels"]) == (["PNN"] * 3, ["P", "N", "V", "M"])
    checked(project.call("DELETE"))


def test_a_rename_keeps_an_item_aside(server):
    project, ids = saws(server, 2)
    post(project, f"/items/{ids[0]}/aside")
    post(project, "/renames", old="N", new="X")
    assert labels(project) == ["PXX"]
    post(project, f"/items/{ids[0]}/return")
    assert labels(project) == ["PXX"] * 2


def test_a_rename_reaches_phrases_that_hold_only_a_trace(server):
    project = server.project("brackets")
    trees = [
        "(S (NP-SBJ (PRP we)) (VP (VBD saw) (NP (-NONE- *T*-1))))",
        "(S (NP-SBJ (-NONE- *)) (VP (VB go)))",
    ]
    project.upload("\n".join(trees).encode(), "a.mrg", "labelled")
    change = checked(project.call("POST", "/renames", json={"old": "NP", "new": "DP"}))
    assert [each["label"] for each in project.export()] == [tree.replace("NP", "DP") for tree in trees]
    checked(project.call("POST", f"/changes/{change['id']}/undo"))
    assert [each["label"] for each in project.export()] == trees
