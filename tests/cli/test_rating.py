"""Confidence through `predict`, `rate` and `train`, in every format."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from typer.testing import CliRunner

from skimcoat.app.cli.main import cli
from skimcoat.app.library.datasets import Dataset
from skimcoat.models.confidence import MARK_KEYS
from skimcoat.models.errors import InputError
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import TASKS
from support.samples import sample

MARKED = ("jsonl", "csv", "tsv", "conllu")


def run(command):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert not result.stdout
    return result.stderr


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def folder_of(task):
        folder, lines = tmp_path_factory.mktemp(task), list(map(json.dumps, sample(task)))
        (folder / "train.jsonl").write_text("\n".join(lines[:120]))
        (folder / "new.jsonl").write_text("\n".join(lines[120:136]))
        run(f"train --task {task} {folder}/train.jsonl --out {folder}/m")
        return folder

    return folder_of


def read(name, task):
    return Dataset.read(Path(name), TASKS[task], ReadOptions(labelled=True)).records


@pytest.mark.parametrize(
    ("task", "format"), [(it.name, each) for it in TASKS.values() for each in it.formats]
)
def test_reliable_predictions_read_back_rate_the_same_and_train(trained, monkeypatch, task, format):
    monkeypatch.chdir(trained(task))
    run("predict m new.jsonl --out all.jsonl")
    every = read("all.jsonl", task)
    least = sorted(record.extra["confidence"] for record in every)[6]
    wanted = [record for record in every if record.extra["confidence"] >= least]
    said = run(f"predict m new.jsonl --out kept --out-format {format} --min-confidence {least}")
    assert f"Kept {len(wanted)} of 16 items" in said
    assert ("cannot mark" in said) == (format not in (*MARKED, "columns", "penn"))
    kept = read("kept", task)
    assert [(each.tokens, each.label) for each in kept] == [(each.tokens, each.label) for each in wanted]
    assert f"on {len(wanted)} items" in run(f"train --task {task} kept --out m2")
    marks = [each.kept("predicted_by", "confidence") for each in wanted]
    assert [each.kept("predicted_by", "confidence") for each in kept] == marks
    run(f"rate m kept --out rated --out-format {format}")
    assert [each.kept("predicted_by", "confidence") for each in read("rated", task)] == marks
    with pytest.raises(InputError, match="no labelled training items"):
        run(f"train --task {task} rated --out m2")


@pytest.mark.parametrize("format", MARKED)
def test_what_a_threshold_kept_is_scored_against_its_own_gold(trained, monkeypatch, format):
    monkeypatch.chdir(trained("tags"))
    run("predict m new.jsonl --out all.jsonl")
    pairs = list(zip(read("new.jsonl", "tags"), read("all.jsonl", "tags"), strict=True))
    least = sorted(guess.extra["confidence"] for _, guess in pairs)[6]
    kept = [(gold, guess) for gold, guess in pairs if guess.extra["confidence"] >= least]
    right = [a == b for gold, guess in kept for a, b in zip(gold.label, guess.label, strict=True)]
    run(f"predict m new.jsonl --out kept.{format} --min-confidence {least}")
    result = CliRunner().invoke(cli, f"score --task tags new.jsonl kept.{format} --json")
    assert json.loads(result.stdout)["score"] == pytest.approx(100 * sum(right) / len(right))
    assert f"{len(kept)} of 16 items" in result.stderr
    with pytest.raises(InputError, match="same tokens"):
        run(f"score --task tags train.jsonl kept.{format}")
    assert "swapped" in CliRunner().invoke(cli, "score --task tags all.jsonl new.jsonl").stderr


def test_convert_keeps_the_mark_and_drops_it_with_the_label(trained, monkeypatch):
    monkeypatch.chdir(trained("tags"))
    run("predict m new.jsonl --out all.jsonl --min-confidence 0")
    run("convert --task tags all.jsonl all.txt")
    assert [each.extra["predicted_by"] for each in read("all.txt", "tags")] == ["crf"] * 16
    run("convert --task tags all.jsonl pool.jsonl --unlabelled")
    assert not any(each.kept(*MARK_KEYS) for each in read("pool.jsonl", "tags"))


def test_filtered_predictions_are_no_gold_for_a_study(trained, monkeypatch):
    monkeypatch.chdir(trained("tags"))
    run("predict m new.jsonl --out kept.conllu --min-confidence 0")
    with pytest.raises(InputError, match="no labels to test on"):
        run("simulate --task tags --selector random --train train.jsonl --test kept.conllu --out study")


def test_rate_keeps_the_files_labels_and_names_an_item_without_one(trained, monkeypatch):
    monkeypatch.chdir(folder := trained("attachment"))
    quad = {"tokens": ["bought", "share", "of", "stock"]}
    records = [quad | {"label": "noun"}, quad, quad | {"label": "verb"}]
    (folder / "own.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert "1 item with no label in own.jsonl, from line 2" in run("rate m own.jsonl --out rated.jsonl")
    rated = read("rated.jsonl", "attachment")
    noun, none, verb = (record.extra["confidence"] for record in rated)
    assert [record.label for record in rated] == ["noun", None, "verb"]
    assert (noun + verb, none) == (pytest.approx(1), 0)
    assert noun > 0.7
    assert "predicted_by" not in rated[0].extra
    assert "Kept 1 of 3 items" in run("rate m own.jsonl --out rated.txt --min-confidence 0.5")
    assert "Kept 0 of 3 items" in run("rate m own.jsonl --out rated.csv --min-confidence 1")
    (folder / "own.jsonl").write_text(json.dumps(quad))
    with pytest.raises(InputError, match="has no labels to rate"):
        run("rate m own.jsonl --out rated.jsonl")


@pytest.mark.parametrize("command", ["predict", "rate"])
@pytest.mark.parametrize("least", ["90", "nan", "inf", "-0.1"])
def test_a_threshold_outside_0_to_1_is_refused(command, least):
    with pytest.raises(InputError, match=re.escape(f"--min-confidence is {least}, but")):
        run(f"{command} m in.jsonl --out out.jsonl --min-confidence {least}")
