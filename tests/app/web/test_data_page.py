"""The Data page, used twice, from two tabs, and with files that ask a question."""

from support.forms import form_on, messages, next_page

TEXT, ANN = "Ada left Oslo.", "T1\tPER 0 3\tAda\nT2\tACT 0 8\tAda left\nR1\tIn Arg1:T1 Arg2:T2\n"
PAIR = [("file", ("a.txt", TEXT)), ("file", ("a.ann", ANN))]


def preview(server, project, files=None, **typed):
    answer = form_on(project.client, f"{project.page}/data", "/imports").send(files, **typed)
    return shown(server, project, answer)


def shown(server, project, answer):
    server.work()
    return next_page(project.client, answer)


def test_pasted_text_is_imported(server):
    project = server.project("tags")
    page = preview(server, project, text="It rained.\r\nWe left.")
    assert "2 items to add" in messages(page)
    shown(server, project, form_on(project.client, page, "/confirm").send())
    assert sorted(" ".join(item["tokens"]) for item in project.lease(2)) == ["It rained .", "We left ."]
    refused = form_on(project.client, f"{project.page}/data", "/imports").send(
        [("file", ("", b""))], text=" "
    )
    assert messages(refused) == "Choose a file, or paste some text."


def test_import_twice_and_from_another_tab_says_that_it_worked(server):
    project = server.project("tags")
    page = preview(server, project, text="It rained.")
    form, other_tab = (form_on(project.client, str(page.url), "/confirm") for _ in range(2))
    for sent in (form, form, other_tab):
        assert "imported." in messages(shown(server, project, sent.send()))
    assert project.get()["items"] == 1


def test_discard_in_an_old_tab_leaves_the_finished_import(server):
    project = server.project("tags")
    page = preview(server, project, text="It rained.")
    shown(server, project, form_on(project.client, page, "/confirm").send())
    refused = form_on(project.client, page, "/discard").send()
    assert (refused.status_code, project.get()["items"]) == (409, 1)
    assert "so it was not discarded" in messages(refused)
    page = preview(server, project, text="We left.")
    assert "discarded" in messages(shown(server, project, form_on(project.client, page, "/discard").send()))


def test_an_old_tab_does_not_confirm_another_way_of_reading(server):
    project = server.project("tags")
    page = preview(server, project, text="Go/VB on/RP")
    shown(server, project, form_on(project.client, page).send(**{"as": "test"}))
    assert form_on(project.client, page, "/confirm").send().status_code == 409


def test_brat_files_with_a_question_and_a_report_in_the_preview(server):
    project = server.project("spans")
    page = preview(server, project, PAIR)
    assert "overlap" in messages(page)
    page = shown(server, project, form_on(project.client, page, overlaps="longest").send())
    assert "Relations not kept: 1 (line 3)" in page.text
    after = shown(server, project, form_on(project.client, page, "/confirm").send())
    assert "Relations not kept: 1 (line 3)" in after.text
    assert project.export()[0]["label"] == [{"start": 0, "end": 2, "type": "ACT"}]


def test_a_question_names_the_forms_fields_on_the_page_and_the_parameters_over_rest(server):
    project = server.project("spans")
    page = preview(server, project, PAIR)
    said = messages(page)
    assert (
        "use “Keep the longest of spans that overlap” to keep the longest, or read the file as “Pool”."
        in said
    )
    job = project.get(page.url.path.removeprefix(project.page))
    assert job["error"].endswith("use overlaps=longest to keep the longest, or read the file as=pool.")
    project.call("POST", "/imports", files=[("file", ("a.txt", "Café".encode("cp1252")))])
    server.work()
    assert "as in “Encoding: cp1252” or" in project.client.get(f"{project.page}/data").text


def test_brat_files_over_rest(server):
    project = server.project("spans")
    alone = project.call("POST", "/imports?wait=true", files=PAIR[1:])
    assert "need their text, 'a.txt'" in alone.text
    first, again = (
        project.call("POST", "/imports?wait=true&overlaps=longest", files=PAIR).json() for _ in "12"
    )
    assert (first["added"], again["added"], again["duplicates"]) == (1, 0, 1)
    assert first["files"][0]["report"][0] == {"what": "Relations not kept", "count": 1, "lines": [3]}


def test_a_users_own_fields_come_back(server):
    project = server.project("tags")
    own = {"channel": "mail", "role": "customer", "document": 3, "annotator": "desk"}
    project.upload([{"id": "a", "text": "We left"} | own])
    project.annotate(project.lease()[0]["id"], ["PRON", "VERB"])
    [record] = project.export()
    assert [record[key] for key in ("channel", "own_role", "document", "own_annotator")] == [
        "mail",
        "customer",
        "3",
        "desk",
    ]


def test_thousands_of_different_tags_are_questioned(server):
    project = server.project("tags")
    records = [{"tokens": ["w"] * 1000, "label": [f"T{n}-{i}" for i in range(1000)]} for n in range(10)]
    refused = project.send(records).json()
    assert "10,000 different names" in str(refused)
    assert [choice["option"] for choice in refused["choices"]] == ["labelled", "many_labels"]
    assert project.upload(records, mode="pool")["added"]
    assert project.get()["labels"] == []
