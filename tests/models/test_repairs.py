"""Labels and kept file data over repaired tokens."""

import random

import pytest

from skimcoat.models import trees
from skimcoat.models.formats import FORMATS
from skimcoat.models.formats.kept import cut_extra, joined_extra
from skimcoat.models.repairs import Recut
from skimcoat.models.structures import Record, Span
from skimcoat.models.tasks import get_task
from skimcoat.models.tasks.transfer import NotRepairableError
from support.reading import read
from support.samples import sample

TREE = (
    "( (S (NP-SBJ (-NONE- *)) (VP (VB Go) (PP (IN to) (NP (NNP New) (-NONE- *T*))) (NP (NNP York))) (. !))"
    " (ID x,1))"
)
WORDS = ("Go", "to", "New", "York", "!")


def stored(task, label, tokens):
    return task.codec.read(task.codec.write(label), tokens)


def test_only_sentences_are_repaired():
    for name in ("tags", "spans", "brackets"):
        get_task(name).transfer.check()
    with pytest.raises(NotRepairableError, match="attachment are not sentences"):
        get_task("attachment").transfer.check()


@pytest.mark.parametrize("name", ["tags", "spans", "brackets"])
def test_units_that_a_repair_does_not_touch_survive(name):
    task, rng = get_task(name), random.Random(0)
    records = [record for record in sample(name) if len(record["tokens"]) > 2][:150]
    assert records
    for record in records:
        tokens = record["tokens"]
        label, place = task.codec.read(record["label"], tokens), rng.randrange(1, len(tokens))
        units = task.codec.exact_units(label)
        for recut in (Recut(place, place + 1, ("x", "y")), Recut(place - 1, place + 1, ("x",))):
            found = task.codec.exact_units(
                stored(task, task.transfer.recut(label, recut).label, recut.applied(tokens))
            )
            for start, end, kind in units:
                if end <= recut.start:
                    assert (start, end, kind) in found
                elif start >= recut.end:
                    assert (start + recut.growth, end + recut.growth, kind) in found
                elif start < recut.start and recut.end < end:
                    assert (start, end + recut.growth, kind) in found
        halves = [task.transfer.part(label, 0, place), task.transfer.part(label, place, len(tokens))]
        first, second = (
            stored(task, halves[0].label, tokens[:place]),
            stored(task, halves[1].label, tokens[place:]),
        )
        again = task.codec.exact_units(stored(task, task.transfer.joined(first, second, place).label, tokens))
        cut = [unit for unit in units if unit.start < place < unit.end]
        assert set(units) - set(cut) <= set(again)
        assert halves[0].guessed == halves[1].guessed == bool(cut)


@pytest.mark.parametrize(
    ("recut", "spans", "guessed"),
    [
        (Recut(0, 1, ("a", "b")), [(2, 5), (5, 6)], False),
        (Recut(2, 3, ("a", "b")), [(1, 5), (5, 6)], False),
        (Recut(3, 4, ("a", "b")), [(1, 5), (5, 6)], True),
        (Recut(1, 3, ("a",)), [(1, 3), (3, 4)], False),
        (Recut(0, 2, ("a",)), [(0, 3), (3, 4)], True),
        (Recut(3, 5, ("a",)), [(1, 4)], True),
    ],
)
def test_a_span_is_a_guess_only_where_its_edge_was_touched(recut, spans, guessed):
    carried = get_task("spans").transfer.recut((Span(1, 4, "X"), Span(4, 5, "X")), recut)
    assert carried == (tuple(Span(*span, "X") for span in spans), guessed)


def test_silent_leaves_are_neither_lost_nor_doubled():
    task = get_task("brackets")
    tree = task.codec.read(TREE, WORDS)

    def silent(*labels):
        return [node.word for label in labels for node in trees.nodes(label) if node.silent]

    for place in range(1, len(WORDS)):
        recut = Recut(place - 1, place + 1, ("x",))
        assert silent(stored(task, task.transfer.recut(tree, recut).label, recut.applied(WORDS))) == silent(
            tree
        )
        first = stored(task, task.transfer.part(tree, 0, place).label, WORDS[:place])
        second = stored(task, task.transfer.part(tree, place, len(WORDS)).label, WORDS[place:])
        assert (
            silent(first, second)
            == silent(stored(task, task.transfer.joined(first, second, place).label, WORDS))
            == silent(tree)
        )


def test_a_text_is_cut_even_where_one_half_is_spelt_otherwise():
    record = Record(("Ja", ".", "In", "dem", "Haus"), extra={"text": "Ja.  Im Haus", "offset": 10})
    assert cut_extra(record, 2) == ({"text": "Ja.", "offset": 10}, {"text": "Im Haus", "offset": 15})
    assert cut_extra(record, 3) == ({}, {})


def test_merged_sentences_keep_both_their_conllu_lines():
    def lines(*rows):
        return {
            "column": "upos",
            "lines": "".join("\t".join([*row.split(), *"_" * 7]) + "\n" for row in rows),
        }

    first = Record(("Ja",), id="a", extra={"text": "Ja", "conllu": lines("1 Ja ja")})
    second = Record(
        ("zu", "dem"), extra={"text": "zum", "conllu": lines("1-2 zum _", "1 zu zu", "2 dem der")}
    )
    both = Record(("Ja", "zu", "dem"), ("X", "Y", "Z"), "a", joined_extra(first, second))
    written = "".join(FORMATS["conllu"].write([both], get_task("tags"))).splitlines()
    assert "# text = Ja zum" in written
    assert [line.split("\t")[:4] for line in written if "\t" in line] == [
        ["1", "Ja", "ja", "X"],
        ["2-3", "zum", "_", "_"],
        ["2", "zu", "zu", "Y"],
        ["3", "dem", "der", "Z"],
    ]


def test_merged_sentences_keep_both_their_further_columns():
    first, second = (
        Record((token,), extra={"columns": {"token": 0, "label": 2, "cells": [token, further, ""]}})
        for token, further in (("Ja", "p"), ("gut", "q"))
    )
    both = Record(("Ja", "gut"), ("X", "Y"), extra=joined_extra(first, second))
    assert "".join(FORMATS["columns"].write([both], get_task("tags"))) == "Ja\tp\tX\ngut\tq\tY\n\n"


NUMBERED = (
    "1 We PRON 2 2:nsubj 3\n2 left VERB 0 0:root 0\n3 NewYork PROPN 2 2:obj 0\n4 . PUNCT 2 2:punct 0\n\n"
    "1 It PRON 2 2:nsubj|3:nsubj 2\n2 was AUX 0 0:root 0\n3 late ADJ 2 2:xcomp 0\n\n"
)
"""The last column has numbered classes, which refer to no word."""


def numbered_rows(tokens, extra):
    written = "".join(
        FORMATS["columns"].write([Record(tokens, ("X",) * len(tokens), extra=extra)], get_task("tags"))
    )
    return [" ".join(row[:2] + row[3:]) for row in map(str.split, written.strip().splitlines())]


def test_heads_in_a_column_file_follow_their_words():
    first, second = read(NUMBERED, name="in.conll", label_column="3")
    assert numbered_rows(("W", "e", *first.tokens[1:]), first.extra) == [
        "1 W _ _ _",
        "2 e _ _ _",
        "3 left 0 0:root 0",
        "4 NewYork 3 3:obj 0",
        "5 . 3 3:punct 0",
    ]
    assert numbered_rows(("It", "was", "la", "te"), second.extra)[0] == "1 It 2 2:nsubj 2"
    assert numbered_rows(first.tokens[2:], cut_extra(first, 2)[1]) == ["1 NewYork _ _ 0", "2 . _ _ 0"]
    assert numbered_rows(first.tokens + second.tokens, joined_extra(first, second))[3:] == [
        "4 . 2 2:punct 0",
        "5 It 6 6:nsubj|7:nsubj 2",
        "6 was 0 0:root 0",
        "7 late 6 6:xcomp 0",
    ]
