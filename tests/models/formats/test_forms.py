"""The forms in which people have their files."""

from dataclasses import replace

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skimcoat.models.structures import Record, Span
from support.reading import conllu_row as row
from support.reading import items, read, write

BIRDS = (("Birds", "sing"), ("NOUN", "VERB"))
TREEBANK = (
    "# newdoc id = d1\n# sent_id = s1\n# text = del New York _\n# a remark\n"
    + row("1-2", "del")
    + row(1, "de", "ADP", "sp")
    + row(2, "el", "DET", "da", "keyless")
    + row("2.1", "gone", "VERB")
    + row(3, "New York", "PROPN")
    + row(4, "_", "SYM", "f")
    + "\n"
    + row(1, "Sí", "INTJ", "i")
    + "\n"
)


@pytest.mark.parametrize(
    "content",
    [
        "Birds   NOUN  \n  sing VERB\n",
        "Birds\t\tNOUN\t\nsing \tVERB\n",
        "1 Birds NOUN\n2 sing VERB\n",
        "Birds bird NOUN\nsing sing VERB\n",
        "Birds NOUN bird\nsing VERB sing\n",
        "Birds NOUN B-NP\nsing VERB B-VP\n",
        "-DOCSTART- -X- O\n\n# checked\n# by two people\n#id=7\nBirds NOUN\nsing VERB\n",
        "Birds NOUN\r\r\nsing VERB\r\r\n",
    ],
)
def test_column_layouts(content):
    assert items(read(content)) == [BIRDS]
    assert items(read(write(read(content), "columns"))) == [BIRDS]


@pytest.mark.parametrize("tags", [("det", "noun", "verb"), ("Td", "Ncns", "Vmp"), ("1", "2", "3")])
def test_tags_need_not_be_capitals(tags):
    content = "".join(f"the {tags[0]}\nw{n % 9} {tags[1]}\nv{n % 7} {tags[2]}\n\n" for n in range(40))
    assert [record.label for record in read(content)] == [tags] * 40


def test_labels_may_come_first_if_the_user_says_so():
    records = read("#\t#\nNOUN\tbirds\n", label_column="1")
    assert items(records) == [(("#", "birds"), ("#", "NOUN"))]
    assert write(records, "columns") == "#\t#\nNOUN\tbirds\n\n"


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_a_hash_and_odd_spaces_are_tokens(separator):
    tokens = [("#", "10\xa0000"), ("#tag", "a\u2028b")]
    content = "\n".join("".join(f"{token}{separator}X\n" for token in sentence) for sentence in tokens)
    assert [record.tokens for record in read(content)] == tokens


@pytest.mark.parametrize(
    "tags", ["B-PER I-PER B-PER O", "I-PER I-PER B-PER O", "B-PER E-PER S-PER O", "B-PER L-PER U-PER O"]
)
def test_adjacent_entities_stay_two_in_every_scheme(tags):
    [record] = read("".join(f"w {tag}\n" for tag in tags.split()), "spans")
    assert record.label == (Span(0, 2, "PER"), Span(2, 3, "PER"))


def test_names_are_taken_before_chunks_and_documents_are_counted():
    content = "-DOCSTART- -X- -X- O\n\nAda NNP B-NP B-PER\nleft VBD B-VP O\n\n" * 2
    records = read(content, "spans")
    assert [(r.label, r.extra["document"]) for r in records] == [((Span(0, 1, "PER"),), n) for n in "12"]
    assert write(records, "columns", "spans") == content.replace(" ", "\t")


def test_a_missing_tag_leaves_the_item_unlabelled_and_the_other_tags_in_the_file():
    content = "Birds\tNOUN\nsing\t_\n\nThey\t_\n\n"
    assert [record.label for record in read(content, labelled=True)] == [None, None]
    assert write(read(content), "columns") == content
    assert items(read("Birds _ B-NP\nsing _ B-VP\n")) == [(BIRDS[0], None)]


def test_a_token_on_each_line_is_a_pool():
    assert items(read("Birds\nsing\n\n#\n1\n")) == [(BIRDS[0], None), (("#", "1"), None)]


def test_only_o_is_gold_when_the_user_says_so():
    assert read("Birds O\nsing O\n", "spans", labelled=True)[0].label == ()


def test_labels_set_aside_are_still_given_but_need_not_be_valid():
    assert items(read("Birds NOUN\nsing VERB\n", labelled=False)) == [BIRDS]
    assert read("a b c d ?\n", "attachment", labelled=False)[0].label is None
    assert read('{"tokens": ["a"], "label": 5}', labelled=False)[0].label is None
    assert read(TREEBANK, "spans", labelled=False)[0].label is None


def test_a_new_kind_of_label_gets_a_new_column():
    [record] = read("Ada PROPN\nleft VERB\n", "spans", labelled=False)
    content = write([replace(record, label=(Span(0, 1, "PER"),))], "columns", "spans")
    assert content == "Ada\tPROPN\tB-PER\nleft\tVERB\tO\n\n"


def test_items_of_different_layouts_are_written_as_two_columns():
    records = read("1 Birds NOUN\n2 sing VERB\n") + read("Birds NOUN B-NP\nsing VERB B-VP\n")
    assert write(records, "columns") == "Birds\tNOUN\nsing\tVERB\n\n" * 2


@pytest.mark.parametrize("column", ["upos", "XPOS", "5"])
def test_conllu_comes_back_whole(column):
    assert write(read(TREEBANK, label_column=column), "conllu") == TREEBANK


def test_conllu_words_ids_and_documents():
    first, second = read(TREEBANK)
    assert items([first]) == [(("de", "el", "New York", "_"), ("ADP", "DET", "PROPN", "SYM"))]
    assert (first.id, first.extra["text"], second.line) == ("s1", "del New York _", 12)
    assert read(write([second], "conllu"))[0].extra["document"] == "d1"
    assert [record.label for record in read(TREEBANK, label_column="xpos")] == [None, ("i",)]


def test_a_dropped_label_is_not_in_what_was_kept():
    assert "PROPN" not in write([replace(read(TREEBANK)[0], label=None)], "jsonl")


def test_conllu_from_other_sources_is_valid():
    extra = {"text": "Birds\r\nsing!", "document": "a\nb"}
    records = [Record(("Birds", "sing", "!"), None, "s 1", extra), Record(*BIRDS, "s 1", {"text": "Other"})]
    first, second = conllu.parse(write(records, "conllu"))
    assert first.metadata == {"newdoc id": "a b", "sent_id": "s_1", "text": "Birds sing!"}
    assert [word["misc"] for word in first] == [None, {"SpaceAfter": "No"}, None]
    assert second.metadata == {"sent_id": "s_1-2", "text": "Birds sing"}
    assert [word["upos"] for word in second] == ["NOUN", "VERB"]


def test_jsonl_keeps_further_keys():
    content = '{"id": 7, "tokens": ["é"], "label": ["X"], "role": "evaluation", "metadata": {"a": [1.5]}}\n'
    assert write(read(content), "jsonl") == content


@pytest.mark.parametrize(
    ("content", "format", "sentences"),
    [
        (
            "It rained. We\r\nleft.\r\n\r\nA title\r\n😀 Cafe\u0301 won!",
            None,
            "It rained .|We left .|A title|😀 Cafe\u0301 won !",
        ),
        (
            "good morning to you\nsee you\nit is late now\n",
            None,
            "good morning to you|see you|it is late now",
        ),
        ("AT&T did n't pay .\nMr. Ode did .\n", None, "AT&T did n't pay .|Mr. Ode did ."),
        ("Hello world.\nGood morning.\n", None, "Hello world .|Good morning ."),
        ("Then I left early.\nSo I went home.\n", None, "Then I left early .|So I went home ."),
        (
            "NO ENTRY AFTER DARK.\nKEEP TO THE MARKED PATH.\n",
            None,
            "NO ENTRY AFTER DARK .|KEEP TO THE MARKED PATH .",
        ),
        ("今天下雨。我们走了。\n", None, "今天 下雨 。|我们 走了 。"),
        ("It isn't 3.50. Go!\n", "lines", "It isn't 3.50 . Go !"),
        ("你好,世界。\n走了,再见。\n", None, "你好 , 世界 。|走了 , 再见 。"),
        ("a-b c.\n", "tokens", "a-b c."),
        ("It rained\nall day.\n", "paragraphs", "It rained all day ."),
    ],
)
def test_raw_text(content, format, sentences):
    records = read(content, name="folder/notes.txt", format=format)
    assert "|".join(" ".join(record.tokens) for record in records) == sentences
    for record in records:
        offset = record.extra["offset"]
        assert content[offset:].startswith(record.extra["text"])
        assert (record.line, record.extra["document"]) == (content.count("\n", 0, offset) + 1, "notes.txt")


def test_a_stray_quotation_mark_does_not_join_a_page():
    content = 'A 5" nail held. ' + "It rained all day. (We left.) " * 30 + 'Then " came.'
    texts = [record.extra["text"] for record in read(content)]
    assert texts[1:-1] == ["It rained all day.", "(We left.)"] * 30


@given(st.lists(st.sampled_from([*"AaÉé1.?!…。\"'(“ \n\xa0\u2009\u3000😀", "Dr", "It rained. " * 30])))
def test_splitting_loses_no_character(parts):
    content = "".join(["We left. ", *parts])
    records = read(content, format="paragraphs")
    assert "".join(token for record in records for token in record.tokens) == "".join(content.split())


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("iob2", "B-X I-X I-X B-X O B-Y"),
        ("iob1", "I-X I-X I-X B-X O I-Y"),
        ("bioes", "B-X I-X E-X S-X O S-Y"),
        ("bilou", "B-X I-X L-X U-X O U-Y"),
        ("bmes", "B-X M-X E-X S-X O S-Y"),
    ],
)
def test_a_scheme_comes_back_or_is_written_on_request(scheme, tags):
    content = "".join(f"w\t{tag}\n" for tag in tags.split()) + "\n"
    assert (
        write(read(write(read(content, "spans"), "jsonl", "spans"), "spans"), "columns", "spans") == content
    )
    record = Record(("w",) * 6, (Span(0, 3, "X"), Span(3, 4, "X"), Span(5, 6, "Y")))
    assert write([record], "columns", "spans", scheme) == content
    assert tags in write([record], "csv", "spans", scheme)
