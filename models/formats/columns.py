"""A token on each line, and a blank line after each sentence.

A record from a file with more than tokens and labels keeps the rest under "columns": the comments, the
indices of the token's and the label's columns, and in "cells" every column but the label's, each joined by
tabs. Spans that were not in IOB2 keep their "scheme".
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import (
    MISSING,
    TagColumn,
    check_tokens,
    is_texts,
    token_task,
    unless_all_empty,
    unwritable,
)
from skimcoat.models.formats.comments import (
    DOCSTART,
    Comments,
    note_role,
    prediction_comments,
    take_prediction,
)
from skimcoat.models.formats.layout import Column, Layout, find_columns, find_layout, token_column
from skimcoat.models.formats.lines import BOM, LineError, Source, blocks, fields, head_of
from skimcoat.models.formats.offsets import old_indices
from skimcoat.models.formats.schemes import DEFAULT, SCHEMES, in_scheme
from skimcoat.models.formats.spool import spooled
from skimcoat.models.protocols import ReadOptions, Task, TokenTask
from skimcoat.models.structures import Json, Label, Record
from skimcoat.models.tasks.task import writes_chunks

_DAMAGED_CELL = re.compile(r"\n|\t[ \r]*\t")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=")
_PLAIN = Layout(tabs=True, width=2, token=0, label=1)


class _Table(NamedTuple):
    """One sentence, ready to be written."""

    layout: Layout
    comments: list[str]
    columns: list[Column]


@dataclass
class Columns:
    scheme: str | None = None
    """How spans are written. None takes the scheme that all the items came in, or else IOB2."""
    name: str = "columns"
    suffixes: Sequence[str] = (".txt", ".conll", ".iob", ".iob2", ".bio")

    def read(self, source: Source, task: Task, options: ReadOptions) -> Iterator[Record]:
        return unless_all_empty(_records(source, token_task(task, self.name), options), options)

    def lacks(self, task: Task) -> str:
        return "Column files hold no original spacing, and no ids but those in their own comments."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        tagger = token_task(task, self.name)
        layouts, schemes = set[Layout](), set[str]()

        def all_tables() -> Iterator[_Table]:
            for position, record in enumerate(records, 1):
                try:
                    table = _table(record, tagger)
                except InputError as error:
                    raise unwritable(record, position, str(error)) from None
                layouts.add(table.layout)
                schemes.add(record.extra["scheme"] if record.extra.get("scheme") in SCHEMES else DEFAULT)
                yield table

        with spooled(all_tables()) as tables:
            scheme = self.scheme or (schemes.pop() if len(schemes) == 1 else DEFAULT)
            shapes = [_plain] if len(layouts) > 1 else [_as_kept, _plain]
            shape = next((shape for shape in shapes if not _would_be_misread(map(shape, tables))), _numbered)
            respell = scheme != DEFAULT and writes_chunks(task)
            for table in map(shape, tables):
                if respell:
                    label_index = table.layout.label or 0
                    table.columns[label_index] = in_scheme(table.columns[label_index], scheme)
                yield "".join(_lines(table))


def _records(source: Source, task: TokenTask, options: ReadOptions) -> Iterator[Record]:
    layout = find_layout(source.head, task, options)
    tags, comments = TagColumn(task, options), Comments()
    for line, above, columns in _sentences(source, layout, options.max_tokens):
        tokens = tuple(columns[layout.token])
        try:
            check_tokens(tokens, task, options.max_tokens)
        except InputError as error:
            raise LineError(line, error) from None
        label = None
        if layout.label is not None:
            label = tags.label(columns[layout.label], line, range(len(tokens)))
        sentence_id, extra = comments.read(above) if above or comments.document else (None, {})
        extra |= take_prediction(above) if above else {}
        if kept := _columns_to_keep(layout, above, columns, label):
            extra[Columns.name] = kept
        if layout.scheme != DEFAULT:
            extra["scheme"] = layout.scheme
        yield Record(tokens, label, sentence_id, extra, line)


def _sentences(
    source: Source, layout: Layout, max_tokens: int
) -> Iterator[tuple[int, list[str], list[Column]]]:
    """The line of each sentence's first token, the comments above it, and its columns."""
    above: list[str] = []
    for line, block in blocks(source, max_tokens):
        if block[0] in "#-":
            rows = block.split("\n")
            comments = [comment.rstrip() for comment in takewhile(layout.is_comment, rows)]
            above += comments
            line, block = line + len(comments), "\n".join(rows[len(comments) :])
            if len(above) > max(max_tokens, 1000):
                raise LineError(line, f"No sentence follows the last {len(above):,} comments.")
        if block:
            columns = _split(block, layout, line)
            if DOCSTART in block and DOCSTART in columns[0]:
                raise LineError(line + columns[0].index(DOCSTART), f"Put a blank line before {DOCSTART}.")
            yield line, above, columns
            above = []


def _split(block: str, layout: Layout, line: int) -> list[Column]:
    separator, other = "\t " if layout.tabs else " \t"
    if other not in block and "\r" not in block:
        # With each line break as a cell of its own, the breaks show whether the rows are even.
        cells = block.replace("\n", f"{separator}\n{separator}").split(separator)
        step, breaks = layout.width + 1, block.count("\n")
        even = len(cells) + 1 == step * (breaks + 1) and cells[layout.width :: step].count("\n") == breaks
        if even and all(cells):
            return [cells[index::step] for index in range(layout.width)]
    lines = block.split("\n")
    rows = list(map(layout.split, lines))
    for number, (row, text) in enumerate(zip(rows, lines, strict=True), line):
        if len(row) != layout.width:
            hint = "Tabs separate its columns." if layout.tabs else "Only tabs let a token hold a space."
            raise LineError(
                number,
                f"{len(row)} column{'s' * (len(row) > 1)} where this file has {layout.width}: "
                f"{quoted(text.strip())}. "
                + (hint if len(fields(text)) >= layout.width else "Write _ for no value."),
            )
    return list(zip(*rows, strict=True))


def _columns_to_keep(layout: Layout, comments: list[str], columns: list[Column], label: Label | None) -> Json:
    partial = label is None and layout.label is not None and set(columns[layout.label]) != {MISSING}
    plain = (layout.token, layout.label, layout.width) in ((0, 1, 2), (0, None, 1))
    if plain and not comments and not partial:
        return None
    held = None if partial else layout.label
    cells = ["" if index == held else "\t".join(column) for index, column in enumerate(columns)]
    if layout.label is None:
        cells.append("")
    label_index = layout.width if layout.label is None else layout.label
    return {"token": layout.token, "label": label_index, "cells": cells} | (
        {"comments": comments} if comments else {}
    )


def _table(record: Record, task: TokenTask) -> _Table:
    length = len(record.tokens)
    kept = record.extra.get(Columns.name)
    table = _Table(_PLAIN, [], [(), ()]) if kept is None else _kept_table(kept, record.tokens)
    for token in record.tokens:
        if token == DOCSTART or token != token.strip(" ") or token.startswith(f"{DOCSTART} "):
            raise InputError(f"a column file cannot give back the token {quoted(token)}.")
    table.columns[table.layout.token] = record.tokens
    label_index = table.layout.label or 0
    if record.label is not None:
        table.columns[label_index] = task.codec.to_tags(record.label, length)
    elif MISSING not in table.columns[label_index]:
        table.columns[label_index] = [MISSING] * length
    if table.layout.is_comment("\t".join(column[0] for column in table.columns)):
        raise InputError("its first line would be read as a comment.")
    comments = [*table.comments, *prediction_comments(record)]
    note_role(comments, record)
    return table._replace(comments=comments)


def _kept_table(kept: Json, tokens: Sequence[str]) -> _Table:
    """What was kept may have come through JSONL, so none of it is taken on trust."""
    damaged = InputError('its "columns" key does not hold the columns of a sentence. Remove the key.')
    if not (isinstance(kept, dict) and is_texts(kept.get("cells")) and is_texts(kept.get("comments", []))):
        raise damaged
    token, label, cells = kept.get("token"), kept.get("label"), kept["cells"]
    if token == label or not all(type(each) is int and 0 <= each < len(cells) for each in (token, label)):
        raise damaged
    columns: list[Column] = [joined.split("\t") for joined in cells]
    old = columns[kept["token"]] if cells[token] else list(tokens)
    for index, column in enumerate(columns):
        if index in (token, label) and not cells[index]:
            continue
        if len(column) != len(old) or _DAMAGED_CELL.search(f"\t{cells[index]}\t"):
            raise damaged
    comments = kept.get("comments", [])
    if any("\n" in comment or not comment.startswith(("#", DOCSTART)) for comment in comments):
        raise damaged
    if old != list(tokens):
        indices = old_indices(old, tokens)
        columns = [_carried_over(column, indices) if any(column) else column for column in columns]
        comments = [comment for comment in comments if indices[0] == 0 and not _TEXT_COMMENT.match(comment)]
    return _Table(Layout(True, len(cells), kept["token"], label), comments, columns)


def _carried_over(column: Column, indices: Sequence[int | None]) -> Column:
    """After tokens were split or merged, untouched ones keep their values, and token numbers are redone."""
    for first in (0, 1):
        if column == [str(first + index) for index in range(len(column))]:
            return [str(first + index) for index in range(len(indices))]
    return [MISSING if index is None else column[index] for index in indices]


def _as_kept(table: _Table) -> _Table:
    return table


def _plain(table: _Table) -> _Table:
    layout = table.layout
    return _Table(_PLAIN, table.comments, [table.columns[layout.token], table.columns[layout.label or 0]])


def _numbered(table: _Table) -> _Table:
    """Where the tokens are mostly numbers, a true count goes before them."""
    numbers = [str(number) for number in range(1, len(table.columns[0]) + 1)]
    return _Table(Layout(True, 3, 1, 2), table.comments, [numbers, *_plain(table).columns])


def _would_be_misread(tables: Iterator[_Table]) -> bool:
    """Whether a reader would look for the tokens in another column, or take a character off the first."""
    first = next(tables, None)
    if first is None:
        return False
    head = head_of(line for table in chain([first], tables) for line in _lines(table))
    layout, (_, columns) = first.layout, find_columns(head)
    named = layout.label if (layout.label or 0) < layout.token else None
    return not columns or head[0].startswith(BOM) or token_column(columns, named) != layout.token


def _lines(table: _Table) -> Iterator[str]:
    for comment in table.comments:
        if comment.startswith(DOCSTART):
            yield "\t".join([DOCSTART, *fields(comment)[1:]]) + "\n"
            yield "\n"
        elif table.layout.is_comment(comment):
            yield f"{comment}\n"
        else:
            yield f"# {' '.join(fields(comment[1:])) or '#'}\n"
    for row in zip(*table.columns, strict=True):
        yield "\t".join(row) + "\n"
    yield "\n"
