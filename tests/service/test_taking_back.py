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
    assert project.settled()["round"] == 1 and "GOOD" in predict(project).text
    assert [point["score"] for point in wait_for(lambda: project.get("/curve")["points"])] == [100]


def test_a_model_goes_when_its_only_item_is_set_aside(server):
    project = server.project("tags", model="tnt", evaluation_share=0)
    project.upload(sentences("p", 5) + sentences("w", 1, ["BAD", "BAD"]))
    assert project.settled()["round"] == 1
    checked(project.call("POST", f"/items/{project.export()[0]['id']}/aside", json={}))
    assert (project.settled()["round"], project.lease()[0]["suggestion"]) == (0, None)
