"""Creating and deleting projects."""

import pytest

from support.samples import quads
from support.server import checked


def test_only_administrators_create_and_delete_projects(server):
    project = server.project("attachment")
    project.upload(quads(3, "noun"))
    lead = project.member("lead")
    assert lead.client.post("/api/v1/projects", json={"name": "mine", "task": "tags"}).status_code == 403
    assert lead.call("DELETE").status_code == 403
    assert [each["name"] for each in checked(lead.client.get("/api/v1/projects"))] == [project.name]
    checked(project.call("DELETE"))
    assert project.call("GET").status_code == 404


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": "tagz"}, "nearest is 'tags'"),
        ({"name": "a/b"}, "slash"),
        ({"model": "backoff"}, "backoff"),
        ({"task": "attachment", "selector": "count"}, "count"),
        ({"selector": "committee:size=many"}, "size"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"batchsize": 5}, "no setting called 'batchsize'"),
        ({"evaluation_share": 10}, "evaluation_share is 10"),
        ({"labels": ["two words"]}, "holds a space"),
        ({"guidelines": "a\0b"}, "U+0000"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(server, settings, cause):
    response = server.admin.post("/api/v1/projects", json={"name": "refused", "task": "tags", **settings})
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert cause in response.json()["detail"]
    assert server.admin.get("/api/v1/projects/refused").status_code == 404
