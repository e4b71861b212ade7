"""Scores for each label, hours, the advice and the loop, through the API and the pages."""

import html
import re
from collections import Counter
from dataclasses import replace

import pytest

from skimcoat.app.services.evaluation.scores import get_places, get_scores
from skimcoat.app.services.projects.label_history import LabelHistory, Step, StepKind
from skimcoat.app.services.projects.project import find_project
from skimcoat.models.corpus import Corpus
from skimcoat.models.files import load_model
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from support.samples import label_from_gold, quads, sample
from support.server import checked, scored


def page(project, path=""):
    response = project.client.get(project.page + path)
    assert response.status_code == 200
    return response.text


def predictions(project, records):
    model = load_model(project.call("GET", "/model").content).model
    return model.predict(Corpus.of(Record(tuple(each["tokens"]), extra=each).sentence for each in records))


def named_units(task, label):
    """An arc is right only with its head. A lemma or features do not bear on the part of speech."""
    return [(*unit[:3], unit.target) for unit in task.codec.units(label)]


@pytest.mark.parametrize("name", TASKS)
def test_the_matrix_adds_up_to_an_independent_count_and_opens_its_places(server, name):
    task, records = TASKS[name], sample(name)
    project = server.project(name, selector="random")
    project.upload(records[-20:], mode="test")
    project.upload(records[:40], mode="labelled")
    scored(project)
    test = {tuple(record["tokens"]): record for record in records[-20:]}
    gold, found, right = Counter(), Counter(), Counter()
    for record, label in zip(records[-20:], predictions(project, records[-20:]), strict=True):
        wanted = Counter(named_units(task, task.codec.read(record["label"], record["tokens"])))
        given = Counter(named_units(task, label) if label else [])
        for total, units in ((gold, wanted), (found, given), (right, wanted & given)):
            total.update(name for _, _, name, _ in units.elements())

    scores = project.get("/scores")
    assert {each["label"]: (each["gold"], each["predicted"], each["f1"]) for each in scores["labels"]} == {
        label: (gold[label], found[label], pytest.approx(200 * right[label] / (gold[label] + found[label])))
        for label in gold + found
    }
    cell = next(cell for cell in scores["confusions"] if cell["gold"] not in (None, cell["predicted"]))
    names = {side: cell[side] for side in ("gold", "predicted") if cell[side] is not None}
    response = project.call("GET", "/scores/places", params=names)
    places = checked(response)["places"]
    assert len(places) == cell["count"]
    for place in places:
        label = task.codec.read(test[tuple(place["tokens"])]["label"], place["tokens"])
        assert (place["start"], place["end"], cell["gold"]) in [unit[:3] for unit in task.codec.units(label)]
    links = re.findall(r'href="[^"]*(/scores/places[^"]*)"[^>]*>(\d+)<', page(project, "/scores"))
    for link, count in links[-3:]:
        assert page(project, html.unescape(link)).count("<mark>") == min(int(count), 50)
    assert links


def test_a_large_label_set_shows_a_part_of_the_matrix_and_any_label_on_request(server):
    records = [{"tokens": [f"w{n}", "a"], "label": [f"<T&{n}>", "X"]} for n in range(330)]
    project = server.project("tags", selector="random")
    project.upload(records[:300], mode="test")
    project.upload(records[300:], mode="labelled")
    scored(project)
    assert len(project.get("/scores")["labels"]) >= 301
    row = '<th scope="row"><bdi>&lt;T&amp;299&gt;'
    whole, focused = page(project, "/scores"), page(project, "/scores?label=%3CT%26299%3E")
    assert whole.count('scope="row"') == focused.count('scope="row"') == 20
    assert row in focused and row not in whole
    assert len(project.get("/scores/places?gold=X&predicted=X&offset=280")["places"]) == 20


def test_hours_replace_missing_and_absurd_times_and_leave_imports_out(server):
    project = server.project("attachment", batch_size=6, evaluation_share=0)
    project.upload(quads(20) + quads(4, "noun", start=20))
    assert scored(project)["points"][0]["hours"] is None
    for item, seconds in zip(project.lease(6), (4, 6, 8, None, 900, 1e300), strict=True):
        project.annotate(item["id"], "noun", seconds=seconds)
    curve = scored(project)
    assert [3600 * point["hours"] for point in curve["points"]] == pytest.approx([0, 36])
    assert curve["timed"] == 0.5


def test_stability_needs_no_evaluation_items(server):
    records = sample("tags")
    project = server.project("tags", model="tnt-smooth", batch_size=20, evaluation_share=0)
    project.upload(records, mode="pool")
    assert project.get("/advice?target=90")["projection"]["outlook"] == "cannot_tell"
    assert "no model to score yet" in page(project, "/scores")
    models = []
    for _ in range(2):
        label_from_gold(project, records, 20, at_once=20)
        curve = scored(project)
        models.append([tag for tags in predictions(project, records) for tag in tags])
    differing = 100 * sum(old != new for old, new in zip(*models, strict=True)) / len(models[0])
    assert [point["changed"] for point in curve["points"]] == [None, pytest.approx(differing)]
    advice = project.get("/advice")
    assert (advice["verdict"], advice["slope"]) == ("go_on", None)
    assert "Go on" in page(project) and "Needs labelled evaluation items" in page(project, "/scores")


def test_a_target_is_priced_in_items_cost_and_hours(server):
    records = sample("tags")
    project = server.project("tags", batch_size=20)
    project.upload(records[-10:], mode="test")
    project.upload(records[:-10], mode="pool")
    project.settled()
    for _ in range(2):
        for item in project.lease(20):
            label = next(each["label"] for each in records if each["id"] == item["source_id"])
            project.annotate(item["id"], label, seconds=36)
        curve = scored(project)
    first, last = curve["points"]
    assert curve["evaluation_items_needed"] >= 10 * ((last["high"] - last["low"]) / 4) ** 2 > 10

    target = last["score"] + 3
    projection = project.get(f"/advice?target={target}")["projection"]
    items = projection["items"]["likely"]
    assert projection["outlook"] == "within_reach" and 0 < items < 346
    assert projection["hours"]["likely"] == pytest.approx(items / 100)
    assert projection["cost"]["likely"] == pytest.approx(items * (last["cost"] - first["cost"]) / 20)
    assert project.get("/advice?target=10")["projection"]["outlook"] == "met"
    assert project.call("GET", "/advice?target=nan").status_code == 422
    text = page(project, f"/scores?target={target}&against=hours")
    assert "Within reach" in text and "too small to tell" in text


@pytest.mark.parametrize(
    ("task", "model", "verdicts", "words"),
    [
        ("tags", "crf", ("stop", "out_of_reach"), "You could stop"),
        ("tags", "tnt-smooth", ("stop", "out_of_reach"), "You could stop"),
        ("tags", "tnt", ("cannot_tell", "cannot_tell"), "No verdict"),
        ("attachment", "backoff", ("cannot_tell", "cannot_tell"), "No verdict"),
    ],
)
def test_a_steady_model_may_stop_where_that_is_proven_and_goes_on_serving(
    server, task, model, verdicts, words
):
    def records(start, count):
        labels = ["noun" if n % 5 == 0 or (n % 11 == 0 and start == 0) else "verb" for n in range(count)]
        if task == "attachment":
            return [
                each | {"label": label} for each, label in zip(quads(count, start=start), labels, strict=True)
            ]
        return [
            {"tokens": [f"w{n % 5}", *str(start + n)], "label": [label] + ["digit"] * len(str(start + n))}
            for n, label in enumerate(labels)
        ]

    project = server.project(task, model=model, selector="random")
    project.upload(records(0, 500), mode="test")
    project.upload(records(500, 50), mode="pool")
    for start in (1000, 2000):
        project.upload(records(start, 400), mode="labelled")
        scored(project)
    advice = project.get("/advice?target=99.9")
    assert (advice["verdict"], advice["projection"]["outlook"]) == verdicts
    assert advice["gain"]["high"] < 1 and words in page(project)
    assert ("out of reach" in page(project, "/scores?target=99.9")) == ("stop" in verdicts)
    assert project.lease()


def test_the_dashboard_changes_the_method_and_the_curve_marks_it(server):
    records = sample("tags")
    project = server.project("tags", model="tnt-smooth", selector="random")
    project.upload(records[-10:], mode="test")
    for part in (records[:10], records[10:30]):
        project.upload(part, mode="labelled")
        scored(project)
    assert "30 of 30 items labelled" in project.member().client.get("/").text
    assert project.get().items() >= {"items": 40, "labelled": 40}.items()
    assert project.get("/advice")["slope"]

    refused = project.client.post(f"{project.page}/method", data={"model": "backoff"})
    assert refused.status_code == 422 and "backoff" in refused.text
    project.client.post(f"{project.page}/method", data={"model": "tnt", "selector": "random"})
    assert scored(project)["switches"] == [{"round": 3, "items": 30, "model": "tnt", "selector": None}]
    assert "From round 3: model tnt<" in page(project)
    assert project.get("/advice").items() >= {"verdict": "cannot_tell", "slope": None}.items()

    project.upload(records[30:40], mode="pool")
    scored(project)
    label_from_gold(project, records, 3)
    loop = project.get("/rounds")
    assert (loop["labels_since"], loop["running_seconds"]) == (3, None)
    assert [each["number"] for each in loop["rounds"]] == [4, 3, 2, 1]


def test_earlier_models_are_scored_under_a_labels_new_name(server):
    records = sample("tags")
    project = server.project("tags", selector="random")
    project.upload(records[-20:], mode="test")
    for part in (records[:10], records[10:20]):
        project.upload(part, mode="labelled")
        before = scored(project)["points"]
    checked(project.call("POST", "/renames", json={"old": "NOUN", "new": "NOUNS"}))
    checked(project.call("POST", "/rounds"))
    after = scored(project)["points"]
    assert after[0]["score"] == before[0]["score"]
    assert after[1]["changed"] == pytest.approx(before[1]["changed"])


def test_a_change_of_model_keeps_the_point_to_compare_it_with(server):
    project, records = server.project("tags", model="tnt", selector="random"), sample("tags")
    project.upload(records[-5:], mode="test")
    project.upload(records[:10], mode="labelled")
    [before] = scored(project)["points"]
    checked(project.call("PATCH", json={"model": "tnt-smooth"}))
    first, second = scored(project)["points"]
    assert (first["score"], second["items"]) == (before["score"], before["items"])


def test_the_editors_progress_can_leave_out_a_test_set(server):
    project = server.project("attachment")
    project.upload(quads(3, "verb"), mode="test")
    summary = project.member().get()
    assert (summary["labelled"], summary["test_items"]) == (3, 3)


def test_scores_have_a_labels_new_name_before_the_next_round(server):
    records = [{"tokens": [f"a{n}", "b", "c"], "label": ["A", "B", "C"]} for n in range(20)]
    project = server.project("tags", model="tnt")
    project.upload(records[:10], mode="test")
    project.upload(records[10:], mode="labelled")
    scored(project)
    with server.database.read() as connection:
        stored = find_project(connection, project.name)
        steps = (Step(StepKind.RENAME, "A", "X"), Step(StepKind.MERGE, "B", "C"))
        renamed = replace(stored, label_history=LabelHistory(steps))
        scores, places = get_scores(connection, renamed), get_places(connection, renamed, "C", "C", 0)
    assert {each.label: each.gold for each in scores.labels} == {"X": 10, "C": 20}
    assert places.count == len(places.places) == 20
