"""Tokens and sentences that fit the language."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skimcoat
from skimcoat.models.errors import InputError
from skimcoat.models.formats.offsets import token_offsets
from skimcoat.models.text.invisible import is_blank
from skimcoat.models.text.tokeniser import Tokeniser, read_abbreviations
from support.reading import read, write

AWKWARD = "aZ1 .-'’\n\u200b\u200d\u200f\ufeff\u0301\xa0กิน我。ទៅ។ል፡:😀Dkt"
EVERY_RULE = Tokeniser.of(True, True, ["Dkt", "n.k.", "พ.ศ."])


def check(cut, tokeniser):
    assert tokeniser.tokens(cut.replace("|", "")) == tuple(token.strip() for token in cut.split("|"))


def sentences(content, **options):
    return [record.extra["text"] for record in read(content, **options)]


@pytest.mark.parametrize(
    "cut",
    [
        "แมว|กิน|ปลา| iPhone|รุ่น|ใหม่",
        "ខ្ញុំ|ទៅ|ផ្សារ|។ល។| ទេ|។",
        "我们|喜欢|😀|音乐|，|𠮷|2024|年|。",
        "私|は|ラーメン|が|好き|です|。",
        "ຂ້ອຍ|ຮັກ|ພາສາ",
        "ውሃ| ጠጣ|፡፡| ቤት|፡|ሄደ|::",
    ],
)
def test_scripts_without_spaces_have_words(cut):
    check(cut, Tokeniser())


@pytest.mark.parametrize(
    ("tokeniser", "cut"),
    [
        (Tokeniser(), "ndank|-|ndank| l'eau| '|yan| 1990|'|da"),
        (Tokeniser(keep_hyphens=True), "ndank-ndank| ma|'|,| COVID-19| a-b-c| 1990|-|95| -|x|-| so|--|no"),
        (Tokeniser(keep_hyphens=True), "धीरे-धीरे| בית־ספר| (|bu‑bu|)"),
        (Tokeniser(keep_apostrophes=True), "(|'yan| ma’|,| ng'ombe| 1990'da| o‘zbek| ndank|-|ndank"),
        (EVERY_RULE, "(|Dkt.| Juma|,| N.K.| n.k.|)| Mdkt|.| dkt| ปี|พ.ศ.|2560"),
    ],
)
def test_what_a_language_keeps_inside_words(tokeniser, cut):
    check(cut, tokeniser)


def test_a_listed_abbreviation_ends_no_sentence():
    content = "Alikuja Mheshimiwa Mwl. Juma jana. Alisema Kifungu. Basi.\n"
    listed = Tokeniser.of(False, False, ["mwl"])
    assert len(sentences(content, format="paragraphs")) == 4
    records = read(content, format="paragraphs", tokeniser=listed)
    assert [len(record.tokens) for record in records] == [6, 3, 2]


def test_abbreviations_are_read_as_people_list_them():
    assert read_abbreviations(["Dkt, n.k.\nBw.", "Dkt.", ""]) == ["Dkt.", "n.k.", "Bw."]
    with pytest.raises(InputError, match="has no letter"):
        read_abbreviations(["..."])
    check("a(b.| c#d.| e[.", Tokeniser.of(False, False, ["a(b c#d e["]))


@pytest.mark.parametrize(
    "parts",
    [
        ["ខ្ញុំទៅផ្សារ។", "គាត់ទិញត្រី សាច់ ។ល។ ច្រើន។", "ចប់៕"],
        ["ውሃ ጠጣ፡፡", "ቤት ሄደ::", "መጣ።", "በላ ፡፡"],
        ["他来了。", "我们走吧！"],
    ],
)
@pytest.mark.parametrize("gap", [" ", "", "\u200b"])
def test_sentences_end_at_the_stops_of_their_script(parts, gap):
    assert sentences((gap.join(parts) + "\n\n") * 3) == parts * 3


@pytest.mark.parametrize("format", ["text", "paragraphs", "lines", "tokens"])
def test_no_token_is_invisible_and_offsets_still_fit(format):
    content = "It rained .\n\ufeffWe \u200b sat\u200e \x1a.\u200f\n\u200b\n\u202bהוא בא .\u202c\n"
    exported = list(map(json.loads, write(read(content, format=format), "jsonl").splitlines()))
    assert [each["tokens"] for each in exported] == [
        ["It", "rained", "."],
        ["We", "sat", "."],
        ["הוא", "בא", "."],
    ]
    for each in exported:
        assert [content[each["offset"] :][start:end] for start, end in each["token_offsets"]] == each[
            "tokens"
        ]


def test_marks_that_shape_a_word_stay_in_it():
    check("می\u200cروم| അവന്\u200d| ❤\ufe0f| 👩\u200d💻| co\xadop", Tokeniser())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text(AWKWARD),
    st.sampled_from([Tokeniser(), EVERY_RULE]),
)
def test_every_visible_character_is_in_one_token_and_one_sentence(text, tokeniser):
    tokens = tokeniser.tokens(text)
    assert token_offsets(text, tokens) is not None
    assert not any(map(is_blank, tokens))
    assert "".join(text[start:end] for start, end in tokeniser.sentence_ranges(text)) == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Xam-xam bi neex na.\n"),
        ("a.jsonl", '{"text": "Xam-xam bi neex na."}\n'),
        ("a.csv", "id,text\n1,Xam-xam bi neex na.\n"),
    ],
)
def test_the_library_takes_the_rules_for_any_file_of_text(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert skimcoat.read(tmp_path / name, "tags")[0]["tokens"][0] == "Xam"
    assert skimcoat.read(tmp_path / name, "tags", keep_hyphens=True)[0]["tokens"][0] == "Xam-xam"


def test_odd_spaces_and_colour_codes_are_not_read_in_silence():
    found = []
    content = "We\xa0sat\xa0.\n猫\u3000が\n10\xa0000 cats\n\x1b[1mcats .\n"
    records = read(content, format="tokens", on_report=lambda _, findings: found.extend(findings))
    assert [each.tokens for each in records[:3]] == [("We", "sat", "."), ("猫", "が"), ("10\xa0000", "cats")]
    assert [each.lines for each in found] == [[3], [4]]


@pytest.mark.parametrize(
    "content", ["今天下雨。\n", "他来了。\n我们走吧！\n好。\n", "แมวกินปลา\nฝนตกหนัก\nผมไปตลาด\n"]
)
def test_short_lines_without_spaces_are_not_taken_for_a_column_of_tokens(content):
    assert sentences(content) == content.split()
