"""Real corpora, read with no options, against their published sizes and other people's readers."""

from dataclasses import replace

import conllu
import pytest
from seqeval.metrics.sequence_labeling import get_entities

from skimcoat.models.formats import read_file
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import TASKS
from support.reading import items, read, write


@pytest.mark.parametrize(
    ("folder", "task", "sizes"),
    [
        ("ppattach", "attachment", {"train.txt": 20801, "dev.txt": 4039, "test.txt": 3097}),
        ("ewt", "tags", {"train.conllu": 12544, "dev.conllu": 2001, "test.conllu": 2077}),
        ("hebrew", "tags", {"dev.conllu": 348}),
        ("wsj-pos", "tags", {"train.txt": 8936, "test.txt": 2012}),
        ("swahili-ner", "spans", {"train.txt": 6593, "dev.txt": 942, "test.txt": 1883}),
        ("uner-ewt", "spans", {"dev.iob2": 2001, "test.iob2": 2077}),
    ],
)
def test_every_item_is_read_with_a_label(corpora, folder, task, sizes):
    for name, size in sizes.items():
        records = read_file(corpora / folder / name, TASKS[task])
        assert len(records) == sum(record.label is not None for record in records) == size


@pytest.mark.parametrize(
    ("name", "task", "format"),
    [
        ("ewt/test.conllu", "tags", "conllu"),
        ("hebrew/dev.conllu", "tags", "conllu"),
        ("ppattach/test.txt", "attachment", "quads"),
        ("uner-ewt/dev.iob2", "spans", "columns"),
    ],
)
def test_a_file_comes_back_byte_for_byte_through_jsonl(corpora, name, task, format):
    records = read(write(read_file(corpora / name, TASKS[task]), "jsonl", task), task)
    assert write(records, format, task).encode() == (corpora / name).read_bytes()


@pytest.mark.parametrize("column", ["upos", "xpos"])
def test_conllu_agrees_with_the_conllu_package(corpora, column):
    path = corpora / "hebrew/dev.conllu"
    records = read_file(path, TASKS["tags"], ReadOptions(label_column=column))
    for record, sentence in zip(records, conllu.parse(path.read_text("utf-8")), strict=True):
        words = [word for word in sentence if isinstance(word["id"], int)]
        assert list(zip(record.tokens, record.label, strict=True)) == [(w["form"], w[column]) for w in words]
        assert (record.id, record.extra["text"]) == (sentence.metadata["sent_id"], sentence.metadata["text"])


def test_edited_tags_change_only_their_column(corpora):
    path = corpora / "ewt/dev.conllu"
    records = read_file(path, TASKS["tags"], ReadOptions(label_column="xpos"))
    edited = write([replace(record, label=("NEW",) * len(record.tokens)) for record in records], "conllu")
    for before, after in zip(path.read_text("utf-8").split("\n"), edited.split("\n"), strict=True):
        cells = before.split("\t")
        if cells[0].isdigit():
            cells[4] = "NEW"
        assert after.split("\t") == cells


@pytest.mark.parametrize(
    ("name", "token", "label"),
    [("swahili-ner/test.txt", 0, 1), ("wsj-pos/test.txt", 0, 2), ("uner-ewt/test.iob2", 1, 2)],
)
def test_spans_agree_with_seqeval(corpora, name, token, label):
    blocks = (corpora / name).read_text("utf-8").strip().split("\n\n")
    for record, block in zip(read_file(corpora / name, TASKS["spans"]), blocks, strict=True):
        rows = [line.split() for line in block.split("\n") if not (token and line[0] == "#")]
        assert list(record.tokens) == [row[token] for row in rows]
        found = [(kind, start, end - 1) for start, end, kind in record.label]
        assert found == get_entities([row[label] for row in rows])


def test_tags_come_from_the_second_column_and_the_third_comes_back(corpora):
    path = corpora / "wsj-pos/test.txt"
    text, records = path.read_text("utf-8"), read_file(path, TASKS["tags"])
    assert [tag for record in records for tag in record.label] == text.split()[1::3]
    assert write(records, "columns") == text.replace(" ", "\t")
    assert items(read(write(records, "conllu"))) == items(records)


@pytest.mark.parametrize("columns", [slice(0, 5), slice(1, 5), slice(1, 6)])
def test_quads_without_ids_or_labels(corpora, columns):
    rows = [line.split() for line in (corpora / "ppattach/dev.txt").read_text("utf-8").splitlines()]
    content = "".join(" ".join(row[columns]) + "\n" for row in rows)
    records = read(content, "attachment")
    assert [list(record.tokens) for record in records] == [row[1:5] for row in rows]
    assert write(records, "quads", "attachment") == content


@pytest.mark.parametrize("name", ["ewt/dev.conllu", "hebrew/dev.conllu"])
def test_a_corpus_as_lines_of_raw_text_is_no_column_file(corpora, name):
    texts = [record.extra["text"] for record in read_file(corpora / name, TASKS["tags"])]
    assert [record.extra["text"] for record in read("\n".join(texts))] == texts
