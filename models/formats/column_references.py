"""The columns of a column file that refer to words by their numbers, as HEAD and DEPS do."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from skimcoat.models.formats.checks import MISSING

_REFERENCE = re.compile(r"([0-9]{1,9})((?:[.:].*)?)", re.DOTALL)
"""One of the parts of a cell that bars separate: `4`, `4:nsubj` or `4.1:nsubj`."""
_LEAST_SHARE = 0.9


def referring_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The first column numbers each sentence's words from 1."""
    rows = [row for row in zip(*columns, strict=True) if row[0].isdecimal()]
    starts = [index for index, row in enumerate(rows) if row[0] == "1"]
    sentences = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
    others = range(1, len(columns))
    heads = [at for at in others if _hold_heads([[row[at] for row in each] for each in sentences])]
    if not heads:
        return []
    # Enhanced dependencies repeat most of the basic ones.
    repeating = (
        at for at in others if 2 * sum(f"|{row[heads[0]]}:" in f"|{row[at]}" for row in rows) > len(rows)
    )
    return [*heads, *repeating]


def _hold_heads(sentences: Sequence[Sequence[str]]) -> bool:
    """Numbered classes fail this: they have many zeros, and now and then a word's own number."""
    filled = [cells for cells in sentences if set(cells) != {MISSING}]
    few_roots = 2 * sum(cells.count("0") for cells in filled) <= sum(map(len, filled))
    return few_roots and sum(map(_are_heads, filled)) > _LEAST_SHARE * len(filled)


def _are_heads(cells: Sequence[str]) -> bool:
    numbers = set(map(str, range(len(cells) + 1)))
    return "0" in cells and all(cell in numbers and cell != str(word) for word, cell in enumerate(cells, 1))


def renumbered(cell: str, moved: Callable[[int], int | None]) -> str:
    """`moved` gives a word's new number. A reference to a word that has none is dropped."""

    def new(part: str) -> str | None:
        found = _REFERENCE.fullmatch(part)
        if not found or not int(found[1]):
            return part
        return None if (word := moved(int(found[1]))) is None else f"{word}{found[2]}"

    return "|".join(filter(None, map(new, cell.split("|")))) or MISSING
