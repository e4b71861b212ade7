"""Every refusal names its line and its cause."""

import pytest

from skimcoat.models.errors import InputError
from skimcoat.models.structures import Record
from support.reading import conllu_row as row
from support.reading import refusal, write

GOOD = "Birds NOUN\nsing VERB\n\n"
QUAD = "1 ate rice with chopsticks V\n"


@pytest.mark.parametrize(
    ("content", "options", "line", "cause"),
    [
        (GOOD + "They PRON\nfly\n", {}, 5, "1 column where this file has 2: 'fly'"),
        (GOOD * 3000 + "New York PROPN\n", {}, 9001, "Only tabs let a token hold a space"),
        ("a\tDET\nb\tX\nNew York\n", {}, 3, "Tabs separate its columns"),
        (GOOD + "Th\0ey PRON\n", {}, 4, "NUL character"),
        ((GOOD + "Th\0ey PRON\n").replace("\n", "\r"), {}, 4, "NUL character"),
        ("Birds NOUN\n-DOCSTART- O\n", {}, 2, "blank line before -DOCSTART-"),
        ("Birds NOUN\n" * 6000, {}, 1, "blank line after each sentence"),
        (
            "Birds NOUN NNS\nsing VERB VBP\n",
            {},
            1,
            "column 2 ('NOUN') or 3 ('NNS'). Say which with label_column",
        ),
        ("NOUN birds\nVERB sing\n", {"format": "columns"}, 1, "Column 1 looks like tags"),
        (GOOD, {"label_column": "3"}, 1, "columns 1 to 2"),
        ("Birds\nsing\n", {"label_column": "2"}, 1, "only its tokens"),
        ("It is raw text. So is this.", {"label_column": "2"}, 1, "this is raw text"),
        ("good morning\nthank you\n", {}, 1, 'Raw text: give format="text"'),
        ("Ada B-PER\nleft PER\n", {"task": "spans"}, 2, "'PER' is not a span tag"),
        ("Birds O\nsing O\n", {"task": "spans"}, 1, "Every tag is O"),
        ("Ada B-PER B-X\n", {"task": "spans"}, 1, "could be in column"),
        (row(1, "a") + row(2, "b").replace("\t", " "), {"name": "in.conllu"}, 2, "Are the tabs spaces?"),
        ((row(1, "a") + row(2, "b")).replace("\t", " "), {}, 1, "Are the tabs spaces?"),
        (row(1, "a") + row(1, "b"), {}, 2, "'1' where 2 is due"),
        (row(1, "a") + "# text = b\n" + row(1, "b"), {}, 2, "A comment inside a sentence"),
        (row(1, "a") + row(2, ""), {}, 2, "Column 2 is empty"),
        (row(1, "a") + "\n# text = b\n", {}, 3, "cut short"),
        ("# x\n" + row("1-2", "ab") + row(1, "a", "X") + row(2, "b", "X Y"), {}, 4, "holds a space"),
        (row(1, "a"), {"label_column": "7"}, 1, "upos (4) or xpos (5)"),
        (row(1, "a"), {"task": "spans"}, 1, "No word has the key 'NER' in MISC"),
        (
            QUAD * 2 + "2 ate rice with N\n",
            {"task": "attachment"},
            3,
            "5 columns where this file's quads have 6",
        ),
        (QUAD + QUAD.replace("V", "nuon"), {"task": "attachment"}, 2, "The nearest is 'noun'"),
        ("\n2 ate rice with N\n", {"task": "attachment"}, 2, "leave three words"),
        (QUAD, {"task": "attachment", "label_column": "2"}, 1, "follows its four words"),
        (QUAD, {"format": "quads"}, 1, "does not hold the labels"),
        (GOOD, {"format": "conll"}, 1, "The nearest is 'conllu'"),
        (GOOD, {"encoding": "klingon"}, 1, "Unknown encoding 'klingon'"),
        (GOOD, {"encoding": "zip"}, 1, "Unknown encoding 'zip'"),
        (GOOD.encode("utf-16-le"), {}, 1, "UTF-16"),
        ("\nMy corpus\n\n" + GOOD * 5, {}, 2, "a title"),
        (b"PK\x03\x04\xff", {"name": "in.XLSX"}, 1, "no Excel workbook"),
        (b"\xd0\xcf", {"name": "in.xls"}, 1, "a spreadsheet other than .xlsx"),
        (GOOD.encode("utf-16"), {}, 1, 'encoding="utf-16"'),
        ('<?xml version="1.0"?>\n<s>Birds sing.</s>\n', {}, 1, "a formatted document"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file(content, options, line, cause):
    message = refusal(content, **options)
    assert message.startswith(f"{options.get('name', 'in.txt')}, line {line}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"tokens": ["a"],}', "Not valid JSON at character"),
        ('{"a": ' * 5000, "nested too deeply"),
        ("5", "A record is written"),
        ('{"a": ["a"]}', 'no "tokens"'),
        ('{"tokens": "a b"}', "a list of strings"),
        ('{"tokens": [1]}', "a list of strings"),
        ('{"tokens": ["a", ""]}', "Token 2 is empty"),
        ('{"tokens": ["a\\nb"]}', "a line break"),
        ('{"tokens": ["a\\tb"]}', "a tab"),
        ('{"tokens": ["\\u0000"]}', "NUL"),
        ('{"tokens": ["\\ud800"]}', "surrogate"),
        ('{"tokens": ["a"], "note": "\\ud800"}', "surrogate"),
        ('{"tokens": ["a"], "metadata": [NaN]}', "NaN"),
        ('{"tokens": ["a"], "metadata": 1e999}', "infinite"),
        ('{"tokens": ["a"], "id": true}', '"id" must be'),
        ('{"tokens": ["a"], "source_id": []}', '"source_id" must be'),
        ('{"tokens": ["a"], "text": 1}', '"text" must be text'),
        ('{"tokens": ["a"], "project_key": "k", "document": {}}', '"document" must be text'),
        ('{"tokens": ["a"], "project_key": "k", "role": "exam"}', '"role" is'),
        ('{"tokens": ["a"], "tags": ["X", "Y"]}', '"tags" must list'),
        ('{"tokens": ["a"], "label": ["X", "Y"]}', "2 tags for 1 tokens"),
        ('{"tokens": ["a"], "label": ["_"]}', "a missing tag"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_record(record, cause):
    message = refusal('{"tokens": ["a"]}\n\n' + record, name="in.jsonl")
    assert message.startswith("in.jsonl, line 3: ")
    assert cause in message


@pytest.mark.parametrize(
    ("format", "kept"),
    [
        ("conllu", "text"),
        ("conllu", {"column": "lemma", "lines": row(1, "a")}),
        ("conllu", {"column": "upos", "lines": row(1, "a") + "\n" + row(1, "b")}),
        ("conllu", {"column": "upos", "lines": "# only a comment\n"}),
        ("columns", []),
        ("columns", {"token": 0, "label": 0, "cells": ["", ""]}),
        ("columns", {"token": 0, "label": 5, "cells": ["", ""]}),
        ("columns", {"token": 0, "label": 1, "cells": ["", "", "x\ty"]}),
        ("columns", {"token": 0, "label": 1, "cells": ["", "", "x\nb"]}),
        ("columns", {"token": 0, "label": 1, "cells": ["", ""], "comments": ["# x\nb\tX"]}),
    ],
)
def test_kept_data_that_does_not_fit_is_not_written(format, kept):
    with pytest.raises(InputError, match=f'Item 1 .* its "{format}" key'):
        write([Record(("a",), ("X",), extra={format: kept})], format)


def test_quads_cannot_hold_a_space():
    with pytest.raises(InputError, match="the space in 'New York'"):
        write([Record(("saw", "it", "in", "New York"))], "quads", "attachment")
