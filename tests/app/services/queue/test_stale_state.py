"""What people hold, skip and flag while the project changes around them."""

from support.samples import quads
from support.server import checked, wait_for
from support.teams import answer, team


def post(person, path, **body):
    return checked(person.call("POST", path, json=body))


def test_confirming_a_label_after_a_repair_is_not_taken_for_a_retry(server):
    project, [person] = team(server, "tags", [{"tokens": ["we", "cannot"]}], people=1)
    [item] = answer(person, [["A", "B"]])
    post(project, f"/items/{item}/repairs", action="split_token", version=1, token=1, at=3)
    assert person.annotate(item, ["A", "B"], version=1, base_revision=0)["changed"] is False
    refused = person.put(item, ["A", "B"], version=1, base_revision=1)
    [shown] = refused.json()["items"]
    assert (refused.status_code, shown["guessed"], project.export()) == (409, True, [])
    person.annotate(item, shown["label"], version=shown["version"], base_revision=shown["revision"])
    assert [record["label"] for record in project.export()] == [["A", "B", "B"]]


def test_the_latest_request_of_a_lead_goes_ahead_of_unfinished_leases(server):
    rare = [{"tokens": ["sat", "it", word, f"y{number}"]} for word in ("amid", "per") for number in range(4)]
    project = server.project("attachment", evaluation_share=0, model="backoff", selector="sequential")
    project.upload([*quads(10, "verb"), *quads(9, start=10), *rare])
    events = {
        each["text"]: each["id"]
        for each in wait_for(lambda: project.call("GET", "/coverage").json().get("missing"))
    }

    def next_three():
        return post(project, "/leases", count=3, front_first=True)["items"]

    before = next_three()
    for word in ("amid", "per"):
        post(project, "/coverage/priorities", event=events[word])
        assert [item["tokens"][2] for item in next_three()] == [word] * 3
        assert next_three() == next_three()
    assert [each["waiting"] for each in project.get("/coverage/priorities")] == [1, 1]
    assert project.lease(3) == before

    served = []
    for _ in range(11):
        served.append(next_three()[0])
        project.annotate(served[-1]["id"], "noun")
    assert [item["tokens"][2] for item in served[:8]] == ["per"] * 4 + ["amid"] * 4
    assert served[8:] == before


def test_no_way_into_a_project_leases_an_item(server):
    project, [annotator] = team(server, "attachment", quads(1), people=1, guidelines="Mind the <verb>.")
    reviewer = project.member("reviewer")
    for person, lands_on in ((annotator, ""), (reviewer, "/review"), (project, "")):
        assert f'href="{project.page}"' in person.client.get("/").text
        page = person.client.get(project.page, follow_redirects=True)
        assert (page.status_code, page.url.path) == (200, project.page + lands_on)
        assert "label-page.js" not in page.text
    assert f'href="{project.page}/review"' in reviewer.client.get("/").text
    assert "Mind the &lt;verb&gt;." in annotator.client.get(project.page).text


def test_labelling_an_item_closes_ones_own_skip_until_that_is_undone(server):
    project, [first, second] = team(server, "attachment", quads(1))
    for person in (first, second):
        [item] = person.lease()
        post(person, f"/items/{item['id']}/skip", reason="unsure")
    post(first, f"/items/{item['id']}/flag", comment="odd")

    def still_open():
        [case] = project.get("/review")["items"]
        return [(remark["annotator"], remark["kind"]) for remark in case["remarks"]]

    everything = still_open()
    first.annotate(item["id"], "noun")
    assert still_open() == [(second.client.name, "skip"), (first.client.name, "flag")]
    [given] = project.get(f"/items/{item['id']}")["annotations"]
    post(project, f"/changes/{given['change_id']}/undo")
    assert still_open() == everything


def test_a_skip_can_be_returned_for_as_long_as_the_item_needs_a_person(server):
    project, [first, second] = team(server, "attachment", quads(1))
    [item] = answer(first, ["noun"])

    def offered():
        pages = (project.client.get(project.page + path).text for path in ("/review", f"/items/{item}"))
        return [">Return to" in page for page in pages]

    for then in (lambda: post(project, f"/items/{item}/return"), lambda: answer(project.member(), ["noun"])):
        assert [each["id"] for each in second.lease()] == [item]
        post(second, f"/items/{item}/skip", reason="unsure")
        assert offered() == [True, True]
        then()
        assert offered() == [False, False]


def test_withdraw_is_offered_for_second_opinions_alone_and_closes_them_under_any_overlap(server):
    project, [person] = team(server, "attachment", quads(2), people=1)
    answer(person, ["noun"])
    checked(project.call("PATCH", json={"overlap": 2}))
    [overlapping] = answer(person, ["verb"])
    team_page = f"{project.page}/team"
    assert "Withdraw" not in project.client.get(team_page).text
    assert post(project, "/second-opinions", share=1) == {"added": 1, "waiting": 2}
    assert "Withdraw" in project.client.get(team_page).text
    page = project.client.post(f"{team_page}/second-opinions/withdraw", follow_redirects=True)
    assert "Withdrew 1 second opinion." in page.text
    assert [item["id"] for item in project.lease(2)] == [overlapping]


def test_a_reply_closes_one_flag_and_is_shown_to_its_author_alone(server):
    project, [asker, other] = team(server, "attachment", quads(1))
    reviewer = project.member("reviewer")
    for person, comment in ((asker, "Which <one>?"), (other, "odd")):
        [item] = answer(person, ["noun"])
        post(person, f"/items/{item}/flag", comment=comment)
    [flag] = asker.get("/flags")
    assert (flag["open"], flag["replies"], asker.get("/flags?unread=true")) == (True, [], [])

    path = f"/flags/{flag['id']}/replies"
    elsewhere = server.project("attachment")
    for person, comment, status in ((reviewer, " ", 422), (other, "No", 403), (elsewhere, "No", 404)):
        assert person.call("POST", path, json={"comment": comment}).status_code == status
    for _ in range(2):
        post(reviewer, path, comment="The <verb>.")
    assert [remark["comment"] for remark in reviewer.get("/review")["items"][0]["remarks"]] == ["odd"]
    [flag] = asker.get("/flags?unread=true")
    [reply] = flag["replies"]
    assert (flag["open"], flag["item"]["label"]) == (False, "noun")
    assert (reply["by"], reply["comment"]) == (reviewer.client.name, "The <verb>.")
    assert "The &lt;verb&gt;." in asker.client.get(project.page).text
    assert "verb&gt;" not in other.client.get(project.page).text
    assert [each["replies"] for each in other.get("/flags")] == [[]]

    assert other.call("POST", f"/replies/{reply['id']}/read").status_code == 404
    post(asker, f"/replies/{reply['id']}/read")
    assert asker.get("/flags?unread=true") == []
    post(project, path, comment="Or the noun.")
    assert [each["unread"] for each in asker.get("/flags?unread=true")[0]["replies"]] == [False, True]


def test_a_flag_shows_its_author_no_item_that_they_were_never_served(server):
    project, [person] = team(server, "attachment", quads(1), people=1)
    [item] = answer(project, ["noun"])
    post(person, f"/items/{item}/flag", comment="odd")
    assert [(flag["item_id"], flag["item"]) for flag in person.get("/flags")] == [(item, None)]
    assert f"Item {item}" in person.client.get(project.page).text
