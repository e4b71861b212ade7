"""A project's own rules for tokens."""

from support.server import Project, checked

TEXT = b"Mwl. Juma alitembea pole-pole. Akarudi.\n"


def sentences(project):
    return sorted(" | ".join(item["tokens"]) for item in project.lease(9))


def test_the_rules_cut_later_imports_and_move_with_the_project(server):
    project = server.project("tags", labels=["X"], keep_hyphens=True)
    assert checked(project.call("PATCH", json={"abbreviations": ["Mwl"]}))["abbreviations"] == ["Mwl."]
    refused = project.call("PATCH", json={"abbreviations": ["12."]})
    assert (refused.status_code, "has no letter" in refused.text) == (422, True)
    project.upload(TEXT, "a.txt")
    assert sentences(project) == ["Akarudi | .", "Mwl. | Juma | alitembea | pole-pole | ."]

    archive = project.call("GET", "/archive").content
    checked(
        server.admin.post(
            "/api/v1/archives", params={"name": "copy", "same": "admin"}, files={"file": ("a.zip", archive)}
        )
    )
    copy = Project(server, "copy", server.admin).get()
    assert (copy["keep_hyphens"], copy["keep_apostrophes"], copy["abbreviations"]) == (True, False, ["Mwl."])


def test_a_file_is_not_added_again_under_other_rules(server):
    project = server.project("tags", labels=["X"])
    project.upload(TEXT, "a.txt")
    before = project.get()["items"]
    checked(project.call("PATCH", json={"keep_hyphens": True}))
    assert "cut into other tokens" in project.send(TEXT, "a.txt").text
    assert project.get()["items"] == before


def test_the_settings_page_sets_the_rules(server):
    project = server.project("tags", labels=["X"])
    address = f"{project.page}/settings"
    form = {"batch_size": 50, "evaluation_share": 10, "random_share": 0, "select_after": 0, "overlap": 1}
    form |= {"overlap_share": 100, "keep_apostrophes": "true", "abbreviations": "Dkt, n.k."}
    assert project.client.post(address, data=form).status_code < 400
    assert (project.get()["keep_apostrophes"], project.get()["abbreviations"]) == (True, ["Dkt.", "n.k."])
    assert 'value="Dkt. n.k."' in project.client.get(address).text
    assert "has no letter" in project.client.post(address, data=form | {"abbreviations": "3"}).text
