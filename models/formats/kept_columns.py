"""What a record keeps of a column file, and how that follows a repair of its tokens.

A record from a file with more than tokens and labels keeps the rest under "columns": the comments, the
indices of the token's and the label's columns, and in "cells" every column but the label's, each joined by
tabs. "others" has each multiword token and empty node, as the number of words above it and its cells.
"references" has the indices of the columns that refer to words by number.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skimcoat.models.errors import InputError
from skimcoat.models.formats.checks import MISSING, is_texts
from skimcoat.models.formats.column_references import renumbered
from skimcoat.models.formats.column_rows import NOT_A_WORD, Sentence
from skimcoat.models.formats.comments import DOCSTART
from skimcoat.models.formats.layout import Column, Layout
from skimcoat.models.formats.offsets import old_indices
from skimcoat.models.structures import Json, Label

_DAMAGED_CELL = re.compile(r"\n|\t[ \r]*\t")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=")


class ColumnTable(NamedTuple):
    """One sentence, ready to be written."""

    layout: Layout
    comments: list[str]
    columns: list[Column]
    others: Sequence[tuple[int, list[str]]] = ()


def columns_to_keep(layout: Layout, sentence: Sentence, label: Label | None) -> Json:
    lines, comments, columns, others = sentence
    partial = label is None and layout.label is not None and set(columns[layout.label]) != {MISSING}
    plain = (layout.token, layout.label, len(columns)) in ((0, 1, 2), (0, None, 1))
    if plain and not comments and not partial:
        return None
    held = None if partial else layout.label
    cells = ["" if index == held else "\t".join(column) for index, column in enumerate(columns)]
    if layout.label is None:
        cells.append("")
    label_index = len(columns) if layout.label is None else layout.label
    more = {
        "comments": comments,
        "others": [[bisect(lines, line), row] for line, row in others],
        "references": list(layout.references),
    }
    return {"token": layout.token, "label": label_index, "cells": cells} | {
        key: value for key, value in more.items() if value
    }


def joined_columns(first: Json, second: Json) -> Json:
    """What two sentences kept, for the two as one."""
    length, cells = first["cells"][first["token"]].count("\t") + 1, []
    second = _with_references(second, lambda word: word + length)
    for index, pair in enumerate(zip(first["cells"], second["cells"], strict=True)):
        values, starts = "\t".join(pair).split("\t"), {_counts_from(each.split("\t")) for each in pair}
        if index < first["token"] and len(starts) == 1 and (start := starts.pop()) is not None:
            values = [str(start + at) for at in range(len(values))]
        cells.append("\t".join(values) if all(pair) else "")
    others = [*first.get("others", ()), *([length + at, row] for at, row in second.get("others", ()))]
    return first | {"cells": cells} | ({"others": others} if others else {})


def _referring(kept: Json) -> list[Json]:
    return kept["references"] if isinstance(kept.get("references"), list) else []


def _with_references(kept: Json, moved: Callable[[int], int | None]) -> Json:
    """What a sentence kept, once its words have other numbers."""
    referring = _referring(kept)

    def row(cells: Sequence[str]) -> list[str]:
        return [
            "\t".join(renumbered(cell, moved) for cell in joined.split("\t"))
            if joined and at in referring
            else joined
            for at, joined in enumerate(cells)
        ]

    return kept | {
        "cells": row(kept["cells"]),
        "others": [[above, row(cells)] for above, cells in kept.get("others", ())],
    }


def table_from_kept(kept: Json, tokens: Sequence[str]) -> ColumnTable:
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
    others = kept.get("others", [])
    if not isinstance(others, list) or not all(map(_is_other_row, others)):
        raise damaged
    indices: Sequence[int | None] = range(len(old))
    if old != list(tokens):
        indices = old_indices(old, tokens)
        kept = _with_references(
            kept, {old + 1: new for new, old in enumerate(indices, 1) if old is not None}.get
        )
        columns, others = [joined.split("\t") for joined in kept["cells"]], kept["others"]
        columns = [
            _carried_over(column, indices, may_count=at not in _referring(kept)) if any(column) else column
            for at, column in enumerate(columns)
        ]
        comments = [comment for comment in comments if indices[0] == 0 and not _TEXT_COMMENT.match(comment)]
    return ColumnTable(
        Layout(True, len(cells), kept["token"], label),
        comments,
        columns,
        list(_other_rows(others, indices, columns)),
    )


def _is_other_row(value: Json) -> bool:
    match value:
        case [int(), [str(number), *cells]] if is_texts(cells) and NOT_A_WORD.fullmatch(number):
            return not any("\n" in cell for cell in cells)
    return False


def _other_rows(
    others: Json, indices: Sequence[int | None], columns: Sequence[Column]
) -> Iterator[tuple[int, list[str]]]:
    """Those whose words no repair has touched, with those words' present numbers."""
    now = {old: new for new, old in enumerate(indices)} | {-1: -1}
    for above, (number, *cells) in others if len(columns[0]) == len(indices) else ():
        cells += [MISSING] * (len(columns) - 1 - len(cells))
        first, mark, last = re.split("([-.])", number)
        if mark == "." and above - 1 in now:
            word = now[above - 1]
            yield word + 1, [f"{columns[0][word] if above else 0}.{last}", *cells]
        elif mark == "-" and above >= 0 and above in now:
            start, size = now[above], int(last) - int(first)
            if size >= 0 and all(now.get(above + step) == start + step for step in range(size + 1)):
                yield start, [f"{columns[0][start]}-{columns[0][start + size]}", *cells]


def _carried_over(column: Column, indices: Sequence[int | None], *, may_count: bool) -> Column:
    """After tokens were split or merged, untouched ones keep their values, and token numbers are redone."""
    if may_count and (first := _counts_from(column)) is not None:
        return [str(first + index) for index in range(len(indices))]
    return [MISSING if index is None else column[index] for index in indices]


def _counts_from(column: Column) -> int | None:
    counts = (first for first in (0, 1) if all(value == str(at) for at, value in enumerate(column, first)))
    return next(counts, None)
