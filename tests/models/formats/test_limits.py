"""Input beyond a limit is refused before much of it is read, and writers do not hold their items."""

import weakref
from io import BytesIO

import pytest

from skimcoat.models.errors import InputError
from skimcoat.models.formats import find_format, read_stream, writer_for
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from support.reading import conllu_row as row
from support.reading import refusal

SIZE = 12_000_000


@pytest.mark.parametrize(
    ("format", "start", "repeated", "cause"),
    [
        ("columns", "", "a", "This line is longer"),
        ("columns", "", "a X\n", "This sentence is longer"),
        ("columns", "", "# a = b\n\n", "No sentence follows"),
        ("conllu", "", row(1, "a" * 9000), "This sentence is longer"),
        ("conllu", "", "# a\n\n", "No sentence follows"),
        ("penn", "", "(S ", "This line is longer"),
        ("penn", "", "(S\n", "deeper than"),
        ("penn", "(S\n", "word " * 20 + "\n", "This tree is longer"),
        ("jsonl", '[{"text": "', "a", "beyond the limit"),
        ("csv", 'id,text\n1,"', "a b c d e f\n", "A cell has over"),
        ("csv", "token\n", "a\n", "This sentence is longer"),
        ("paragraphs", "", "and so on\n", "Split the sentence"),
    ],
)
def test_an_endless_line_sentence_or_tree(format, start, repeated, cause):
    stream = BytesIO((start + repeated * (SIZE // len(repeated))).encode())
    with pytest.raises(InputError, match=cause):
        list(read_stream(stream, "in", TASKS["tags"], ReadOptions(format)))
    assert stream.tell() < SIZE / 2


def test_too_large_a_file():
    assert "8 bytes, where the limit is 7" in refusal("Go VERB\n", max_bytes=7)


def test_the_format_is_named_or_its_error_names_the_file():
    assert find_format(BytesIO(b"token;tag\nGo;VERB\n"), "in", TASKS["tags"], ReadOptions()) == "csv"
    with pytest.raises(InputError, match=r"in\.pdf, line 1"):
        find_format(BytesIO(), "in.pdf", TASKS["tags"], ReadOptions())


class Word(str):
    """Unlike a plain string, it can be weakly referred to."""

    def __reduce__(self):
        return str, (str(self),)


@pytest.mark.parametrize(
    ("format", "task"), [*((name, "tags") for name in TASKS["tags"].formats), ("quads", "attachment")]
)
def test_a_writer_holds_few_items_at_a_time(format, task):
    alive, counts = weakref.WeakSet(), []

    def records():
        for number in range(2500):
            alive.add(word := Word(f"w{number}"))
            counts.append(len(alive))
            yield Record((word, "b", "c", "d"))

    assert "".join(writer_for(format, TASKS[task]).write(records(), TASKS[task])).count("w2499") >= 1
    assert max(counts) < 1100
