"""What an export can keep and add, and releases."""

import io
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from skimcoat.models.files import load_model
from skimcoat.models.formats import FORMATS, read_stream
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import get_task
from support.samples import label_from_gold, quads, sample
from support.server import checked, wait_for
from support.teams import answer, team
from support.zips import lines, unzipped


def read(content, filename, task):
    return list(read_stream(io.BytesIO(content), filename, get_task(task), ReadOptions(labelled=True)))


def release(project, **parameters):
    return unzipped(project.call("GET", "/release", params=parameters))


def placed(project):
    return {
        entry["source_id"]: (entry["id"], entry["split"]) for entry in lines(release(project)["items.jsonl"])
    }


@pytest.fixture(scope="module")
def active(server):
    """60 of 200 items are labelled: at random, then by the selector."""
    records = sample("attachment")[:200]
    project = server.project(
        "attachment", batch_size=20, evaluation_share=0.25, guidelines="Ask: what is it with?"
    )
    project.upload(records, mode="pool")
    for _ in range(3):
        label_from_gold(project, records, 20, at_once=20)
        last = project.settled()["round"]
    wait_for(lambda: project.get("/scores")["round"] == last)
    return project


def test_the_random_part_has_the_random_and_the_reserved_items(active):
    every = active.export()
    assert {record["chosen_by"] for record in every} == {"random", "evaluation", "selector"}
    assert active.export(chosen="random") == [record for record in every if record["chosen_by"] != "selector"]
    released = lines(release(active, chosen="random")["items.jsonl"])
    assert [entry["source_id"] for entry in released] == [
        each["source_id"] for each in active.export(chosen="random")
    ]


def test_predictions_are_the_models_and_never_come_back_as_labels(server, active):
    records = active.export(predictions=True)
    pool = [record for record in records if record["label"] is None]
    assert [record for record in records if "prediction" not in record] == active.export()
    assert len(pool) == 140
    assert {record["predicted_by"] for record in pool} == {"logistic, round 3"}
    predicted = checked(active.call("POST", "/predict", json=pool))
    assert [record["prediction"] for record in pool] == [record["label"] for record in predicted]

    copy = server.project("attachment")
    assert copy.send(records, mode="labelled").status_code == 422
    assert copy.upload(records)["labelled"] == 60
    [item] = copy.lease()
    copy.annotate(item["id"], "noun")
    assert [record for record in copy.export() if record.keys() & {"prediction", "confidence"}] == []


def test_a_threshold_keeps_the_same_predictions_in_an_export_and_on_request(active):
    pool = [record for record in active.export(predictions=True) if record["label"] is None]
    least = sorted(record["confidence"] for record in pool)[100]
    reliable = [record | {"min_confidence": least} for record in pool if record["confidence"] >= least]
    assert 40 <= len(reliable) < 70
    filtered = active.export(predictions=True, min_confidence=least)
    assert [record for record in filtered if record["label"] is None] == reliable
    assert len(filtered) == 60 + len(reliable)
    asked = checked(active.call("POST", "/predict", json=pool, params={"min_confidence": least}))
    assert [(each["id"], each["confidence"]) for each in asked] == [
        (each["id"], each["confidence"]) for each in reliable
    ]
    for least in ("90", "nan", "-1", "high"):
        refused = active.call("POST", "/predict", json=pool, params={"min_confidence": least})
        assert refused.status_code == 422
        assert "min_confidence" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"predictions": True, "format": "quads"}, "cannot mark a label as predicted"),
        ({"predictions": True, "format": "csv"}, "cannot mark a label as predicted"),
        ({"predictions": True, "view": "annotators"}, "for the pool"),
        ({"predictions": True, "min_confidence": 90}, "For 90%, give 0.9"),
        ({"min_confidence": 0.9}, "Only predictions have a confidence"),
        ({"rol": "training"}, "no setting called 'rol'"),
    ],
)
def test_options_that_would_mislead_are_refused(active, parameters, cause):
    response = active.call("GET", "/export", params=parameters)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)


def test_an_empty_project_says_why_it_has_no_predictions_or_release(server):
    project = server.project("tags")
    assert "no model yet" in project.call("GET", "/export?predictions=true").json()["detail"]
    assert "no labels to release" in project.call("GET", "/release").json()["detail"]


def test_the_answer_and_the_page_say_what_a_format_lacks(active):
    lacks = FORMATS["quads"].lacks(get_task("attachment"))
    assert active.call("GET", "/export?format=quads").headers["Skimcoat-Lacks"] == lacks
    assert "Skimcoat-Lacks" not in active.call("GET", "/export").headers
    assert lacks in active.client.get(f"{active.page}/export?format=quads").text


def test_each_annotator_gets_a_file_and_unresolved_items_are_reported(server):
    project, people = team(server, "tags", [{"id": word, "tokens": [word]} for word in "abc"])
    labels = {people[0]: [["X"], ["Y"], ["X"]], people[1]: [["X"], ["Z"]]}
    for person, own in labels.items():
        answer(person, own)
    response = project.call("GET", "/export?view=annotators&format=conllu")
    files = {name.partition("-")[2]: content for name, content in unzipped(response).items()}
    assert {
        name: [list(each.label) for each in read(content, name, "tags")] for name, content in files.items()
    } == {f"{person.client.name}.conllu": own for person, own in labels.items()}
    assert [record["source_id"] for record in project.export()] == ["a", "c"]
    assert project.call("GET", "/export").headers["Skimcoat-Disputed"] == "1"
    assert project.call("GET", "/export?role=evaluation").headers["Skimcoat-Disputed"] == "0"
    files = release(project)
    assert lines(files["left-out.jsonl"]) == [{"id": "s000002", "source_id": "b", "why": "disputed"}]
    assert f"alpha: {project.get('/agreement')['alpha']:.3f}" in files["README.md"].decode()


def test_sha256sum_accepts_a_release_until_a_file_changes(active, tmp_path):
    files = release(active)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)

    def check():
        return subprocess.run(
            ["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=tmp_path, capture_output=True
        )

    assert check().stdout.count(b": OK") == len(files) - 1
    (tmp_path / "quads" / "train.txt").write_text("changed")
    assert check().returncode == 1
    assert load_model(files["model.zip"]).task.name == "attachment"


def test_the_card_has_the_projects_figures(active):
    card, point = release(active)["README.md"].decode(), active.get("/curve")["points"][-1]
    at_random = len(active.export(chosen="random"))
    for fact in (
        "| all | 60 | 240 |",
        f"| test | {len(active.export(role='evaluation'))} |",
        f"**This corpus is no frequency sample.** A selector or a lead picked {60 - at_random} ",
        f"The random sample is the {at_random} items",
        f"| {point['score']:.1f} | {point['low']:.1f} to {point['high']:.1f} |",
        "| 140 | not labelled yet |",
        "Ask: what is it with?",
        "Quads hold no roles",
    ):
        assert fact in card


@pytest.mark.parametrize("task", ["attachment", "tags", "spans", "brackets"])
def test_every_format_of_a_release_holds_the_same_items_in_the_listed_order(server, task):
    project = server.project(task, batch_size=1000)
    project.upload(sample(task)[:40], mode="pool")
    project.call(
        "POST",
        "/annotations",
        json=[
            {"id": item["id"], "label": gold[item["source_id"]]}
            for gold in [{record["id"]: record["label"] for record in sample(task)}]
            for item in project.lease(39)
        ],
    )
    task, exported = get_task(task), {record["source_id"]: record for record in project.export()}
    files = release(project, formats=list(task.formats))
    listed = lines(files["items.jsonl"])
    assert len(listed) == 39
    for split in ("train", "dev", "test"):
        wanted = [exported[entry["source_id"]] for entry in listed if entry["split"] == split]
        assert {record["role"] == "evaluation" for record in wanted} <= {split == "test"}
        for format in task.formats if wanted else ():
            name = f"{format}/{split}{FORMATS[format].suffixes[0]}"
            found = [
                (list(each.tokens), task.codec.write(each.label))
                for each in read(files[name], name, task.name)
            ]
            assert found == [(record["tokens"], record["label"]) for record in wanted], name


def test_ids_and_splits_outlast_imports_removals_and_a_test_set(server):
    project = server.project("attachment")
    project.upload(quads(100, "noun"))
    first = placed(project)
    assert {split for _, split in first.values()} == {"train", "dev"}

    job = project.upload(quads(5, "verb", start=100))
    given = {name for name, _ in placed(project).values()}
    checked(project.call("DELETE", f"/imports/{job['id']}"))
    project.upload([record | {"id": f"copy-{record['id']}"} for record in quads(100, "verb")])
    second = placed(project)
    assert second.items() >= first.items()
    assert [second[f"copy-{name}"][1] for name in first] == [split for _, split in first.values()]
    assert given.isdisjoint(second[f"copy-{name}"][0] for name in first)

    project.upload([record | {"id": "held"} for record in quads(1, "noun")], mode="test")
    third = placed(project)
    assert {name for name, (_, split) in third.items() if split == "test"} == {"held", "q0", "copy-q0"}
    assert third["q0"][0] == first["q0"][0]


def test_a_repaired_item_keeps_its_id_and_split(server):
    project = server.project("spans")
    project.upload([{"id": n, "tokens": [f"word{n}", "b"], "label": []} for n in range(30)], mode="labelled")
    before = placed(project)
    for record in project.export():
        repair = {"action": "split_token", "version": 1, "token": 0, "at": 2}
        checked(project.call("POST", f"/items/{record['id']}/repairs", json=repair))
    assert placed(project) == before


def test_users_text_stays_text_in_the_card(server):
    name, label = "<b>*a* [x](y) `z` &amp; #", "<i>|_A_|![x](y)"
    guidelines = "```\n<script>1</script>\n````\n# Heading"
    project = server.project("tags", name, guidelines=guidelines)
    project.upload([{"tokens": ["a"], "label": [label]}])
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(MarkdownIt().enable("table").render(release(project)["README.md"].decode()))
    assert {name, label, f"{guidelines}\n"} <= set(texts)
    assert set(tags).isdisjoint({"b", "i", "em", "a", "img", "script"})
    assert tags.count("h1") == 1
