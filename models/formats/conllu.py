"""CoNLL-U, as specified by Universal Dependencies.

A record keeps its sentence's lines under "conllu", with the label's column blanked: the label has one home.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import (
    MISSING,
    TagColumn,
    cannot_hold,
    check_tokens,
    token_task,
    unwritable,
)
from skimcoat.models.formats.comments import Comments
from skimcoat.models.formats.lines import LineError, blocks
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import Record

WIDTH = 10
_FORM = 1
_COLUMNS = {"upos": 3, "xpos": 4}
_COLUMN_NAMES = {"upos": "upos", "4": "upos", "xpos": "xpos", "5": "xpos"}
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")
_USUAL_IDS = [str(number) for number in range(1, 200)]


class _Table(NamedTuple):
    """One sentence's lines."""

    comments: list[str]
    cells: list[str]
    """[rows * WIDTH] The last of each row ends in a line break."""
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

    def text(self) -> str:
        return "".join(self.comments) + "\t".join(self.cells).replace("\n\t", "\n")


class Conllu:
    name = "conllu"
    suffixes: Sequence[str] = (".conllu",)

    def read(self, lines: Iterable[str], task: Task, options: ReadOptions) -> Iterator[Record]:
        holds_labels = self.name in task.formats
        if not holds_labels and options.labelled is not False:
            raise InputError(f"{cannot_hold(self.name, task)} As a pool, its words alone can be read.")
        column = _COLUMN_NAMES.get((options.label_column or "upos").lower())
        if column is None:
            raise InputError(
                f"--label-column is {quoted(options.label_column)}, "
                "but CoNLL-U has its tags in upos (4) or xpos (5)."
            )
        tags, comments = TagColumn(token_task(task, self.name), options), Comments()
        for line, table in _tables(lines, options.max_tokens):
            tokens = tuple(table.column(_FORM))
            try:
                check_tokens(tokens, task, options.max_tokens)
            except InputError as error:
                raise LineError(line, error) from None
            label = None
            if holds_labels:
                label = tags.label(table.column(_COLUMNS[column]), line + len(table.comments), table.words)
            if label is not None:
                table.fill(_COLUMNS[column], [MISSING] * len(tokens))
            sentence_id, extra = comments.read(table.comments)
            extra[self.name] = {"column": column, "lines": table.text()}
            yield Record(tokens, label, sentence_id, extra, line)

    def lacks(self, task: Task) -> str:
        return "CoNLL-U holds no roles, so evaluation items look like training items."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        tagger = token_task(task, self.name)
        records = list(records)
        column = next(filter(None, map(_kept_column, records)), "upos")
        comments, ids = Comments(), set[str]()
        for position, record in enumerate(records, 1):
            try:
                kept = record.extra.get(self.name) not in (None, {"column": _kept_column(record)})
                table = _kept_table(record) if kept else _new_table(record, _new_id(record, position, ids))
            except InputError as error:
                raise unwritable(record, position, str(error)) from None
            ids.add(comments.read(table.comments)[0] or "")
            document = _one_line(record.extra.get("document") or "")
            if document and document != comments.document and not any(map(_opens_document, table.comments)):
                table.comments.insert(0, f"# newdoc id = {document}\n")
                comments.read(table.comments)
            if record.label is not None:
                table.fill(_COLUMNS[column], tagger.to_tags(record.label, len(record.tokens)))
            elif MISSING not in table.column(_COLUMNS[column]):
                table.fill(_COLUMNS[column], [MISSING] * len(record.tokens))
            yield table.text() + "\n"


def aim(record: Record, label_column: str | None) -> Record:
    """The record with its label bound for the column `upos` or `xpos`, if it came from no CoNLL-U file."""
    column = (label_column or "").lower()
    if column not in _COLUMNS:
        return record
    return replace(record, extra={Conllu.name: {"column": column}, **record.extra})


def _tables(lines: Iterable[str], max_tokens: int) -> Iterator[tuple[int, _Table]]:
    """Comments that stand apart go with the next sentence."""
    waiting: list[str] = []
    line = 1
    for line, block in blocks(lines, max_tokens):
        if block[-1][0] == "#" and all(row[0] == "#" for row in block):
            waiting += block
            continue
        start = line - len(waiting)
        yield start, _parse(waiting + block, start)
        waiting = []
    if waiting:
        raise LineError(line, "No sentence follows these comments. Is the file cut short?")


def _parse(block: list[str], line: int) -> _Table:
    start = next((index for index, row in enumerate(block) if row[0] != "#"), len(block))
    rows = block[start:]
    cells = "\t".join(rows).split("\t")
    if set(map(str.count, rows, repeat("\t"))) != {WIDTH - 1}:
        for number, row in enumerate(rows, line + start):
            if row[0] == "#":
                raise LineError(number, "A comment inside a sentence. Is the blank line before it missing?")
            if (width := row.count("\t") + 1) != WIDTH:
                hint = " Are the tabs spaces?" if width < WIDTH and " " in row else ""
                raise LineError(number, f"{width} columns where CoNLL-U has {WIDTH}.{hint}")
    if not all(cells):
        row_index, index = divmod(cells.index(""), WIDTH)
        raise LineError(
            line + start + row_index, f"Column {index + 1} is empty. CoNLL-U writes _ for no value."
        )
    return _Table(block[:start], cells, _word_rows(cells[::WIDTH], line + start))


def _word_rows(ids: list[str], line: int) -> Sequence[int]:
    if ids == _USUAL_IDS[: len(ids)]:
        return range(len(ids))
    words = [
        row for row, word_id in enumerate(ids) if word_id.isdigit() or not _NOT_A_WORD.fullmatch(word_id)
    ]
    if [ids[row] for row in words] != _USUAL_IDS[: len(words)]:
        for due, row in enumerate(words, 1):
            if ids[row] != str(due):
                raise LineError(
                    line + row,
                    f"The word's number is {quoted(ids[row])} where {due} is due. "
                    "Is a word missing, or the blank line between two sentences?",
                )
    return words


def _kept_column(record: Record) -> str | None:
    kept = record.extra.get(Conllu.name)
    return _COLUMN_NAMES.get(str(kept.get("column"))) if isinstance(kept, dict) else None


def _kept_table(record: Record) -> _Table:
    """The kept lines may have come through JSONL, so they are read as strictly as a file."""
    text = record.extra[Conllu.name].get("lines") if _kept_column(record) else None
    if isinstance(text, str) and text.endswith("\n"):
        try:
            table = _parse([f"{row}\n" for row in text[:-1].split("\n")], 1)
        except LineError:
            pass
        else:
            if tuple(table.column(_FORM)) == record.tokens:
                return table
    raise InputError('its "conllu" key does not hold CoNLL-U lines for these tokens. Remove the key.')


def _new_id(record: Record, position: int, taken: set[str]) -> str:
    """A sent_id is unique and has no white space."""
    name = "_".join(str("" if record.id is None else record.id).split()) or str(position)
    while name in taken:
        name = f"{name}-{position}"
    return name


def _new_table(record: Record, sentence_id: str) -> _Table:
    text = _one_line(record.extra.get("text") or "")
    joined = _joined_to_next(record.tokens, text)
    if joined is None:
        text, joined = _one_line(" ".join(record.tokens)), [False] * len(record.tokens)
    cells: list[str] = []
    for number, (token, no_space) in enumerate(zip(record.tokens, joined, strict=True), 1):
        if token != token.strip(" "):
            raise InputError(f"CoNLL-U allows no space at either end of the token {quoted(token)}.")
        cells += (str(number), token, *[MISSING] * (WIDTH - 3), "SpaceAfter=No\n" if no_space else "_\n")
    return _Table([f"# sent_id = {sentence_id}\n", f"# text = {text}\n"], cells, range(len(record.tokens)))


def _joined_to_next(tokens: Sequence[str], text: str) -> list[bool] | None:
    """Whether no space follows each token in `text`, or None if the tokens do not spell it."""
    joined = []
    for token in tokens:
        if not text.startswith(token):
            return None
        rest = text[len(token) :]
        text = rest.lstrip()
        joined.append(bool(rest) and text == rest)
    return None if text else joined


def _one_line(text: str) -> str:
    return " ".join(text.replace("\t", " ").splitlines()).strip()


def _opens_document(comment: str) -> bool:
    return comment.lstrip("# ").startswith("newdoc")
