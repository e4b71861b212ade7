"""A token on each line, and a blank line after each sentence.

A record from a file with more than tokens and labels keeps the rest under "columns": the comments, the places
of the token and the label, and in "cells" each other column's values, joined by tabs.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat, takewhile
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.formats.checks import MISSING, TagColumn, check_tokens, is_texts, token_task, unwritable
from skimcoat.models.formats.comments import DOCSTART, Comments
from skimcoat.models.formats.layout import Column, Layout, find_columns, find_layout, token_column
from skimcoat.models.formats.lines import BOM, LineError, blocks, fields, peek
from skimcoat.models.protocols import ReadOptions, Task, TokenTask
from skimcoat.models.structures import Json, Label, Record

_PLAIN = Layout(tabs=True, width=2, token=0, label=1)


class _Table(NamedTuple):
    """One sentence, ready to be written."""

    layout: Layout
    comments: list[str]
    columns: list[Column]


class Columns:
    name = "columns"
    suffixes: Sequence[str] = (".txt", ".conll", ".iob", ".iob2", ".bio", ".tsv")

    def read(self, lines: Iterable[str], task: Task, options: ReadOptions) -> Iterator[Record]:
        tagger = token_task(task, self.name)
        head, lines = peek(lines)
        layout = find_layout(head, tagger, options)
        tags, comments = TagColumn(tagger, options), Comments()
        all_empty = None
        for line, above, columns in _sentences(lines, layout, options.max_tokens):
            tokens = tuple(columns[layout.token])
            try:
                check_tokens(tokens, task, options.max_tokens)
            except InputError as error:
                raise LineError(line, error) from None
            label = None
            if layout.label is not None:
                label = tags.label(columns[layout.label], line, range(len(tokens)))
            if label is not None and all_empty is not False:
                all_empty = not label
            sentence_id, extra = comments.read(above)
            if kept := _keep(layout, above, columns, label):
                extra[self.name] = kept
            yield Record(tokens, label, sentence_id, extra, line)
        if all_empty and options.labelled is None:
            raise InputError(
                "Every tag is O, which may mean that there are no spans or that nobody has looked. "
                "Say which: import it as labelled or as pool, or convert it with --labelled or --unlabelled."
            )

    def lacks(self, task: Task) -> str:
        return "Column files hold no roles, original spacing or ids, beyond the comments they came with."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        tagger = token_task(task, self.name)
        tables = []
        for position, record in enumerate(records, 1):
            try:
                tables.append(_table(record, tagger))
            except InputError as error:
                raise unwritable(record, position, str(error)) from None
        if len({table.layout for table in tables}) > 1 or _misread(tables):
            tables = [_plain(table) for table in tables]
        if _misread(tables):
            tables = [_numbered(table) for table in tables]
        return (line for table in tables for line in _lines(table))


def _sentences(
    lines: Iterable[str], layout: Layout, max_tokens: int
) -> Iterator[tuple[int, list[str], list[Column]]]:
    """The line of each sentence's first token, the comments above it, and its columns."""
    above: list[str] = []
    for line, block in blocks(lines, max_tokens):
        if block[0][0] in "#-":
            comments = [comment.rstrip() for comment in takewhile(layout.is_comment, block)]
            above += comments
            line, block = line + len(comments), block[len(comments) :]
        if block:
            columns = _split(block, layout, line)
            if DOCSTART in columns[0]:
                raise LineError(line + columns[0].index(DOCSTART), f"Put a blank line before {DOCSTART}.")
            yield line, above, columns
            above = []


def _split(block: list[str], layout: Layout, line: int) -> list[Column]:
    text = "".join(block)
    separator, other = "\t " if layout.tabs else " \t"
    if other not in text and set(map(str.count, block, repeat(separator))) == {layout.width - 1}:
        cells = text[:-1].replace("\n", separator).split(separator)
        if all(cells):
            return [cells[index :: layout.width] for index in range(layout.width)]
    rows = list(map(layout.split, block))
    for number, row in enumerate(rows, line):
        if len(row) != layout.width:
            hint = "Tabs separate its columns." if layout.tabs else "Only tabs let a token hold a space."
            raise LineError(
                number,
                f"{len(row)} column{'s' * (len(row) > 1)} where this file has {layout.width}: "
                f"{quoted(block[number - line].strip())}. "
                + (hint if len(fields(block[number - line])) >= layout.width else "Write _ for no value."),
            )
    return list(zip(*rows, strict=True))


def _keep(layout: Layout, comments: list[str], columns: list[Column], label: Label | None) -> Json:
    partial = label is None and layout.label is not None and set(columns[layout.label]) != {MISSING}
    if (
        not comments
        and not partial
        and (layout.token, layout.label, layout.width) in ((0, 1, 2), (0, None, 1))
    ):
        return None
    held = (layout.token,) if partial else (layout.token, layout.label)
    cells = ["" if index in held else "\t".join(column) for index, column in enumerate(columns)]
    if layout.label is None:
        cells.append("")
    place = layout.width if layout.label is None else layout.label
    return {"token": layout.token, "label": place, "cells": cells} | (
        {"comments": comments} if comments else {}
    )


def _table(record: Record, task: TokenTask) -> _Table:
    length = len(record.tokens)
    kept = record.extra.get(Columns.name)
    table = _Table(_PLAIN, [], [(), ()]) if kept is None else _kept_table(kept, length)
    for token in record.tokens:
        if token == DOCSTART or token != token.strip(" ") or token.startswith(f"{DOCSTART} "):
            raise InputError(f"a column file cannot give back the token {quoted(token)}.")
    table.columns[table.layout.token] = record.tokens
    place = table.layout.label or 0
    if record.label is not None:
        table.columns[place] = task.to_tags(record.label, length)
    elif MISSING not in table.columns[place]:
        table.columns[place] = [MISSING] * length
    if table.layout.is_comment("\t".join(column[0] for column in table.columns)):
        raise InputError("its first line would be read as a comment.")
    return table


def _kept_table(kept: Json, length: int) -> _Table:
    """What was kept may have come through JSONL, so none of it is taken on trust."""
    damaged = InputError('its "columns" key does not hold columns for these tokens. Remove the key.')
    if (
        not isinstance(kept, dict)
        or not is_texts(kept.get("cells"))
        or not is_texts(kept.get("comments", []))
    ):
        raise damaged
    token, label, cells = kept.get("token"), kept.get("label"), kept["cells"]
    if token == label or not all(type(place) is int and 0 <= place < len(cells) for place in (token, label)):
        raise damaged
    columns: list[Column] = [joined.split("\t") for joined in cells]
    for index, column in enumerate(columns):
        if index in (token, label) and not cells[index]:
            continue
        if len(column) != length or "\n" in cells[index] or not all(cell.strip(" \r") for cell in column):
            raise damaged
    comments = kept.get("comments", [])
    if any("\n" in comment or not comment.startswith(("#", DOCSTART)) for comment in comments):
        raise damaged
    return _Table(Layout(True, len(cells), kept["token"], label), comments, columns)


def _plain(table: _Table) -> _Table:
    layout = table.layout
    return _Table(_PLAIN, table.comments, [table.columns[layout.token], table.columns[layout.label or 0]])


def _numbered(table: _Table) -> _Table:
    """Where the tokens are mostly numbers, a true count goes before them."""
    numbers = [str(number) for number in range(1, len(table.columns[0]) + 1)]
    return _Table(Layout(True, 3, 1, 2), table.comments, [numbers, *table.columns])


def _misread(tables: list[_Table]) -> bool:
    """Whether a reader would look for the tokens in another column, or take a character off the first."""
    if not tables:
        return False
    head, _ = peek(line for table in tables for line in _lines(table))
    layout, (_, columns) = tables[0].layout, find_columns(head)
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
