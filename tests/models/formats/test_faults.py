"""Faults in reading and writing files that users of other annotation tools report."""

import csv
import json
from io import StringIO

import conllu
import pytest

from skimcoat.models import trees
from skimcoat.models.structures import Record, Span, Tree
from skimcoat.models.tasks import TASKS
from support.reading import conllu_row as row
from support.reading import covered, items, json_lines, question, read, write


@pytest.mark.parametrize("before", ["Cafe\u0301 ", "👩‍💻 ", "Hi\r\n"])
def test_combining_accents_emoji_or_crlf_before_a_span(before):
    text, start = f"{before}Ada left", len(before)
    records = read(json_lines({"text": text, "label": [[start, start + 3, "PER"]]}), "spans")
    exported = json.loads(write(records, "jsonl", "spans"))
    assert exported["text"] == text
    assert exported["character_spans"] == [{"start": start, "end": start + 3, "type": "PER", "text": "Ada"}]
    assert [text[first:last] for first, last in exported["token_offsets"]] == exported["tokens"]


@pytest.mark.parametrize("format", TASKS["tags"].formats)
def test_export_gives_the_tokens_that_the_annotator_saw(format):
    records = read("AT&T rose 1\\/2 .\n", format="tokens") + read("今天下雨。\n", format="lines")
    back = read(write(records, format), format=format)
    assert [record.tokens for record in back] == [("AT&T", "rose", "1\\/2", "."), ("今天", "下雨", "。")]


def test_a_character_span_that_ends_inside_a_token_or_on_a_space():
    [record] = read(
        json_lines({"text": "Adas old Oslo flat", "label": [[0, 3, "PER"], [8, 14, "LOC"]]}), "spans"
    )
    assert record.tokens == ("Ada", "s", "old", "Oslo", "flat")
    assert covered(record) == [("Ada", "PER"), ("Oslo", "LOC")]


@pytest.mark.parametrize("format", TASKS["spans"].formats)
@pytest.mark.parametrize("tags", ["I-PER I-PER B-PER", "B-PER I-PER B-PER"])
def test_two_adjacent_entities_of_one_type_stay_two(format, tags):
    records = read("".join(f"w {tag}\n" for tag in tags.split()), "spans")
    [back] = read(write(records, format, "spans"), "spans", format=format)
    assert back.label == (Span(0, 2, "PER"), Span(2, 3, "PER"))


def test_conllu_ids_comments_keyless_misc_and_the_other_tag_column_come_back():
    content = "# sent_id = a 1\n#a remark\n" + row(1, "Go", "VERB", "VB", "keyless|A=b") + "\n"
    assert write(read(write(read(content), "jsonl")), "conllu") == content


def test_a_line_break_in_a_sentences_text():
    [sentence] = conllu.parse(write(read("It rained\r\nall day.", format="paragraphs"), "conllu"))
    assert (sentence.metadata["text"], len(sentence)) == ("It rained all day.", 5)


@pytest.mark.parametrize("format", TASKS["brackets"].formats)
def test_a_bracket_as_a_token_in_a_tree(format):
    tokens = ("(", "f(x)", "-LRB-")
    record = Record(tokens, Tree("S", tuple(Tree("X", word=token) for token in tokens)))
    [back] = read(write([record], format, "brackets"), "brackets", format=format)
    assert trees.words(back.label) == back.tokens == tokens


def test_an_unlabelled_outer_bracket_with_several_children():
    content = "( (NP (NNS Birds)) (VP (VBP sing)))\n"
    [record] = read(content, "brackets")
    assert [child.label for child in record.label.children] == ["NP", "VP"]
    assert write([record], "penn", "brackets") == content


def test_commas_quotes_and_a_leading_equals_sign_in_csv():
    records = [
        Record(("=1+1", "a,b", '"so"', "@x"), "noun", "-1"),
        Record(("+", "-", "'=", "'s"), "verb", "b"),
    ]
    content = write(records, "csv", "attachment")
    _, first, second = csv.reader(StringIO(content))
    assert first[:5] == ["'-1", "'=1+1", "a,b", '"so"', "'@x"]
    assert not any(cell.startswith(tuple("=+-@")) for cell in second)
    assert read(content, "attachment", "in.csv") == records


@pytest.mark.parametrize("format", ["jsonl", "csv", "tsv"])
def test_our_own_export_imported_again(format):
    records = [Record(("Go",), ("VERB",), role, {"role": role}) for role in ("training", "evaluation")]
    assert read(write(records, format), name=f"in.{format}") == records


def test_a_sentence_that_is_repeated_is_kept():
    assert items(read("Go VERB\n\n" * 2)) == [(("Go",), ("VERB",))] * 2


def test_doccanos_empty_label_is_asked_about():
    content = json_lines({"text": "Ada", "label": [[0, 3, "PER"]]}, {"text": "Go", "label": []})
    assert question(content, "spans") == [
        ("labelled", True),
        ("format", "jsonl-partial"),
        ("labelled", False),
    ]
    assert read(content, "spans", labelled=True)[1].label == ()
    for labelled in (None, True):
        first, second = read(content, "spans", format="jsonl-partial", labelled=labelled)
        assert (covered(first), second.label) == ([("Ada", "PER")], None)


@pytest.mark.parametrize(
    "marks",
    [{"answer": "reject"}, {"answer": "ignore"}, {"answer": "accept", "_view_id": "ner"}, {"_task_hash": 1}],
)
def test_prodigys_reject_or_ignore_is_never_gold(marks):
    value = {"text": "Ada", "spans": [{"start": 0, "end": 3, "label": "PER"}], **marks}
    assert read(json_lines(value), "spans", labelled=True)[0].label is None


@pytest.mark.parametrize("key", ["annotations", "predictions", "drafts"])
def test_label_studios_cancelled_annotation_is_never_gold(key):
    result = [{"value": {"start": 0, "end": 3, "labels": ["PER"]}}]
    value = {"data": {"text": "Ada"}, key: [{"result": result, "was_cancelled": key == "annotations"}]}
    assert read(json.dumps([value]), "spans", labelled=True)[0].label is None


@pytest.mark.parametrize(
    "content", [row(1, "Go"), "Go\t_\n", "token,tag\nGo,_\n", "tokens,tags\nGo on,VERB _\n"]
)
def test_an_underscore_in_the_tag_column_is_never_gold(content):
    assert read(content, labelled=True)[0].label is None
