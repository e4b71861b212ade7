"""CSV, TSV and workbooks, as people make them."""

from dataclasses import replace
from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from skimcoat.models.structures import Record, Span
from support.reading import covered, items, question, read, refusal, write

TAGGED = [(("Birds", "sing", "."), ("NOUN", "VERB", "PUNCT")), (("We", "left"), ("PRON", "VERB"))]
QUADS = [(("ate", "rice", "with", "beans"), "noun"), (("sold", "it", "for", "5"), "verb")]
TAG_TABLES = [
    "text,label|Birds sing.,NOUN VERB PUNCT|We left,PRON VERB",
    "My corpus||ID,Tokens,TAGS,Checked by|1,Birds sing .,NOUN VERB PUNCT,Kim|,,,|2,We left,PRON VERB",
    "Satz,Wortarten|Birds sing .,NOUN VERB PUNCT|We left,PRON VERB",
    "Birds sing .,NOUN VERB PUNCT|We left,PRON VERB",
    "token,tag|Birds,NOUN|sing,VERB|.,PUNCT|,|We,PRON|left,VERB",
    "Birds,NOUN|sing,VERB|.,PUNCT||We,PRON|left,VERB",
    "Wort,Wortart|Birds,NOUN|sing,VERB|.,PUNCT||We,PRON|left,VERB",
    "sentence_id,word,pos|1,Birds,NOUN||1,sing,VERB|1,.,PUNCT|2,We,PRON|2,left,VERB",
    "pos,word,sentence|NOUN,Birds,1|VERB,sing,1|PUNCT,.,1|PRON,We,2|VERB,left,2",
    "Sentence #,Word,POS,Tag|Sentence: 1,Birds,NOUN,O|,sing,VERB,O|,.,PUNCT,O|"
    "Sentence: 2,We,PRON,B-x|,left,VERB,O",
    "id,form,lemma,upos|1,Birds,bird,NOUN|2,sing,sing,VERB|3,.,.,PUNCT|1,We,we,PRON|2,left,leave,VERB",
    "1,Birds,NOUN|1,sing,VERB|1,.,PUNCT|2,We,PRON|2,left,VERB",
    "tree|(S (NOUN Birds) (VERB sing) (PUNCT .))|(S (PRON We) (VERB left))",
]
QUAD_TABLES = [
    "verb,noun,preposition,object,label|ate,rice,with,beans,N|sold,it,for,5,V",
    "Batch 3,,,,||V,N1,P,N2,Attachment|ate,rice,with,beans,noun|,,,,|sold,it,for,5,v",
    "Label,Object,Preposition,Noun,Verb,Id|n,beans,with,rice,ate,1|Verb,5,for,it,sold,2",
    "Nr,Verbo,Nome,Preposizione,Oggetto,Classe|1,ate,rice,with,beans,N|2,sold,it,for,5,V",
    "7,ate,rice,with,beans,N|8,sold,it,for,5,V",
    "text,label|ate rice with beans,N|sold it for 5,V",
]


def workbook(**sheets):
    book, stream = Workbook(), BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t", ", ", "workbook"])
@pytest.mark.parametrize("table", TAG_TABLES + QUAD_TABLES, ids=lambda table: table[:25])
def test_layouts(table, separator):
    task, expected = ("tags", TAGGED) if table in TAG_TABLES else ("attachment", QUADS)
    if separator == "workbook":
        rows = [
            [int(cell) if cell.isdigit() else cell for cell in row.split(",")] for row in table.split("|")
        ]
        assert items(read(workbook(Items=rows), task, "in.xlsx")) == expected
    else:
        assert items(read(table.replace(",", separator).replace("|", "\r\n"), task, "in.csv")) == expected


@pytest.mark.parametrize(
    "row",
    [
        """"['Ada', 'left']","['B-PER', 'O']\"""",
        "['Ada' 'left'],['B-PER' 'O']",
        'Ada left,"B-PER, O"',
        "Ada left,\"[(0, 3, 'PER')]\"",
        'Ada left,"[{""start"": 0, ""end"": 3, ""text"": ""Ada"", ""labels"": [""PER""]}]"',
    ],
)
def test_ways_to_fill_a_cell(row):
    [record] = read(f"text,label\n{row}\n", "spans", "in.csv")
    assert (record.tokens, covered(record)) == (("Ada", "left"), [("Ada", "PER")])


def test_a_column_of_text_is_a_pool_with_its_other_columns():
    [record] = read('id,text,author,role\nx1,"Yes, we left.",Kim,guest\n', "brackets", "in.csv")
    assert (record.id, record.tokens, record.label) == ("x1", ("Yes", ",", "we", "left", "."), None)
    assert read("text,author,role\nWe left.,Kim,guest\n", name="in.csv")[0].extra == {
        "text": "We left.",
        "author": "Kim",
        "role column": "guest",
    }


def test_a_lone_column_needs_no_quotation_marks_around_commas():
    records = read("Text\nYes, we did\nSo, go\n", name="in.csv")
    assert [record.extra["text"] for record in records] == ["Yes, we did", "So, go"]


def test_empty_cells_beside_spans_are_asked_about():
    content = "token,label\nAda,B-PER\nleft,\n"
    assert question(content, "spans", "in.csv") == [("labelled", True), ("labelled", False)]
    assert covered(read(content, "spans", "in.csv", labelled=True)[0]) == [("Ada", "PER")]
    assert read(content + "us,O\n", "spans", "in.csv", labelled=True)[0].label is None


def test_what_only_looks_like_a_header_or_like_tokens():
    assert read("word,Ncs\nis,Vm\ntea,Ncs\n", name="in.csv")[0].tokens == ("word", "is", "tea")
    assert len(read("id,text\n1,Thanks\n2,Hello\n", name="in.csv")) == 2
    assert read("Text, words, and labels\nIt is late.\nWe left.\n")[0].tokens[0] == "Text"
    assert len(read("Verb,Nomen,Präposition,Objekt\nate,rice,with,tea\n", "attachment", "in.csv")) == 1


@pytest.mark.parametrize("before", [0, 3000])
def test_quotation_marks_between_tabs_are_tokens(before):
    above = "Yes\tINTJ\n\n" * before
    [record] = read(f'token\ttag\n{above}"\tPUNCT\nGo\tVERB\n"\tPUNCT\n', name="in.tsv")[before:]
    assert record.tokens == ('"', "Go", '"')


def test_an_open_column_is_asked_for_and_then_read():
    content = "English,German\nWe left early,Wir gingen früh\nIt rains,Es regnet\n"
    assert question(content, name="in.csv") == [("text_column", "1"), ("text_column", "2")]
    for column in ("2", "german"):
        assert read(content, name="in.csv", text_column=column)[0].tokens == ("Wir", "gingen", "früh")
    content = "word,UPOS,XPOS\nBirds,NOUN,NNS\nsing,VERB,VBP\n"
    assert question(content, name="in.csv") == [("label_column", "2"), ("label_column", "3")]
    assert read(content, name="in.csv", label_column="xpos")[0].label == ("NNS", "VBP")


@pytest.mark.parametrize(
    ("content", "options", "line", "cause"),
    [
        ("id,text\n1,We left\n2,Yes, we did\n", {}, 3, "put quotation marks around"),
        ('id,text\n1,We left\n2,"Go on\n3,No more\n', {}, 3, "none ends it"),
        ("text,label\nWe left,positive\n", {}, 2, "1 tag for 2 tokens"),
        ("a," * 300, {}, 1, "the limit is 256"),
        ("token,tag\nWe,PRON\n#NAME?,SYM\n", {}, 3, "what was typed is lost"),
        ("token,tag\n" + "Go,VERB\n.,PUNCT\n" * 3, {}, 2, "several sentences"),
        ("text,label\nWe left,PRON VERB\n", {"label_column": "lable"}, 1, "The nearest is 'label'"),
        ("token,tag\nWe,O\nleft,O\n", {"task": "spans"}, 1, "Every tag is O"),
        ("verb,preposition,label\nate,with,N\n", {"task": "attachment"}, 1, "four words"),
    ],
)
def test_a_bad_table(content, options, line, cause):
    message = refusal(content, name="in.csv", **options)
    assert message.startswith(f"in.csv, line {line}: ")
    assert cause in message


def test_cells_are_read_as_the_spreadsheet_shows_them():
    book, stream = Workbook(), BytesIO()
    book.active.append(["token"])
    for value, style in [(7.0, "General"), (3.5, "0.00"), (0.25, "0%"), (12000, "#,##0"), (7, "000")]:
        book.active.append([value])
        book.active.cell(book.active.max_row, 1).number_format = style
    book.save(stream)
    assert read(stream.getvalue(), name="in.xlsx")[0].tokens == ("7", "3.50", "25%", "12,000", "007")


def test_a_carriage_return_in_a_workbook_is_a_line_break():
    [record] = read(workbook(A=[["text"], ["We left._x000D_\nGo on."]]), name="in.xlsx")
    assert record.extra["text"] == "We left.\r\nGo on."


def test_a_date_is_refused_as_a_token_and_kept_elsewhere():
    day = date(2024, 1, 2)
    message = refusal(workbook(A=[["token"], ["about"], [day]]), name="in.xlsx")
    assert message.startswith("in.xlsx, line 3: Sheet 'A': The spreadsheet has turned this cell into")
    assert read(workbook(A=[["text", "on"], ["We left", day]]), name="upload")[0].extra["on"] == "2024-01-02"


def test_every_sheet_with_a_header_is_read():
    first, second = ([["text", "label"], [" ".join(tokens), " ".join(tags)]] for tokens, tags in TAGGED)
    content = workbook(Notes=[["Ask Kim about these"], ["Due in May"]], A=first, B=second)
    assert items(read(content, name="in.xlsx")) == TAGGED
    assert "'B' has no header" in refusal(workbook(A=first, B=second[1:] * 2), name="in.xlsx")


def repacked(content, change):
    stream = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(stream, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "worksheets/" in name else old.read(name))
    return stream.getvalue()


def test_a_workbook_that_would_swell_is_refused():
    content = workbook(A=[["text"], ["We left"]])
    assert "unpacks to" in refusal(repacked(content, lambda xml: xml + b" " * 4_000_000), name="in.xlsx")
    assert "unpacks to" in refusal(content, name="in.xlsx", max_bytes=len(content))
    entities = repacked(
        content, lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml[xml.index(b"<worksheet") :]
    )
    assert "damaged" in refusal(entities, name="in.xlsx")


@pytest.mark.parametrize("format", ["csv", "tsv"])
@given(text=st.text("a \t\r\n\"',;=-", min_size=1).filter(str.strip))
def test_our_export_keeps_ids_roles_and_text(format, text):
    extra = {"source_id": "s-1", "role": "evaluation", "document": "d", "text": text, "offset": 4}
    record = Record(("New York", "left"), (Span(0, 1, "LOC"),), 12, extra)
    records = [record, replace(record, label=(), id=13, extra={"source_id": None})]
    assert read(write(records, format, "spans"), "spans", f"in.{format}") == records
