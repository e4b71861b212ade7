"""The exports of doccano, Prodigy and Label Studio."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import covered, json_lines, question, read, refusal, write

TEXT = "Ada left Oslo."
ADA = {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}
OSLO = {"start": 9, "end": 13, "text": "Oslo", "labels": ["LOC"]}


def annotation(*values, **marks):
    return {"result": [{"type": "labels", "value": value} for value in values], **marks}


def task(*annotations, text=TEXT):
    return {"id": 4, "data": {"text": text}, "annotations": annotations}


def prodigy(*spans, answer="accept", text=TEXT, **further):
    spans = [{"start": start, "end": end, "label": name} for start, end, name in spans]
    return {"text": text, "_input_hash": 1, "spans": spans, "answer": answer, **further}


@pytest.mark.parametrize(
    "value",
    [
        {"id": 4, "text": TEXT, "label": [[9, 13, "LOC"], [0, 3, "PER"]], "Comments": []},
        {"id": 4, "data": TEXT, "label": [[0, 3, "PER"], [9, 13, "LOC"]]},
        {
            "text": TEXT,
            "entities": [
                {"id": 1, "label": "PER", "start_offset": 0, "end_offset": 3},
                {"id": 2, "label": "LOC", "start_offset": 9, "end_offset": 13},
            ],
            "relations": [],
        },
        prodigy((0, 3, "PER"), (9, 13, "LOC"), _view_id="ner_manual"),
        task(annotation(ADA, OSLO), annotation(OSLO, ADA)),
        task(annotation(ADA), annotation(ADA, OSLO, ground_truth=True)),
        {"id": 4, "text": TEXT, "ner": [ADA, OSLO], "annotator": 1, "annotation_id": 9},
    ],
)
@pytest.mark.parametrize(
    "saved",
    [json_lines, lambda value: json.dumps([value]), lambda value: json.dumps(value, indent=2)],
    ids=["lines", "list", "spread out"],
)
def test_each_tools_spans(value, saved):
    [record] = read(saved(value), "spans", "upload")
    assert (record.tokens, record.extra["text"]) == (("Ada", "left", "Oslo", "."), TEXT)
    assert covered(record) == [("Ada", "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize("shift", [0, 2], ids=["code points", "utf-16"])
def test_offsets_after_emoji_in_either_count(shift):
    text = "😀😀 Ada left"
    span = ADA | {"start": 3 + shift, "end": 6 + shift}
    for value in (
        {"text": text, "label": [[3 + shift, 6 + shift, "PER"]]},
        task(annotation(span), text=text),
    ):
        assert covered(read(json_lines(value), "spans")[0]) == [("Ada", "PER")]


def test_annotators_who_disagree_leave_the_item_unlabelled():
    for values in ([task(annotation(ADA), annotation(OSLO))], [prodigy((0, 3, "PER")), prodigy()]):
        [record] = read(json_lines(*values), "spans")
        assert record.label is None
        assert "disagreed" in record.extra["note"]
    values = prodigy(answer="ignore"), prodigy((0, 3, "PER")), prodigy((0, 3, "PER"))
    assert list(map(covered, read(json_lines(*values), "spans"))) == [[("Ada", "PER")]]


def test_prodigys_tokens_are_kept():
    tokens = [{"text": text} for text in ("do", "n't", "\n", "go")]
    value = prodigy((0, 2, "AUX"), (2, 5, "PART"), (6, 8, "VERB"), text="don't\ngo", tokens=tokens)
    [record] = read(json_lines(value), "tags")
    assert (record.tokens, record.label) == (("do", "n't", "go"), ("AUX", "PART", "VERB"))
    assert read(json_lines(value | {"spans": value["spans"][:2]}), "tags")[0].label is None


def test_classes_are_attachment_labels():
    text = "ate rice with beans"
    values = {"text": text, "label": ["N"]}, task(annotation({"choices": ["noun"]}), text=text)
    assert [record.label for record in read(json_lines(*values), "attachment")] == ["noun", "noun"]


def test_a_text_beyond_the_limit_becomes_its_sentences():
    value = {
        "id": 3,
        "text": "We saw Yahoo! Japan. Ada left.",
        "label": [[7, 19, "ORG"], [21, 24, "Given name"]],
    }
    first, second = read(json_lines(value), "spans", max_tokens=6)
    assert (covered(first), covered(second)) == ([("Yahoo ! Japan", "ORG")], [("Ada", "Given_name")])
    assert (second.id, second.extra) == ("3-2", {"document": "3", "text": "Ada left.", "offset": 21})


def test_one_of_several_texts_is_asked_for():
    content = json_lines(task(annotation(ADA)) | {"data": {"title": "News", "body": TEXT}})
    assert question(content, "spans") == [("text_column", "title"), ("text_column", "body")]
    assert covered(read(content, "spans", text_column="body")[0]) == [("Ada", "PER")]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"text": TEXT, "label": [[0, 8, "X"], [4, 13, "Y"]]}, "'Ada left' (X) and 'left Oslo' (Y) overlap"),
        ({"text": TEXT, "label": [[9, 30, "X"]]}, "from 9 to 30"),
        ({"text": TEXT, "label": [[3, 4, "X"]]}, "covers ' '"),
        ({"text": TEXT, "label": ["positive"]}, "needs a start, an end and a type"),
        (task(annotation(ADA | {"start": 1, "end": 5})), "but the file says 'Ada'"),
        (task(annotation(ADA | {"labels": ["PER", "ORG"]})), "only one"),
        (task(annotation({"choices": ["positive"]})), "none has a span"),
    ],
)
def test_spans_that_cannot_be_taken_stop_all_but_a_pool(value, cause):
    assert cause in refusal(json_lines(value), "spans")
    assert read(json_lines(value), "spans", labelled=False)[0].label is None


def test_a_long_list_is_read_in_pieces_and_its_faults_have_lines():
    content = json.dumps([task(annotation(ADA))] * 400, indent=1)
    assert len(read(content, "spans")) == 400
    cut = content[:-10]
    assert refusal(cut, "spans").startswith(f"in.txt, line {cut.count(chr(10)) + 1}: Not valid JSON")


@given(text=st.text("ab.-\u0301 \r\n中", min_size=1), data=st.data())
def test_any_character_span_comes_back_through_our_export(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    content = json_lines({"text": text, "label": [[start, end, "X"]]})
    if text[start:end].isspace():
        assert "Correct or remove it" in refusal(content, "spans")
        return
    [span] = json.loads(write(read(content, "spans"), "jsonl", "spans"))["character_spans"]
    assert text[span["start"] : span["end"]] == span["text"] == text[start:end].strip()
