"""A scripted annotator answers with gold labels over HTTP, starting from none."""

import json
import subprocess
import sys

import pytest

from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

BATCH = 100


def skimcoat(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "skimcoat", *map(str, arguments)], capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("task", "train", "test", "count", "floor"),
    [
        ("attachment", "ppattach/train.txt", "ppattach/test.txt", 1000, 76),
        ("tags", "ewt/train.conllu", "ewt/test.conllu", 1000, 88),
        ("spans", "swahili-ner/train.txt", "swahili-ner/test.txt", 1000, 75),
        ("brackets", "wsj-trees/train.mrg", "wsj-trees/test.mrg", 500, 76),
    ],
)
def test_the_loop_trains_a_good_model(sqlite_server, corpora, tmp_path, task, train, test, count, floor):
    records = read_file(corpora / train, TASKS[task])
    gold = {record.tokens: TASKS[task].write_label(record.label) for record in records}
    project = sqlite_server.project(task, batch_size=BATCH)
    assert project.upload(corpora / train, mode="pool")["added"] == len(records)
    annotator = project.member()

    sent = {}
    for number in range(count // BATCH):
        for item in annotator.lease(BATCH):
            assert item["round"] == number
            sent[item["id"]] = gold[tuple(item["tokens"])]
            annotator.annotate(item["id"], sent[item["id"]])
        project.settled()
    assert len(sent) == count
    assert {record["id"]: record["label"] for record in project.export()} == sent

    model, predicted = tmp_path / "project.model", tmp_path / "predicted.jsonl"
    model.write_bytes(project.call("GET", "/model").content)
    skimcoat("predict", model, corpora / test, "--out", predicted)
    limit = ["--max-length", 40] if task == "brackets" else []
    score = json.loads(skimcoat("score", "--task", task, corpora / test, predicted, "--json", *limit))[
        "score"
    ]
    print(f"{train}: {score:.2f} after {count} labels")
    assert score >= floor
