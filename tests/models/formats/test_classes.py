"""Whole texts with their classes, in tables, JSON and plain lines."""

import json
from io import BytesIO

import pytest
from openpyxl import Workbook

from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_stream, writer_for
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import get_task
from support.reading import json_lines

ONE, SEVERAL = get_task("classes"), get_task("classes", multiple=True)
TEXTS = ("Where is my card? It has not come.", "I want my money back, please.", "Is the card on its way?")
ROWS = list(zip(TEXTS, ("card arrival", "refund", "card arrival"), strict=True))
QUOTED = [(f'"{text}"', name) for text, name in ROWS]


def records(content, task=ONE, name="in.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_stream(BytesIO(data), name, task, ReadOptions(**options)))


def read(content, task=ONE, name="in.csv", **options):
    found = records(content, task, name, **options)
    return [(each.extra["text"], each.label and task.codec.write(each.label)) for each in found]


def labels(*arguments, **options):
    return [label for _, label in read(*arguments, **options)]


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    return caught.value


def table(header, rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in [*([header] if header else []), *rows])


def with_cells(*cells):
    return table(("text", "labels"), [(f"Text number {n}.", f'"{cell}"') for n, cell in enumerate(cells)])


@pytest.mark.parametrize("header", [("text", "category"), ("Review", "Sentiment"), ("Frage", "Thema"), ()])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("separator", "name"), [(",", "in.csv"), (";", "in.csv"), ("\t", "in.txt")])
def test_two_columns_in_either_order_with_any_header_or_none(header, order, separator, name):
    rows = [row[::order] for row in (ROWS if separator == "\t" else QUOTED)]
    assert read(table(header[::order], rows, separator), name=name) == ROWS


def test_a_workbook_with_a_title_and_numbers():
    book = Workbook()
    for row in (["Reviews of May"], [], ["Text", "Label"], ["Good.\nVery good.", 1], ["Bad.", 0], ["New."]):
        book.active.append(row)
    book.save(saved := BytesIO())
    found = read(saved.getvalue(), name="in.xlsx", label_names="bad,good")
    assert found == [("Good.\nVery good.", "good"), ("Bad.", "bad"), ("New.", None)]


def test_numbers_are_names_unless_they_are_given_some():
    content = with_cells("-1", "1.0", "0")
    assert labels(content) == ["-1", "1", "0"]
    assert labels(content, label_names="no,yes") == [None, "yes", "no"]
    assert labels(content, label_names="-1=bad,0=fair,1=good") == ["bad", "good", "fair"]
    both = json_lines({"text": "a", "label": 3, "label_text": "sport"}, {"text": "b", "label": True})
    assert labels(both, name="in.jsonl") == ["sport", "true"]


def test_a_class_that_is_called_like_a_column_makes_no_header():
    rows = [("what time", "question"), ("thank you", "comment"), ("how much", "question")]
    assert read(table((), rows)) == rows


def test_ids_and_further_columns_are_kept_apart_from_the_classes():
    content = table(("id", "title", "body", "topic", "author"), [("7", "Hi", "Where is it?", "card", "Ada")])
    [record] = records(content)
    assert (record.id, record.label.names) == ("7", ("card",))
    assert record.extra == {"text": "Where is it?", "title": "Hi", "author": "Ada"}
    assert records(content, labelled=False)[0].extra["topic"] == "card"
    numbered = table((), [(str(number), *row) for number, row in enumerate(QUOTED)])
    assert [each.id for each in records(numbered)] == ["0", "1", "2"] and read(numbered) == ROWS


def test_a_column_that_may_be_anything_is_a_question():
    content = table(("text", "source"), QUOTED)
    assert [choice[:2] for choice in refusal(content).choices] == [("label_column", "2"), ("labelled", False)]
    assert read(content, label_column="source") == read(content, labelled=True) == ROWS
    assert "column 2" in str(refusal(table(("text", "topic", "intent"), [("Hi there", "a", "b")])))


def test_commas_in_a_list_of_bare_texts_make_no_classes():
    content = "Where is it?\nWell, I want it back.\nThanks a lot.\n"
    assert [choice[:2] for choice in refusal(content).choices] == [("format", "lines")]
    assert labels(content, format="lines") == labels(content, name="in.txt") == [None] * 3


@pytest.mark.parametrize(
    "cell",
    ["a b|c", "c; a b", "a b,c", "a b#c", "['a b', 'c']", '[""c"",""a b""]', '{""choices"":[""a b"",""c""]}'],
)
def test_several_classes_in_a_cell(cell):
    assert labels(with_cells(cell, "a b", "c"), SEVERAL) == [["a b", "c"], ["a b"], ["c"]]
    assert "turn on multiple" in str(refusal(with_cells(cell, "a b", "c")))


def test_a_name_may_hold_a_separator():
    assert labels(with_cells("Arts, Crafts", "C#")) == ["Arts, Crafts", "C#"]
    assert labels(with_cells("Arts, Crafts|Sport", "Sport"), SEVERAL) == [
        ["Arts, Crafts", "Sport"],
        ["Sport"],
    ]
    assert labels(with_cells("C#,Java", "C#", "Java"), SEVERAL)[0] == ["C#", "Java"]


def test_an_empty_cell_is_no_class_only_in_a_file_that_is_said_to_be_labelled():
    assert labels(with_cells("a", "", "[]"), SEVERAL) == [["a"], None, []]
    assert labels(with_cells("a", ""), SEVERAL, labelled=True) == [["a"], []]


def test_a_column_of_flags_for_each_class():
    content = "id,comment_text,rude,spam\n1,Buy now you fool,1,1\n2,Hello there,0,0\n3,New text,,\n"
    assert labels(content, SEVERAL) == [["rude", "spam"], [], None]
    assert labels(content) == [None] * 3


@pytest.mark.parametrize("format", ONE.formats)
@pytest.mark.parametrize(
    ("task", "given"),
    [(ONE, ["a|b", "1.0", "[x]", None]), (SEVERAL, [["a|b", "c"], ["a, b", "c"], [], None])],
)
def test_our_own_files_give_back_texts_and_labels(format, task, given):
    texts = ['=Two lines,\r\n  and "quotes"\t ', "今天天气很好。", "שלום", "text"]
    values = [{"text": text, "label": label, "topic": "x"} for text, label in zip(texts, given, strict=True)]
    first = records(json_lines(*values), task, "in.jsonl")
    content = "".join(writer_for(format, task).write(first, task))
    assert records(content, task, f"out.{format}", labelled=True) == first
    assert [each.extra["text"] for each in first] == texts
    assert ("tokens" in content) == (format == "jsonl")


def test_a_long_text_stays_one_item_up_to_the_limit():
    text = "One more sentence. " * 5000
    [record] = records(json_lines({"text": text, "label": "a"}), name="in.jsonl")
    assert len(record.tokens) == 20_000
    assert "20004 tokens where the limit is 20000" in str(refusal(text + "One more sentence.", name="in.txt"))


def test_lines_paragraphs_and_fasttext():
    content = "One. Two.\nThree.\n\nFour.\n"
    assert [text for text, _ in read(content, name="in.txt")] == ["One. Two.", "Three.", "Four."]
    assert [text for text, _ in read(content, format="paragraphs")] == ["One. Two.\nThree.", "Four."]
    assert read("__label__b __label__a Fine\nNew\n", SEVERAL, "in.txt") == [
        ("Fine", ["a", "b"]),
        ("New", None),
    ]


def test_another_key_holds_the_classes_only_if_the_user_says_so():
    content = json_lines({"sentence": "Hi there", "category": "hello", "tags": 3})
    [record] = records(content, name="in.jsonl")
    assert (record.label, record.extra) == (None, {"text": "Hi there", "category": "hello", "own_tags": 3})
    assert labels(content, name="in.jsonl", label_column="category") == ["hello"]


def test_doccanos_empty_label_is_never_gold_unasked():
    given = (["a"], [])
    content = json_lines(
        *({"id": n, "text": "Hi", "label": each, "Comments": []} for n, each in enumerate(given))
    )
    assert labels(content, name="all.jsonl") == ["a", None]
    assert "nobody has looked" in str(refusal(content, SEVERAL, "all.jsonl"))
    assert labels(content, SEVERAL, "all.jsonl", labelled=True) == [["a"], []]
    assert labels(content, SEVERAL, format="jsonl-partial") == [["a"], None]


def test_an_early_doccanos_annotations_are_labels_where_people_agree():
    given = ([("a", 1), ("a", 2)], [(7, 1)], [("a", 1), ("b", 2)], [])
    listed = ([{"label": label, "user": user} for label, user in each] for each in given)
    content = json_lines(
        *({"id": n, "text": "Hi", "annotations": each, "meta": {}} for n, each in enumerate(listed))
    )
    assert labels(content, name="file.json1") == ["a", "7", None, None]
    assert "nobody has looked" in str(refusal(content, SEVERAL, "file.json1"))


def test_spacys_categories_are_gold_only_as_ones_and_zeros():
    content = json_lines(["Hi", {"cats": {"a": 1.0, "b": 0.0}}], {"text": "Ho", "cats": {"a": 0.2, "b": 0.8}})
    gold, guessed = records(content, name="in.jsonl")
    assert (gold.label.names, guessed.label, guessed.extra["suggestion"]) == (("a",), None, ["b"])


def prodigy(text, answer, view, **more):
    return {
        "text": text,
        "_input_hash": len(text),
        "_task_hash": 1,
        "_view_id": view,
        "answer": answer,
        **more,
    }


def test_prodigys_choices_and_binary_answers():
    options = [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]
    content = json_lines(
        prodigy("A", "accept", "choice", accept=[2], options=options),
        prodigy("Bb", "ignore", "choice", accept=["a"]),
        prodigy("Ccc", "accept", "choice", accept=[]),
        prodigy("Dddd", "reject", "classification", label="a"),
        prodigy("Dddd", "accept", "classification", label="b"),
        prodigy("Eeeee", "accept", "choice", accept=["a"]),
        prodigy("Eeeee", "accept", "choice", accept=["b"]),
    )
    assert labels(content, name="in.jsonl") == ["b", None, None, "b", None]
    assert labels(content, SEVERAL, "in.jsonl")[:3] == [["b"], None, []]
    assert [label for text, label in read(content, SEVERAL, "in.jsonl") if text == "Dddd"] == [None]


def choices(*names, question="topic", **more):
    return {"result": [{"from_name": question, "type": "choices", "value": {"choices": names}}], **more}


def test_label_studios_annotations_are_labels_and_its_predictions_suggestions():
    taxonomy = {"result": [{"from_name": "topic", "value": {"taxonomy": [["x", "c"]]}}]}
    tasks = [
        {"id": 1, "data": {"text": "A"}, "annotations": [choices("b", "a"), choices("a", "b")]},
        {"id": 2, "data": {"text": "B"}, "annotations": [choices("a", was_cancelled=True)]},
        {"id": 3, "data": {"text": "C"}, "annotations": [{"result": []}]},
        {"id": 4, "data": {"text": "D"}, "annotations": [taxonomy]},
        {"id": 5, "data": {"text": "E"}, "predictions": [choices("a", model_version="v1", score=0.7)]},
    ]
    assert labels(json.dumps(tasks), SEVERAL, "in.json") == [["a", "b"], None, [], ["c"], None]
    [record] = records(json.dumps(tasks[-1:]), name="in.json")
    assert record.extra["suggestions"] == [{"label": "a", "source": "v1", "confidence": 0.7}]


def test_two_sets_of_choices_are_a_question():
    results = choices("a")["result"] + choices("glad", question="mood")["result"]
    content = json.dumps([{"data": {"text": "A"}, "annotations": [{"result": results}]}])
    assert [choice.value for choice in refusal(content, name="in.json").choices] == ["topic", "mood", False]
    assert labels(content, name="in.json", label_column="mood") == ["glad"]


def test_label_studios_short_exports():
    bookkeeping = {"annotator": 1, "annotation_id": 1, "lead_time": 2.5}
    tasks = [
        {"id": 1, "review": "Good", "verdict": {"choices": ["a", "b"]}, **bookkeeping},
        {"id": 2, "review": "Bad", "verdict": "a", **bookkeeping},
    ]
    assert read(json.dumps(tasks), SEVERAL, "in.json") == [("Good", ["a", "b"]), ("Bad", ["a"])]
    content = "annotation_id,annotator,id,lead_time,text,verdict\n1,1,1,2.5,Good,a\n2,1,2,2.5,Bad,b\n"
    assert read(content) == [("Good", "a"), ("Bad", "b")]


def test_a_text_file_can_be_one_text_or_its_sentences():
    content = "My bag is\nlost. It is red.\n\n" + "Please look for it. " * 500
    assert read(content, name="in.txt", unit="document") == [(content, None)]
    cut = read(content, name="in.txt", unit="sentence")
    assert cut[:2] == [("My bag is\nlost.", None), ("It is red.", None)] and len(cut) == 502
    table = "text,label\nHi there. It is red.,\nLost. Found.,bag\n"
    assert read(table, unit="sentence") == [
        ("Hi there.", None),
        ("It is red.", None),
        ("Lost. Found.", "bag"),
    ]


@pytest.mark.parametrize(
    "line", ["__label__{1} {0}", "__label__{1}\t{0}", "{0} __label__{1}", "{0}\t__label__{1}"]
)
@pytest.mark.parametrize("name", ["in.txt", "in.train", "in.csv", "in.tsv"])
@pytest.mark.parametrize("unit", [None, "document", "sentence"])
def test_fasttexts_labels_stand_at_either_end_of_a_line_in_a_file_of_any_name(line, name, unit):
    rows = [(text, label.replace(" ", "_")) for text, label in ROWS]
    assert read("".join(line.format(*row) + "\n" for row in rows), name=name, unit=unit) == rows


def test_fasttexts_mark_in_a_table_or_inside_a_text_is_kept():
    assert labels("__label__a,Where is it now?\n__label__a,It is lost.\n") == ["__label__a"] * 2
    assert labels("Is __label__a a class?\n", name="in.txt") == [None]


def test_classes_that_are_probably_slips_are_kept_and_reported():
    content, found = with_cells("card", "NA", "Card", "NA"), []
    assert labels(content, on_report=lambda _, report: found.extend(report)) == ["card", "NA", "Card", "NA"]
    assert {each.what: each.lines for each in found} == {
        "Texts given the class 'NA' (if it means unlabelled, leave it empty)": [3, 5],
        "Labels kept apart, though as alike as 'card' and 'Card'": [4],
    }


def test_a_code_fence_around_a_table_without_a_header_is_no_text():
    assert read(f"```csv\n{table((), QUOTED)}```\n") == ROWS
