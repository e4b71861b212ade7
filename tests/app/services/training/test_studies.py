import pytest

from support.forms import form_on
from support.samples import label_from_gold, sample
from support.server import checked, wait_for

PLAN = {"selectors": ["random", "gaps"], "initial": 20, "batch": 40, "runs": 3}


def ended(project, study):
    return wait_for(lambda: (now := project.get(f"/studies/{study['id']}"))["state"] != "running" and now)


def test_a_study_uses_the_training_items_and_says_how_many_were_selected(server):
    records = sample("attachment")
    project = server.project("attachment", batch_size=1000, evaluation_share=0.2)
    project.upload(records[:200] + [{**record, "label": None} for record in records[200:]])
    project.settled()
    label_from_gold(project, records, 50, at_once=50)

    summary = ended(project, checked(project.call("POST", "/studies", json=PLAN)))["summary"]
    assert (summary["training_items"], summary["actively_chosen"]) == (240, 40)
    [study] = project.get("/studies")
    assert "A selector chose 40 of these 240" in project.call("GET", f"/studies/{study['id']}/report").text


def test_the_page_starts_a_study_that_counts_corrections(server):
    project = server.project("attachment")
    project.upload(sample("attachment")[:100])
    page = f"{project.page}/studies"
    typed = {"cost": "corrections", "initial": 20, "batch": 40, "runs": 2, "until": ""}
    sent = form_on(server.browser("admin"), page, page).send(**typed)
    assert not sent.is_error, sent.text
    [study] = project.get("/studies")
    summary = ended(project, study)["summary"]
    assert summary["cost_unit"] == "corrections"
    assert all(0 < each["cost"][-1] < summary["items"][-1] for each in summary["selectors"])


def test_an_impossible_study_is_refused_and_not_stored(server):
    project = server.project("attachment")
    project.upload(sample("attachment")[:25])
    response = project.call("POST", "/studies", json=PLAN)
    assert (response.status_code, project.get("/studies")) == (422, [])
    assert "Start from fewer" in response.json()["detail"]


@pytest.mark.one_engine
def test_a_long_study_lets_rounds_through_survives_a_kill_and_can_be_stopped(real_serve, tmp_path):
    records = sample("tags")
    with real_serve(tmp_path, processes=1) as server:
        project = server.project("tags", batch_size=5, evaluation_share=0)
        project.upload(records[:300] + [{**record, "label": None} for record in records[300:]])
        before = project.settled()["round"]
        plan = {"model": "tnt", "selectors": ["committee:size=5"], "initial": 1, "batch": 1, "runs": 100}
        path = f"/studies/{checked(project.call('POST', '/studies', json=plan))['id']}"
        wait_for(lambda: project.get(path)["rounds_done"])

        label_from_gold(project, records, 5)
        assert project.settled()["round"] == before + 1
        server.worker().kill()
        done = project.get(path)["rounds_done"]
        assert wait_for(lambda: (now := project.get(path)["rounds_done"]) != done and now) > done

        checked(project.call("DELETE", path))
        short = checked(project.call("POST", "/studies", json=PLAN))
        assert ended(project, short)["state"] == "done"
