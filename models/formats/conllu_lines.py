"""The lines of one CoNLL-U sentence: taking them apart, and making them for tokens that have none."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import MISSING
from skimcoat.models.formats.lines import LineError
from skimcoat.models.formats.offsets import old_indices, token_offsets
from skimcoat.models.structures import Record

WIDTH = 10
FORM, _HEAD, _MISC = 1, 6, 9
_NO_SPACE = "SpaceAfter=No"
_NOT_A_WORD = re.compile(r"\n[0-9]{1,9}[-.][0-9]{1,9}")
_COMMENTS = re.compile(r"(?:#.*\n)*+(?:#.*)?")
_REWRITTEN = re.compile(r"#\s*(sent_id|text|newdoc)( id)?\s*(=|$)")
_USUAL_IDS = [f"\n{number}" for number in range(1, 200)]


class Table(NamedTuple):
    comments: list[str]
    cells: list[str]
    """[rows * WIDTH] The first of each row starts with a line break."""
    words: Sequence[int]
    """The rows that are neither multiword tokens nor empty nodes."""

    def column(self, index: int) -> list[str]:
        values = self.cells[index::WIDTH]
        return values if len(values) == len(self.words) else [values[row] for row in self.words]

    def fill(self, index: int, values: Sequence[str]) -> None:
        if len(self.cells) == len(self.words) * WIDTH:
            self.cells[index::WIDTH] = values
        else:
            for row, value in zip(self.words, values, strict=True):
                self.cells[row * WIDTH + index] = value

    def row(self, number: int) -> list[str]:
        return self.cells[number * WIDTH : (number + 1) * WIDTH]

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


def new_table(record: Record, sentence_id: str, old: Table | None) -> Table:
    """`old` holds the lines from before the tokens were split or merged. Its dependencies no longer hold."""
    for token in record.tokens:
        if token != token.strip(" "):
            raise InputError(f"CoNLL-U allows no space at either end of the token {quoted(token)}.")
    rows = [[f"\n{number}", token, *[MISSING] * (WIDTH - 2)] for number, token in enumerate(record.tokens, 1)]
    surface, kept_comments = rows, []
    if old:
        indices = old_indices(old.column(FORM), record.tokens)
        kept_comments = [
            comment
            for comment in old.comments
            if not _REWRITTEN.match(comment) and (indices[0] == 0 or "newpar" not in comment)
        ]
        rows, surface = _carried_over(rows, old, indices)
    text = _mark_spaces(surface, one_line(record.extra.get("text") or ""))
    words = [number for number, row in enumerate(rows) if "-" not in row[0]]
    comments = [*kept_comments, f"# sent_id = {sentence_id}", f"# text = {text}"]
    return Table(comments, [cell for row in rows for cell in row], words)


def _carried_over(
    words: list[list[str]], old: Table, indices: list[int | None]
) -> tuple[list[list[str]], list[list[str]]]:
    """All the rows, and those that spell the text. Untouched words and multiword tokens keep their cells."""
    multiwords = dict(_multiwords(old))
    rows, surface, covered = [], [], 0
    for index, (row, before) in enumerate(zip(words, indices, strict=True)):
        if before is not None:
            old_row = old.row(old.words[before])
            row[FORM:_HEAD], row[_MISC] = old_row[FORM:_HEAD], old_row[_MISC]
            size, cells = multiwords.get(before, (0, []))
            if 1 < size <= len(indices) and indices[index : index + size] == [*range(before, before + size)]:
                rows.append([f"\n{index + 1}-{index + size}", *cells[FORM:]])
                surface.append(rows[-1])
                covered = index + size
        rows.append(row)
        if index >= covered:
            surface.append(row)
    return rows, surface


def _multiwords(table: Table) -> Iterator[tuple[int, tuple[int, list[str]]]]:
    """The index of each one's first word, with its number of words and its row."""
    for number, word_id in enumerate(table.cells[::WIDTH]):
        if "-" in word_id:
            first, last = map(int, word_id.split("-"))
            yield first - 1, (last - first + 1, table.row(number))


def _mark_spaces(rows: list[list[str]], text: str) -> str:
    """Makes SpaceAfter agree with the text. Returns that text, or a new one if the rows do not spell it."""
    forms = [row[FORM] for row in rows]
    offsets = token_offsets(text, forms)
    joined = [end == start for (_, end), (start, _) in pairwise(offsets or ())]
    for index, row in enumerate(rows):
        no_space = index < len(joined) and joined[index]
        if no_space or row[_MISC] != MISSING:
            others = [part for part in row[_MISC].split("|") if part not in (MISSING, _NO_SPACE)]
            row[_MISC] = "|".join(others + [_NO_SPACE] * no_space) or MISSING
    return text if offsets else one_line(" ".join(forms))


def one_line(text: str) -> str:
    return " ".join(text.replace("\t", " ").splitlines()).strip()
