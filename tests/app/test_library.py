"""The Python library, as a user calls it."""

import copy
import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import skimcoat
from skimcoat.app.cli.main import cli
from support.samples import quads, sample

DOCS = Path(__file__).parents[2] / "docs"
BIRDS = {"tokens": ["Birds", "sing"], "label": ["NOUN", "VERB"]}
HEAVY = {"numba", "fastapi", "sqlalchemy", "pydantic", "numpy"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_example(page):
    [code] = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)[:1]
    exec(code, {})
    return code


def command(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False).stdout


def lines_of(name):
    return list(map(json.loads, Path(name).read_text("utf-8").splitlines()))


@cache
def tagger():
    return skimcoat.train([BIRDS], task="tags", model="tnt")


def test_the_example_in_the_docs_runs(capsys):
    records = sample("tags")
    skimcoat.write(records[:150], "train.conllu", task="tags")
    skimcoat.write(records[150:200], "test.conllu", task="tags")
    Path("raw.txt").write_text("\n".join(" ".join(record["tokens"]) for record in records[200:]), "utf-8")
    run_example("reference/python.md")
    assert 70 < float(capsys.readouterr().out) < 100
    assert len(lines_of("next.jsonl")) == 50


def test_the_example_of_a_round_prints_what_the_docs_say(capsys):
    code = run_example("research/methods.md")
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.parametrize(
    ("code", "loaded"),
    [
        ("skimcoat.__version__", set()),
        ("skimcoat.Client", set()),
        (
            f"skimcoat.write([{BIRDS}], 'a.conllu', 'tags'); r = skimcoat.read('a.conllu', 'tags'); "
            "skimcoat.score(r, r, 'tags')",
            {"pydantic", "numpy"},
        ),
    ],
    ids=["import", "client", "files"],
)
def test_heavy_packages_load_only_when_used(code, loaded):
    program = f"import sys, skimcoat; {code}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert HEAVY & set(modules.stdout.split()) == loaded


@pytest.mark.parametrize(
    ("task", "model"),
    [
        ("attachment", "logistic"),
        ("tags", "crf"),
        ("spans", "crf"),
        ("brackets", "collins"),
        ("brackets", "pltig"),
    ],
)
def test_the_library_and_the_commands_agree(task, model):
    known, new = sample(task)[:30], sample(task)[30:36]
    untouched = copy.deepcopy([known, new])
    skimcoat.write(known, "known.jsonl", task=task)
    skimcoat.write(new, "new.jsonl", task=task)
    command(f"train --task {task} --model {model} known.jsonl --out command.model")
    command("predict command.model new.jsonl --out predicted.jsonl")
    command("rate command.model new.jsonl --out rated.jsonl")
    files = "--labelled known.jsonl --pool new.jsonl --out picks.jsonl"
    command(f"select --task {task} --model {model} --count 3 {files}")

    trained = skimcoat.train(iter(known), task=task, model=model)
    trained.save("library.model")
    assert Path("library.model").read_bytes() == Path("command.model").read_bytes()
    predicted = trained.predict(iter(new))
    assert predicted == skimcoat.load("command.model").predict(new) == lines_of("predicted.jsonl")
    assert trained.rate(new) == lines_of("rated.jsonl")
    assert trained.predict([]) == []
    figures = json.loads(command(f"score --task {task} new.jsonl predicted.jsonl --json"))
    assert skimcoat.score(iter(new), iter(predicted), task=task) == figures
    picks = skimcoat.select(iter(known), iter(new), task=task, model=model, count=3)
    assert picks == lines_of("picks.jsonl")
    assert [known, new] == untouched


def test_reading_options_are_keywords_and_errors_name_them_so():
    Path("in.txt").write_bytes("Cafés NOUN NNS\nopen VERB VBP\n".encode("cp1252"))
    with pytest.raises(skimcoat.InputError, match=r'^in.txt, line 1: .* encoding="cp1252"'):
        skimcoat.read("in.txt", task="tags")
    with pytest.raises(skimcoat.InputError, match=r"raise max_file_bytes\.$"):
        skimcoat.read("in.txt", task="tags", max_file_bytes=5)
    options = {"task": "tags", "encoding": "cp1252", "label_column": 3}
    assert skimcoat.read("in.txt", **options)[0]["label"] == ["NNS", "VBP"]
    assert skimcoat.read(Path("in.txt"), labelled=False, **options)[0]["label"] is None


def test_other_columns_survive_the_dictionaries():
    text = "# sent_id = 1\n# text = Birds\n1\tBirds\tbird\tNOUN\tNNS\tNumber=Plur\t0\troot\t_\t_\n\n"
    Path("in.conllu").write_text(text)
    skimcoat.write(skimcoat.read("in.conllu", task="tags", label_column="xpos"), "out.conllu", task="tags")
    assert Path("out.conllu").read_text() == text


def test_records_may_hold_tuples_arrays_or_text_alone():
    records = [{"tokens": ("Birds", "sing")}, {"tokens": np.array(["Birds", "sing"])}, {"text": "Birds sing"}]
    assert [record["label"] for record in tagger().predict(records)] == [BIRDS["label"]] * 3


def test_only_trusted_training_labels_are_learned_and_the_rest_is_reported(caplog):
    guessed = {"label": "noun", "predicted_by": "backoff"}
    others = [{"label": "noun", "role": "evaluation"}, {"label": None}, guessed]
    [quad] = quads(1, "verb")

    def learned(*further):
        return skimcoat.train([quad, *(quad | each for each in further * 3)], "attachment").predict([quad])[
            0
        ]["label"]

    assert learned(*others) == "verb"
    assert [note.split(" in records")[0] for note in caplog.messages] == [
        "Left out 3 items labelled by a model",
        "Left out 3 items with no label",
        "Left out 3 items reserved for evaluation",
    ]
    assert learned(guessed | {"min_confidence": 0.5}) == "noun"


def test_a_threshold_filters_predictions_and_their_marks_are_written():
    records = [BIRDS, {"tokens": ["Unheard", "of"]}]
    sure, unsure = (record["confidence"] for record in tagger().predict(records))
    assert sure > unsure
    [kept] = tagger().predict(records, min_confidence=sure)
    assert kept == BIRDS | {"predicted_by": "tnt", "confidence": sure, "min_confidence": sure}
    skimcoat.write([kept], "out.txt", task="tags")
    assert skimcoat.read("out.txt", task="tags") == [kept]


def test_the_pool_reaches_the_learner_without_its_evaluation_items(monkeypatch):
    seen = []
    monkeypatch.setattr("skimcoat.app.library.training.summarise", seen.extend)
    pool = [{"tokens": ["raw"], "label": "ignored"}, {"tokens": ["held", "out"], "role": "evaluation"}]
    skimcoat.train([BIRDS], task="tags", pool=iter(pool))
    assert [sentence.tokens for sentence in seen] == [tuple(BIRDS["tokens"]), ("raw",)]


def test_selecting_needs_neither_labels_nor_a_full_pool():
    assert len(skimcoat.select([], quads(3), task="attachment", count=5)) == 3
    assert skimcoat.select(quads(3, "noun"), [], task="attachment", count=5) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: skimcoat.train("train.conllu", "tags"), "records must be a list .* call skimcoat.read"),
        (
            lambda: skimcoat.train([BIRDS], "tags", pool=Path("raw.txt")),
            "pool must be a list .* skimcoat.read",
        ),
        (
            lambda: skimcoat.train([BIRDS], "tags", pool=[BIRDS, {}]),
            r'pool\[1\]: This record has no "tokens"',
        ),
        (lambda: skimcoat.train(BIRDS, "tags"), "records must be a list of records"),
        (lambda: skimcoat.train(None, "tags"), "records must be a list of records"),
        (lambda: skimcoat.train([], "tags"), "records has no labelled training items"),
        (lambda: skimcoat.train([BIRDS], "spans"), r"records\[0\]: "),
        (lambda: skimcoat.train([BIRDS], "tag"), "Unknown task 'tag'. The nearest is 'tags'"),
        (lambda: skimcoat.train([BIRDS], None), "task is None"),
        (lambda: skimcoat.train([BIRDS | {"label": ["X"]}], "tags"), r"records\[0\]: .*2 tokens"),
        (lambda: skimcoat.train([BIRDS | {"seen": {1}}], "tags"), r"records\[0\]: .*JSON.* is a set"),
        (lambda: tagger().predict([["Birds", "sing"]]), r"records\[0\]: A record is a dictionary"),
        (lambda: tagger().predict([{"tokens": "Birds sing"}]), r'records\[0\]: "tokens" must be a list'),
        (lambda: tagger().predict([BIRDS], min_confidence=90), "min_confidence is 90, .* give 0.9"),
        (lambda: skimcoat.select([], [BIRDS], "tags", count=0), "count is 0"),
        (
            lambda: skimcoat.select([], [BIRDS], "tags", count=1, model=tagger()),
            "model is <skimcoat.Model tnt",
        ),
        (lambda: skimcoat.score([BIRDS] * 2, [BIRDS], "tags"), "gold has 2 items and predicted has 1"),
        (lambda: skimcoat.score([BIRDS], [{"tokens": ["Cats"]}], "tags"), r"predicted\[0\]: .*gold\[0\] has"),
        (lambda: skimcoat.score([], [], "tags"), "gold has no labels"),
        (lambda: skimcoat.write([BIRDS], "out.doc", "tags"), r"out.doc: No format .* or format\.$"),
        (lambda: skimcoat.write("out.jsonl", [BIRDS], "tags"), r"path is \["),
        (lambda: skimcoat.write([BIRDS, {}], "out.jsonl", "tags"), r"records\[1\]"),
        (lambda: skimcoat.load(__file__), ".*not a Skimcoat model file"),
    ],
)
def test_misuse_is_named_and_nothing_is_written(call, message):
    with pytest.raises(skimcoat.InputError, match=f"^{message}"):
        call()
    assert not list(Path().iterdir())
