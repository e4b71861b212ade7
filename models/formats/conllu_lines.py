"""The lines of one CoNLL-U sentence, as a table."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from skimcoat.models.errors import quoted
from skimcoat.models.formats.checks import MISSING
from skimcoat.models.formats.lines import LineError

WIDTH = 10
FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(1, WIDTH)
_NOT_A_WORD = re.compile(r"\n[0-9]{1,9}[-.][0-9]{1,9}")
_COMMENTS = re.compile(r"(?>(?:#.*\n)*)(?:#.*)?")
_USUAL_IDS = [f"\n{number}" for number in range(1, 200)]

Row: TypeAlias = list[str]


class Table(NamedTuple):
    comments: list[str]
    cells: list[str]
    """[rows * WIDTH] The first of each row starts with a line break."""
    words: Sequence[int]
    """The rows that are neither multiword tokens nor empty nodes."""

    @classmethod
    def of(cls, comments: list[str], rows: Sequence[Row]) -> "Table":
        cells = [cell for number, *others in rows for cell in (f"\n{number}", *others)]
        return cls(comments, cells, [index for index, row in enumerate(rows) if row[0].isdecimal()])

    def column(self, index: int) -> list[str]:
        values = self.cells[index::WIDTH]
        return values if len(values) == len(self.words) else [values[row] for row in self.words]

    def fill(self, index: int, values: Sequence[str]) -> None:
        if len(self.cells) == len(self.words) * WIDTH:
            self.cells[index::WIDTH] = values
        else:
            for row, value in zip(self.words, values, strict=True):
                self.cells[row * WIDTH + index] = value

    def rows(self) -> list[Row]:
        """Copies, without their line breaks."""
        starts = range(0, len(self.cells), WIDTH)
        return [[self.cells[start][1:], *self.cells[start + 1 : start + WIDTH]] for start in starts]

    def word_rows(self) -> list[Row]:
        rows = self.rows()
        return [rows[index] for index in self.words]

    def text(self) -> str:
        rows = "\t".join(self.cells).replace("\t\n", "\n")
        return "\n".join(self.comments) + rows + "\n" if self.comments else rows[1:] + "\n"


def parse(block: str, line: int) -> Table:
    """A block of nothing but comments has no cells."""
    found = _COMMENTS.match(block)
    start = found.end() if found else 0
    comments = block[:start].removesuffix("\n").split("\n") if start else []
    body = block[start:]
    if not body:
        return Table(comments, [], ())
    marked = "\n" + body.replace("\n", "\t\n")
    cells = marked.split("\t")
    ids = cells[::WIDTH]
    line += len(comments)
    # Each line break adds a character, so this counts the rows.
    whole = len(cells) == WIDTH * (len(marked) - len(body)) and all(cells)
    if whole and ids == _USUAL_IDS[: len(ids)]:
        return Table(comments, cells, range(len(ids)))
    words = [
        row for row, word_id in enumerate(ids) if word_id[1:].isdigit() or not _NOT_A_WORD.fullmatch(word_id)
    ]
    if not whole or [ids[row] for row in words] != _USUAL_IDS[: len(words)]:
        _check_rows(body, line)
    return Table(comments, cells, words)


def _check_rows(body: str, line: int) -> None:
    expected = 1
    for number, text in enumerate(body.split("\n"), line):
        row = text.split("\t")
        if text.startswith("#"):
            raise LineError(number, "A comment inside a sentence. Is the blank line before it missing?")
        if "\x1b[" in text and len(row) != WIDTH:
            raise LineError(number, "This line has a terminal's colour codes. Save the file without them.")
        if len(row) != WIDTH:
            hint = " Are the tabs spaces?" if len(row) < WIDTH and " " in text else ""
            raise LineError(number, f"{len(row)} columns where CoNLL-U has {WIDTH}.{hint}")
        if not all(row):
            raise LineError(number, f"Column {row.index('') + 1} is empty. CoNLL-U writes _ for no value.")
        if row[0] == str(expected):
            expected += 1
        elif not _NOT_A_WORD.fullmatch(f"\n{row[0]}"):
            raise LineError(
                number,
                f"The word's number is {quoted(row[0])} where {expected} is due. "
                "Is a word missing, or the blank line between two sentences?",
            )


def with_attribute(misc: str, attribute: str, present: bool) -> str:
    parts = [] if misc == MISSING else misc.split("|")
    if (attribute in parts) == present:
        return misc
    return "|".join([part for part in parts if part != attribute] + [attribute] * present) or MISSING


def one_line(text: str) -> str:
    return " ".join(text.replace("\t", " ").splitlines()).strip()
