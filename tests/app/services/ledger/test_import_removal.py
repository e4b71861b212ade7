"""What a project forgets when labels are taken back."""

from support.server import checked, wait_for


def sentences(prefix, count, label=None):
    return [{"tokens": ["the", f"{prefix}{n}"], "label": label} for n in range(count)]


def remove(project, job):
    checked(project.call("DELETE", f"/imports/{job['id']}"))
    return project.settled()


def predict(project):
    return project.call("POST", "/predict", json=[{"tokens": ["the"]}])


def test_a_model_goes_with_the_import_that_it_learned_from(server):
    project = server.project("tags", model="tnt", labels=["BAD", "GOOD"], evaluation_share=0)
    project.upload(sentences("p", 9))
    project.upload(sentences("t", 3, ["GOOD", "GOOD"]), mode="test")
    project.settled()
    wrong = project.upload(sentences("w", 9, ["BAD", "BAD"]))
    wait_for(lambda: project.get("/curve")["points"])
    assert project.lease()[0]["suggestion"] == ["BAD", "BAD"] and "BAD" in predict(project).text

    assert remove(project, wrong)["round"] == 0
    assert [item["suggestion"] for item in project.lease(3)] == [None] * 3
    assert (project.call("GET", "/model").status_code, predict(project).status_code) == (404, 404)
    for page in ("", "/scores", "/coverage", "/team"):
        assert project.client.get(project.page + page).status_code == 200

    project.upload(sentences("r", 9, ["GOOD", "GOOD"]))
    assert project.settled()["round"] == 2 and "GOOD" in predict(project).text
    assert [point["score"] for point in wait_for(lambda: project.get("/curve")["points"])] == [100]


def test_a_model_goes_when_its_only_item_is_set_aside(server):
    project = server.project("tags", model="tnt", evaluation_share=0)
    project.upload(sentences("p", 5) + sentences("w", 1, ["BAD", "BAD"]))
    assert project.settled()["round"] == 1
    checked(project.call("POST", f"/items/{project.export()[0]['id']}/aside", json={}))
    assert (project.settled()["round"], project.lease()[0]["suggestion"]) == (0, None)


def test_an_import_takes_back_the_names_that_only_it_brought(server):
    project = server.project("tags", model="tnt", evaluation_share=0)
    project.upload(sentences("p", 5))
    first, second = project.lease(2)
    kept = project.upload(sentences("k", 2, ["KEPT", "KEPT"]), mode="pool")
    wrong = project.upload(sentences("w", 2, ["BAD", "KEPT"]) + sentences("u", 1, ["USED", "USED"]))
    project.annotate(first["id"], ["USED", "USED"])
    assert remove(project, wrong)["labels"] == ["KEPT", "USED"]
    assert project.put(second["id"], ["NEW", "NEW"]).status_code == 422
    assert remove(project, kept)["labels"] == ["USED"]
    project.annotate(second["id"], ["NEW", "NEW"])


def scores(project):
    number = project.settled()["round"]
    wait_for(lambda: project.get("/scores")["round"] == number)
    return [point["score"] for point in project.get("/curve")["points"]]


def test_earlier_rounds_are_scored_under_todays_names(server):
    project = server.project("tags", model="tnt")
    project.upload(sentences("t", 3, ["N", "V"]), mode="test")
    for prefix in "ab":
        project.upload(sentences(prefix, 4, ["N", "V"]))
        before = scores(project)

    def rename(old, new):
        return checked(project.call("POST", "/renames", json={"old": old, "new": new}))

    change = rename("N", "X")
    scores(project)
    checked(project.call("POST", f"/changes/{change['id']}/undo"))
    assert scores(project) == before == [100, 100]
    for old, new in (("N", "TMP"), ("V", "N"), ("TMP", "V")):
        rename(old, new)
    assert scores(project) == [100, 100]
