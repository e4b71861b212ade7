"""Projects in which several people label the same items."""


def team(server, task, records, people=2, **settings):
    """A project whose pool is served in order to everyone, and its annotators."""
    settings = {"overlap": people, "evaluation_share": 0, "selector": "sequential", **settings}
    project = server.project(task, **settings)
    project.upload(records, mode="pool")
    return project, [project.member() for _ in range(people)]


def answer(person, labels, **more):
    """Labels the person's next items, and returns their ids."""
    ids = [item["id"] for item in person.lease(len(labels))]
    body = [{"id": item, "label": label, **more} for item, label in zip(ids, labels, strict=True)]
    results = person.call("POST", "/annotations", json=body).json()["results"]
    assert {result["status"] for result in results} == {200}, results
    return ids
