"""WebAnno TSV 3, brat and word/TAG, on the cases that their specifications describe."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tag import str2tuple

from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS
from support.reading import covered, findings, items, question, read, refusal

API = "de.tudarmstadt.ukp.dkpro.core.api"
WEBANNO = (
    f"#FORMAT=WebAnno TSV 3.3\n#T_SP={API}.lexmorph.type.pos.POS|PosValue|coarseValue\n"
    f"#T_SP={API}.ner.type.NamedEntity|identifier|value\n\n\n"
    "#Sentence.id=s1\n#Text=😊Ada's Oslo\n#Text=Bank \\[a\\_b\n"
    "1-1\t0-7\t😊Ada's\tNNP\t*\t_\t_\t\n"
    "1-1.1\t2-5\tAda\t_\t_\t*\tPER\t\n"
    "1-2\t8-12\tOslo\tNNP\t*\t*[1]|*[2]\tBig\\_firm[1]|LOC[2]\t\n"
    "1-3\t13-17\tBank\tNNP\t*\t*[1]\tBig\\_firm[1]\t\n"
    "1-4\t18-22\t\\[a\\_b\tSYM\t*\t_\t_\t\n\n"
    "#Text=Bo Cy\n2-1\t23-25\tBo\tNNP\t*\t*\tPER\t\n2-2\t26-28\tCy\tNNP\t*\t*\tPER\t\n"
)
TEXT = "Ada Ode left.\nNorth and South Oslo\nsank.\n"
ANN = "T1\tPER 0 7\tAda Ode\nT2\tLOC 24 34;35 39\tSouth Oslo sank\n"
ANN += "R1\tLeft Arg1:T1 Arg2:T2\n#1\tNote T1\tsure\n"


def zipped(files):
    stream = BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_webanno_with_stacked_spans_sub_tokens_and_escapes():
    assert question(WEBANNO, "spans") == [("overlaps", "longest"), ("labelled", False)]
    first, second = read(WEBANNO, "spans", "a.tsv", overlaps="longest")
    assert (first.id, first.extra["text"]) == ("s1", "😊Ada's Oslo\nBank [a_b")
    assert first.tokens == ("😊", "Ada", "'s", "Oslo", "Bank", "[a_b")
    assert covered(first) == [("Ada", "PER"), ("Oslo Bank", "Big_firm")]
    assert covered(second) == [("Bo", "PER"), ("Cy", "PER")]
    report = findings(WEBANNO, "spans", overlaps="longest")
    assert report["Spans not kept, as a longer one overlaps them"] == (1, [9])
    assert report["Sentences whose POS.PosValue was not kept"] == (2, [9, 16])
    assert list(report) == [
        "Sentences whose POS.PosValue was not kept",
        "Spans not kept, as a longer one overlaps them",
        "Tokens split where a span ends inside them",
    ]


@pytest.mark.parametrize("column", [None, "4", "PosValue", "pos"])
def test_webanno_tags(column):
    assert items(read(WEBANNO, label_column=column))[0] == (
        ("😊Ada's", "Oslo", "Bank", "[a_b"),
        ("NNP", "NNP", "NNP", "SYM"),
    )


def test_webanno_layers_of_ones_own():
    content = (
        "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Cue|\n"
        "#T_SP=webanno.custom.Frame|kind|ROLE_webanno.custom.Frame:r_Link|webanno.custom.Cue\n"
        "#T_RL=webanno.custom.Rel|label|BT_webanno.custom.Cue\n\n\n#Text=not sold\n"
        "1-1\t0-3\tnot\t*\t_\t_\t_\t_\t_\n1-2\t4-8\tsold\t_\tsale\tneg\t1-1\tof\t1-1\n"
    )
    assert question(content, "spans") == [("label_column", "4"), ("label_column", "5")]
    assert covered(read(content, "spans", label_column="cue")[0]) == [("not", "Cue")]
    assert covered(read(content, "spans", label_column="5")[0]) == [("sold", "sale")]
    assert read(content.replace("sale", "*"), "spans", label_column="5")[0].label is None
    assert "a blank line inside" in refusal(content.replace("\n1-2", "\n\n1-2"), "spans")
    assert "line 9: The header gives 9 columns" in refusal(content.replace("\tof", ""), "spans")


def test_brat_beside_its_text(tmp_path):
    (tmp_path / "a.ann").write_text(ANN)
    with pytest.raises(InputError, match=r"need their text, 'a\.txt'"):
        read_file(tmp_path / "a.ann", TASKS["spans"])
    (tmp_path / "a.txt").write_text(TEXT)
    first, second = read_file(tmp_path / "a.ann", TASKS["spans"])
    assert (covered(first), covered(second)) == ([("Ada Ode", "PER")], [("South Oslo sank", "LOC")])
    assert (second.id, second.extra["document"], second.extra["offset"]) == ("a-2", "a", 14)
    assert "need their text" in refusal(ANN, "spans", str(tmp_path / "a.ann"))


def test_brat_in_a_zip_archive():
    parts = "T1\tLOC 14 19;30 34\tNorth Oslo\nT2\tLOC 24 34\tSouth Oslo\n"
    content = zipped(
        {"x/a.ann": ANN, "x/a.txt": TEXT, "y/a.ann": parts, "y/a.txt": TEXT, "annotation.conf": ""}
    )
    assert "In y/a.ann: The spans" in refusal(content, "spans", "all.zip")
    records = read(content, "spans", "all.zip", overlaps="longest")
    assert covered(records[-1]) == [("North", "LOC"), ("South Oslo", "LOC")]
    assert {what: count for what, (count, _) in findings(content, "spans", overlaps="longest").items()} == {
        "Files of the archive skipped, as they are in no .txt and .ann pair": 1,
        "Relations not kept": 1,
        "Notes not kept": 1,
        "Discontinuous spans read as a span for each part": 1,
        "Spans not kept, as a longer one overlaps them": 1,
    }
    assert "unpacks to" in refusal(swollen(), "spans", max_bytes=5000)
    assert "Unpack it" in refusal(zipped({"a.txt": TEXT}), "spans", "all.zip")


def swollen():
    stream = BytesIO()
    with ZipFile(stream, "w", compression=8) as archive:
        archive.writestr("a.ann", "")
        archive.writestr("a.txt", "a " * 50_000)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("text", "start"), [("Hi\r\nAda", 4), ("Hi\r\nAda", 3), ("\ufeffHi Ada", 4), ("😊 Ada", 2)]
)
def test_brats_offsets_follow_its_quotes(text, start):
    content = zipped({"a.txt": text, "a.ann": f"T1\tPER {start} {start + 3}\tAda\r\n"})
    assert covered(read(content, "spans")[-1]) == [("Ada", "PER")]


def test_an_empty_ann_file_is_asked_about():
    content = zipped({"a.txt": "It rained.", "a.ann": ""})
    assert question(content, "spans") == [("labelled", True), ("format", "brat-partial"), ("labelled", False)]
    assert read(content, "spans", labelled=True)[0].label == ()
    assert read(content, "spans", format="brat-partial")[0].label is None


@pytest.mark.parametrize(
    "content",
    [
        "We/PRP left/VBD ./.\nGo/VB on/RP !/.\n",
        "\tWe/prp left/vbd ./. \n\n\tGo/vb on/rp !/. \n",
        "We_PRP left_VBD ._.\nGo_VB on_RP !_.\n",
        "We|PRP left|VBD .|.\nGo|VB on|RP !|.\n",
        "We/PRP\nleft/VBD\n./.\n\nGo/VB\non/RP\n!/.\n",
        "=========\n\n[ We/PRP ]\n\nleft/VBD ./. \n[ Go/VB ]\non/RP !/. \n",
    ],
)
def test_words_with_their_tags(content):
    found = [(record.tokens, " ".join(record.label).upper()) for record in read(content)]
    assert found == [(("We", "left", "."), "PRP VBD ."), (("Go", "on", "!"), "VB RP .")]
    assert read(content, "brackets")[0].sentence.tags == read(content)[0].label


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.sampled_from(["a/DT", "1\\/2/CD", "//SYM", "and/or/CC", "[/-LRB-", "#/SYM"]), min_size=1))
def test_tagged_words_agree_with_nltk(words):
    [record] = read(" ".join(words))
    assert list(zip(record.tokens, record.label, strict=True)) == list(map(str2tuple, words))


def test_slashes_in_raw_text_are_no_tags():
    for content in (
        "We left and/or stayed.\n",
        "https://example.org/a\nhttps://example.org/b\n",
        "1/2 3/4 5/6\n",
    ):
        assert all(record.label is None for record in read(content))
    assert "line 2: 'fell' has no tag" in refusal("We/PRP left/VBD\nIt/PRP fell\nGo/VB on/RP\n")


@pytest.mark.parametrize(
    ("content", "pack"),
    [
        (WEBANNO, str),
        (ANN, lambda ann: zipped({"a.ann": ann, "a.txt": TEXT})),
        ("[ We/PRP ]\nleft/VBD ./.\n", str),
        ('[["Ada left", {"entities": [[0, 3, "PER"]]}]]', str),
    ],
    ids=["webanno", "brat", "tagged", "spacy"],
)
@settings(max_examples=40, derandomize=True)
@given(data=st.data())
def test_a_damaged_file_gives_items_or_an_error_with_its_line(content, pack, data):
    start = data.draw(st.integers(0, len(content)))
    put = data.draw(st.sampled_from(["", *'\t\n |[]\\*_9;/"', "\n\n"]))
    damaged = pack(content[:start] + put + content[start + data.draw(st.integers(0, 4)) :])
    try:
        assert read(damaged, data.draw(st.sampled_from(["tags", "spans"])), overlaps="longest")
    except InputError as error:
        assert re.match(r"in\.txt, line [1-9]\d*: \S", str(error))
