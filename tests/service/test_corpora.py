"""A scripted annotator answers with gold labels over HTTP, starting from none."""

import json
import subprocess
import sys

import pytest

from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

LABELS = 1000
BATCH = 50


def skimcoat(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "skimcoat", *map(str, arguments)], capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("task", "train", "test", "floor"),
    [
        ("attachment", "ppattach/train.txt", "ppattach/test.txt", 76),
        ("tags", "ewt/train.conllu", "ewt/test.conllu", 88),
        ("spans", "swahili-ner/train.txt", "swahili-ner/test.txt", 75),
    ],
)
def test_the_loop_trains_a_good_model(server, corpora, tmp_path, task, train, test, floor):
    records = read_file(corpora / train, TASKS[task])
    gold = {record.tokens: TASKS[task].write_label(record.label) for record in records}
    project = server.project(task)
    assert project.upload(corpora / train, mode="pool")["added"] == len(records)
    annotator = project.member()

    sent = {}
    for number in range(LABELS // BATCH):
        for item in annotator.lease(BATCH):
            assert item["round"] == number
            sent[item["id"]] = gold[tuple(item["tokens"])]
            annotator.annotate(item["id"], sent[item["id"]])
        project.settled()
    assert len(sent) == LABELS
    assert {record["id"]: record["label"] for record in project.export()} == sent

    model, predicted = tmp_path / "project.model", tmp_path / "predicted.jsonl"
    model.write_bytes(project.call("GET", "/model").content)
    skimcoat("predict", model, corpora / test, "--out", predicted)
    score = json.loads(skimcoat("score", "--task", task, corpora / test, predicted, "--json"))["score"]
    print(f"{train}: {score:.2f} after {LABELS} labels")
    assert score >= floor
