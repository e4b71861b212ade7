"""One sentence's derivations, within the spans that may be brackets."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.insertion import chart as kernels
from skimcoat.models.kernels.insertion.cells import END, SPLITS_END, Cells, exchange, find_cells

Range = tuple[int, int]
Allowed = NDArray[np.bool_]
"""[n + 1, n + 1] by start and end."""


def uncrossing(length: int, brackets: Iterable[Range]) -> Allowed:
    """A binary tree that keeps to these spans has all the brackets."""
    allowed = np.ones((length + 1, length + 1), np.bool_)
    for start, end in brackets:
        allowed[:start, start + 1 : end] = allowed[start + 1 : end, end + 1 :] = False
    return allowed


def cells_of(allowed: Allowed) -> Cells:
    size = len(allowed)
    spans, splits = (
        np.zeros((size**2, SPLITS_END + 1), np.int32),
        np.empty((size**3 // 6 + size, 2), np.int32),
    )
    cells, used = find_cells(allowed, spans, splits)
    return Cells(spans[:cells].copy(), splits[:used].copy())


@lru_cache(maxsize=64)
def all_cells(length: int) -> Cells:
    return cells_of(uncrossing(length, ()))


def entries(table: Floats, anchors: Ints, sides: Ints) -> Floats:
    """A sentence's part of a table, in the shape of a chart's weights."""
    weights = np.zeros((len(sides) + 1, len(anchors) + 1, 2 * len(anchors)))
    exchange(table, anchors, sides, weights, False)
    return weights


class Outside(NamedTuple):
    uses: Floats
    """Like the weights: how often a derivation is expected to use each."""
    shares: Floats
    """By start and end, for all but single words and the whole sentence. See `kernels.outside`."""


class Inside:
    """The sum over the derivations, or with `best` the likeliest of them."""

    def __init__(self, sides: Ints, weights: Floats, cells: Cells, *, best: bool = False) -> None:
        count = len(cells.spans)
        values = np.zeros((count, len(weights), weights.shape[2]))
        self._chart, self._best = kernels.Chart(sides, weights, *cells, values, np.zeros(count)), best
        self.log_weight = kernels.inside(self._chart, best)
        self.found = self.log_weight > -np.inf

    def outside(self) -> Outside:
        chart = self._chart
        result = Outside(np.zeros(chart.weights.shape), np.zeros((chart.weights.shape[1],) * 2))
        kernels.outside(chart, np.zeros(chart.values.shape), *result, self._best)
        return result

    def brackets(self) -> list[Range]:
        """Of the likeliest derivation, but for single words and the whole sentence."""
        spans = self._chart.spans
        length, chosen = int(spans[-1, END]), np.zeros(len(spans), np.bool_)
        kernels.trace(self._chart, np.empty((length, 2), np.int32), chosen)
        return [(start, end) for start, end in spans[chosen, : END + 1].tolist() if 1 < end - start < length]
