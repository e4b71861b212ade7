"""What a sentence's chart is made from: the spans that may be brackets, and its share of the grammar."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.compiled import kernel, step

LEFT, RIGHT = 0, 1
START, END, FIRST, LAST, SPLITS, SPLITS_END = range(6)
EMPTY = 0


class Cells(NamedTuple):
    """The spans that may be brackets, each after its parts. The first is empty, and the last is the goal."""

    spans: Ints
    """[cells, 6] the span, the words from FIRST to LAST that it may join, and its range of `splits`."""
    splits: Ints
    """[splits, 2] the cells on the left and on the right."""


@kernel
def find_cells(allowed: NDArray[np.bool_], spans: Ints, splits: Ints) -> tuple[int, int]:
    """Fills `Cells` from `allowed[start, end]`. A single word is always allowed. Returns the rows used."""
    length = len(allowed) - 1
    numbers = np.zeros((length + 1, length + 1), np.int32)
    cell, used = 1, 0
    for width in range(1, length + 1):
        for start in range(length + 1 - width):
            end, before = start + width, used
            for middle in range(start + 1, end if allowed[start, end] else start):
                left, right = numbers[start, middle], numbers[middle, end]
                if left and right:
                    splits[used, 0], splits[used, 1] = left, right
                    spans[left, LAST], spans[right, FIRST] = end, start
                    used += 1
            if width == 1 or used > before:
                numbers[start, end] = cell
                _describe(spans[cell], start, end, before, used)
                cell += 1
    before = used
    for middle in range(length + 1):
        left, right = numbers[0, middle], numbers[middle, length]
        if (left or middle == 0) and (right or middle == length):
            splits[used, 0], splits[used, 1] = left, right
            used += 1
    _describe(spans[cell], 0, length, before, used)
    return cell + 1, used


@step
def _describe(span: Ints, start: int, end: int, splits: int, splits_end: int) -> None:
    span[START], span[END], span[FIRST], span[LAST] = start, end, start, end
    span[SPLITS], span[SPLITS_END] = splits, splits_end


@kernel
def exchange(table: Floats, anchors: Ints, sides: Ints, weights: Floats, collect: bool) -> None:
    """Copies a table's entries into a sentence's `weights`, or with `collect` adds those to the table.

    The table has a row for each outcome, no adjunction last. Its columns are [site, anchor, side], and
    then the initial tree's two sites.
    """
    length, sites, trees = len(anchors), len(sides), 2 * (len(table) - 1)
    for word in range(length + 1):
        row = table[anchors[word] if word < length else len(table) - 1]
        for site in range(sites):
            first = word + 1 if word < length and sides[site] == LEFT else 0
            for host in range(first, length if sides[site] == LEFT else word):
                _exchange(row, site * trees + 2 * anchors[host], weights[site, word], 2 * host, collect)
        _exchange(row, sites * trees, weights[sites, word], 0, collect)


@step
def _exchange(row: Floats, column: int, weights: Floats, tree: int, collect: bool) -> None:
    for side in range(2):
        if collect:
            row[np.uint64(column + side)] += weights[np.uint64(tree + side)]
        else:
            weights[np.uint64(tree + side)] = row[np.uint64(column + side)]
