"""Files that could be read without an error, and wrongly."""

import pytest

from support.reading import conllu_row, covered, findings, items, json_lines, question, read, refusal, write

TWO = [(("Ada", "left"), ("N", "V")), (("Bob", "ran"), ("N", "V"))]
ADA = {"tokens": ["Ada", "left", "Oslo"]}
POOL = ("labelled", False)


def table(rows, task="tags", **options):
    return read(rows.replace("|", "\n"), task, "in.csv", **options)


@pytest.mark.parametrize(
    ("task", "rows"),
    [
        ("tags", "text,prediction,predicted_by|Ada left,N V,crf|Bob ran,N V,crf"),
        ("tags", "word,prediction|Ada,N|left,V||Bob,N|ran,V"),
        ("attachment", "verb,noun,prep,obj,prediction|ate,rice,with,beans,N|sold,it,for,5,V"),
    ],
)
def test_predictions_are_labels_only_if_named(task, rows):
    assert [record.label for record in table(rows, task)] == [None, None]
    assert all(record.label for record in table(rows, task, label_column="prediction"))


@pytest.mark.parametrize(
    "rows",
    [
        "document,sentence_id,token,tag|a,1,Ada,N|a,1,left,V|b,1,Bob,N|b,1,ran,V",
        "document,sentence_id,token,tag|a,1,Ada,N|a,1,left,V||b,1,Bob,N|b,1,ran,V",
        "document,sentence_id,token,tag|a,1,Ada,N|,,left,V|b,1,Bob,N|,,ran,V",
        "split,sentence_id,token,tag|train,1,Ada,N|train,1,left,V|test,1,Bob,N|test,1,ran,V",
        "doc_id,token,tag|a,Ada,N|a,left,V|b,Bob,N|b,ran,V",
        "doc_id,token,tag|1,Ada,N|1,left,V|2,Bob,N|2,ran,V",
        "doc_id,token,tag|1,Ada,N|1,left,V||1,Bob,N|1,ran,V",
    ],
)
def test_a_document_is_not_a_sentence_and_ends_one(rows):
    assert items(table(rows)) == TWO


@pytest.mark.parametrize("key", ["role", "split"])
def test_names_of_splits_give_roles(key):
    for records in (
        table(f"text,tags,{key}|Ada left,N V,train|Bob ran,N V,Test"),
        table(f"token,tag,{key}|Ada,N,train|left,V,train||Bob,N,dev|ran,V,dev"),
        read(json_lines(ADA | {key: "train"}, {"text": "Bob ran", key: "validation"})),
    ):
        assert [record.extra["role"] for record in records] == ["training", "evaluation"]


def test_a_role_outranks_a_split():
    [record] = read(json_lines(ADA | {"split": "dev", "role": "training"}))
    [again] = read(write([record], "csv"), name="in.csv")
    assert record.extra == again.extra == {"split": "dev", "role": "training"}


def test_an_empty_list_of_character_spans_is_asked_about():
    rows = 'text,label\nAda left,"[[0, 3, ""PER""]]"\nIt rained,[]\n'
    assert question(rows, "spans", "in.csv") == [("labelled", True), POOL]
    records = read(rows, "spans", "in.csv", labelled=True)
    assert list(map(covered, records)) == [[("Ada", "PER")], []]
    assert items(read(write(records, "csv", "spans"), "spans", "in.csv")) == items(records)


@pytest.mark.parametrize(("answer", "taken"), [("accept", True), ("reject", False), ("ignore", False)])
def test_only_an_accepted_label_is_taken(answer, taken):
    [record] = read(json_lines(ADA | {"label": ["N", "V", "N"], "answer": answer}))
    assert (record.label is not None) == taken


@pytest.mark.parametrize(
    ("key", "given", "rest"),
    [
        ("ner_tags", ["B-PER", "O", "O"], ADA),
        ("labels", ["B-PER", "O", "O"], ADA),
        ("tags", ["B-PER", "O", "O"], {"text": "Ada left Oslo"}),
        ("ents", [{"start": 0, "end": 3, "label": "PER"}], {"text": "Ada left Oslo"}),
        ("spans", [{"start": 0, "end": 3, "label": "PER"}], ADA | {"text": "Ada left Oslo"}),
        ("spans", [{"start": 0, "end": 1, "label": "PER"}], ADA),
    ],
)
def test_labels_under_another_key_are_asked_about_unless_they_are_the_only_tags(key, given, rest):
    content = json_lines(rest | {key: given})
    if isinstance(given[0], str):
        assert covered(read(content, "spans")[0]) == [("Ada", "PER")]
        assert len(question(json_lines(rest | {key: given, "iob": given}), "spans")) == 3
    else:
        assert question(content, "spans") == [("label_column", key), POOL]
    [record] = read(content, "spans", label_column=key)
    assert covered(record) == [("Ada", "PER")]
    assert key not in record.extra
    assert read(content, "spans", labelled=False)[0].label is None


def test_tags_are_asked_about_only_where_they_could_be_the_label():
    content = json_lines(ADA | {"tags": ["N", "V", "N"]})
    assert question(content) == [("label_column", "tags"), POOL]
    assert read(content, label_column="tags")[0].label == ("N", "V", "N")
    for task in ("spans", "brackets"):
        assert read(content, task)[0].sentence.tags == ("N", "V", "N")
    pool = read(content, labelled=False)
    assert read(write(pool, "jsonl")) == pool


@pytest.mark.parametrize(
    ("given", "message"),
    [([1, 0, 0], "numbers"), (["B-PER"], "1 tags for 3"), ([[0, 9, "PER"]], "do not fit")],
)
def test_a_named_key_must_fit_the_tokens(given, message):
    assert message in refusal(json_lines(ADA | {"ner": given}), "spans", label_column="ner")


def test_numbered_tags_without_names_can_be_set_aside():
    assert question(json_lines(ADA | {"ner_tags": [1, 0, 0]}), "spans") == [POOL]


def test_conllu_with_only_xpos_is_asked_about():
    content = conllu_row(1, "Ada", xpos="NNP") + "\n"
    assert question(content, name="in.conllu") == [("label_column", "xpos"), POOL]
    assert len(read(content + conllu_row(1, "Bob", "PROPN"), name="in.conllu")) == 2


def test_a_class_in_label_studio_is_no_span():
    def task(text, value):
        return {"data": {"text": text}, "annotations": [{"result": [{"value": value}]}]}

    classed = task("It rained", {"choices": ["Pos"]})
    marked = task("Ada left", {"start": 0, "end": 3, "labels": ["PER"]})
    assert list(map(covered, read(json_lines(classed, marked), "spans"))) == [[], [("Ada", "PER")]]
    assert question(json_lines(classed), "spans") == [("labelled", True), POOL]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('1\t"Hi there\n2\tBob said so"\n', ['"Hi there', 'Bob said so"']),
        ('1\t"Hi\nthere"\n2\tBob ran\n', ["Hi\nthere", "Bob ran"]),
        ('1\t"Say ""hi"" now"\n2\tBob ran\n', ['Say "hi" now', "Bob ran"]),
    ],
)
def test_quotation_marks_do_not_join_whole_rows_of_tsv(rows, texts):
    assert [record.extra["text"] for record in read(f"id\ttext\n{rows}", name="in.tsv")] == texts


def test_a_byte_order_mark_contradicts_another_encoding():
    assert "byte-order mark" in refusal("café\tN\n".encode("utf-8-sig"), encoding="cp1252")


def test_stray_quotation_marks_far_down_a_tsv_file_are_refused_only_if_it_quotes_cells():
    content = "id\ttext\n" + "1\tBob ran\n" * 5100 + '2\t"Hi there\n3\tBob said so"\n'
    assert [each.extra["text"] for each in read(content, name="in.tsv")[-2:]] == ['"Hi there', 'Bob said so"']
    quoting = content.replace("Bob ran", '"Bob ran"', 1)
    assert "line 5102: Quotation marks join" in refusal(quoting, name="in.tsv")


def test_a_table_marks_a_prediction_however_far_down_it_stands():
    predicted = ADA | {"label": [*"NVN"], "predicted_by": "crf"}
    written = write(read(json_lines(*[ADA | {"label": [*"NVN"]}] * 1500, predicted)), "csv")
    assert read(written, name="in.csv")[-1].extra["predicted_by"] == "crf"


GLOSSED = [(f"word{letter}", f"{letter}gloss") for letter in "abcdefghijklmnopqrstuvwxyz"]


@pytest.mark.parametrize(
    ("content", "name", "column"),
    [
        ("Birds\tbird\nsing\tsing\n\nCats\tcat\nran\trun\n", "in.txt", "2"),
        ("".join(f"{word}\t{gloss}\n" for word, gloss in GLOSSED), "in.txt", "2"),
        ("".join(f"{word}\t{count}\n" for count, (word, _) in enumerate(GLOSSED)), "in.txt", "2"),
        ("word,german\n" + "".join(f"{word},{gloss}\n" for word, gloss in GLOSSED), "in.csv", "2"),
        ("text,german\n" + "".join(f"a {word},ein {gloss}\n" for word, gloss in GLOSSED), "in.csv", "2"),
        ("word,lemma\nwent,go\nwas,be\n", "in.csv", "2"),
        ("# global.columns = ID FORM UPOS FEATS\n1\tAda\t_\tCase=Nom\n", "in.conllup", "4"),
        ("1\tAda\tada\t_\t2\tnsubj\n2\tleft\tleave\t_\t0\troot\n", "in.conll", "6"),
    ],
    ids=["lemmas", "glosses", "counts", "table", "translations", "named", "features", "relations"],
)
def test_the_only_other_column_is_not_taken_for_tags_if_it_looks_like_none(content, name, column):
    assert question(content, name=name) == [("label_column", column), POOL]
    assert all(record.label for record in read(content, name=name, label_column=column))
    assert not any(record.label for record in read(content, name=name, labelled=False))


def test_tags_in_lower_case_before_their_words_are_a_question():
    content = "det\tthe\nnoun\tboat\nverb\tleft\n\ndet\ta\nnoun\tcat\nverb\tran\n"
    assert question(content) == [("label_column", "1"), ("label_column", "2")]


@pytest.mark.parametrize("tags", ["num", "CD\tO"])
@pytest.mark.parametrize("task", ["tags", "spans"])
def test_tokens_that_are_mostly_numbers_are_not_taken_for_a_count(tags, task):
    content = "".join(f"{token}\t{tags}\n" for token in ("1999", "12", "7", "8", "9", "May"))
    assert question(content, task) == [("text_column", "1"), ("text_column", "2")]


def test_a_column_of_languages_divides_no_sentence_and_one_that_does_is_reported():
    rows = "{0}\tI\tP\n{0}\tlike\tV\n{1}\tla\tD\n{1}\tcasa\tN\n{2}\tvery\tA\n{2}\tmuch\tA\n"
    assert len(read(rows.format("en", "es", "en"), text_column="2")) == 1
    assert findings(rows.format("a", "b", "c"), text_column="2") == {"Sentences begun by column 1": (2, [3])}


def test_short_texts_are_items_if_one_has_several_tags():
    records = table("text,tags|Oslo,B-LOC|Ada,B-PER|hello,O|New York,B-LOC I-LOC|Bob,B-PER", "spans")
    assert (len(records), covered(records[3])) == (5, [("New York", "LOC")])


def test_a_first_text_of_one_word_is_not_dropped_as_a_header():
    assert "'Go' may be a name" in refusal("Go,V\nAda left,N V\nBob ran,N V\n", name="in.csv")


def test_a_column_of_documents_is_not_the_words():
    assert table("news,Ada,N|news,left,V", label_column="3")[0].tokens == ("Ada", "left")


@pytest.mark.parametrize(
    ("content", "task", "name"),
    [
        ("verb,noun,prep,obj,label,guess\nate,rice,with,beans,,N\n", "attachment", "in.csv"),
        ("token gold pred\nAda _ B-PER\nleft _ O\n", "spans", "in.txt"),
        ("# global.columns = ID FORM PREDICTED\n1\tAda\tB-PER\n2\tleft\tO\n", "spans", "in.conllup"),
    ],
)
def test_guesses_do_not_stand_in_for_missing_labels(content, task, name):
    assert [record.label for record in read(content, task, name)] == [None]


@pytest.mark.parametrize("slip", ["per", "PER.", "\uff30\uff25\uff32"])
def test_a_label_spelled_two_ways_is_reported(slip):
    for content in (f"Ada\tB-PER\nQuill\tI-{slip}\n", json_lines(["Ada Bo", [[0, 3, "PER"], [4, 6, slip]]])):
        assert list(findings(content, "spans")) == [
            f"Labels kept apart, though as alike as 'PER' and {slip!r}"
        ]
    assert not findings("Ada\tN\n.\t.\n..\t:\n")


def test_a_markdown_fence_is_no_item():
    assert items(table("```csv|text,tags|Ada left,N V|Bob ran,N V|```")) == TWO


def test_colour_codes_that_may_have_shifted_spans_are_reported():
    assert any("colour" in what for what in findings(json_lines(["\x1b[1mAda", [[0, 3, "PER"]]]), "spans"))


def test_numbered_tags_as_pandas_writes_them():
    content = json_lines(*(ADA | {"ner_tags": [1.0, 0.0, last]} for last in (0.0, float("nan"))))
    first, second = read(content, "spans", label_names="O,B-PER")
    assert (covered(first), second.label) == ([("Ada", "PER")], None)


@pytest.mark.parametrize(
    "lines",
    [
        "Visit NASA|Call IBM|hello world|good morning",
        "|".join(
            f"{kind} {thing}" for kind in ("red", "old", "big", "new", "my") for thing in ("car", "boat")
        ),
    ],
)
def test_raw_lines_of_two_words_are_not_taken_for_tokens_and_tags(lines):
    assert question(lines.replace("|", "\n")) == [("format", "columns"), ("format", "text")]
