"""Inside, outside and Viterbi, in O(n⁴) for n words.

The word at position p anchors the auxiliary trees 2p + LEFT and 2p + RIGHT. Each has K adjunction sites,
and every adjunction makes one bracket. With `best`, every sum is a maximum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.insertion.cells import (
    EMPTY,
    END,
    FIRST,
    LAST,
    LEFT,
    RIGHT,
    SPLITS,
    SPLITS_END,
    START,
)

_RESCALE_BEYOND = 1e40
_MIN_DIVISOR = 1e-120
"""So that its inverse cannot overflow."""


class Chart(NamedTuple):
    sides: Ints
    """[K] which trees may adjoin at each site, innermost first."""
    weights: Floats
    """[K + 1, n + 1, 2n] of a word's tree adjoining at a site of a tree, as [site, word, tree].

    Word n is no adjunction, and [K, word, side] are the initial tree's sites.
    """
    spans: Ints
    splits: Ints
    values: Floats
    """[cells, K + 1, 2n] for a tree anchored within the span, that it covers it by the sites before this.

    For any other tree, that the span adjoins at this site of it. So a bracket multiplies two rows.
    """
    scales: Floats
    """[cells] the logarithm of what the values were divided by. The goal's is that of the whole weight."""


@step
def _plus(one: float, other: float, best: bool) -> float:
    return max(one, other) if best else one + other


@step
def _add_scaled(sums: Floats, terms: Floats, factor: float, start: int, end: int, best: bool) -> None:
    # Unsigned, or the check for negative indices would keep the loop from being vectorised.
    for tree in range(np.uint64(2 * start), np.uint64(2 * end)):
        sums[tree] = _plus(sums[tree], factor * terms[tree], best)


@step
def _add_products(
    sums: Floats, ones: Floats, others: Floats, factor: float, start: int, end: int, best: bool
) -> None:
    for tree in range(np.uint64(2 * start), np.uint64(2 * end)):
        sums[tree] = _plus(sums[tree], factor * ones[tree] * others[tree], best)


@step
def _dot(ones: Floats, others: Floats, start: int, end: int, best: bool) -> float:
    left = right = 0.0
    for word in range(start, end):
        tree, next_tree = np.uint64(2 * word), np.uint64(2 * word + 1)
        left = _plus(left, ones[tree] * others[tree], best)
        right = _plus(right, ones[next_tree] * others[next_tree], best)
    return _plus(left, right, best)


@step
def _factor(scales: Floats, cell: int, left: int, right: int) -> float:
    shift = scales[left] + scales[right] - scales[cell]
    return math.exp(shift) if shift else 1.0


@step
def _hosts(span: Ints, side: int) -> tuple[int, int]:
    """The words to whose trees a span may adjoin, as a tree of this side."""
    return (span[END], span[LAST]) if side == LEFT else (span[FIRST], span[START])


@step
def _heads(spans: Ints, left: int, right: int, site: int, side: int) -> tuple[int, int]:
    """The words whose trees can join two cells at a site. Before its first site a tree has one word."""
    host = right if side == LEFT else left
    start, end = spans[host, START], spans[host, END]
    return start, (end if site or end == start + 1 else start)


@step
def _heaviest(whole: Floats, weights: Floats, span: Ints, side: int, host: int) -> tuple[float, int, float]:
    """Of the span's trees that adjoin at one site: the most weight, the tree with it, and the total."""
    most, found, total = 0.0, 0, 0.0
    for word in range(span[START], span[END]):
        weight = whole[2 * word + side] * weights[word, host]
        total += weight
        if weight > most:
            most, found = weight, 2 * word + side
    return most, found, total


@step
def _top(values: Floats, weights: Floats, spans: Ints, cell: int, side: int, best: bool) -> float:
    """The weight of a cell's adjoining to the initial tree."""
    most, _, total = _heaviest(values[cell, -1], weights[-1], spans[cell], side, side)
    return float(weights[-1, -1, side]) if cell == EMPTY else most if best else total


@step
def _rescale(values: Floats, start: int, end: int) -> float:
    """Returns the logarithm of the divisor."""
    most = 0.0
    for site in range(len(values)):
        for tree in range(np.uint64(2 * start), np.uint64(2 * end)):
            most = max(most, values[site, tree])
    if not most or 1 / _RESCALE_BEYOND < most < _RESCALE_BEYOND:
        return 0.0
    most = max(most, _MIN_DIVISOR)
    for site in range(len(values)):
        for tree in range(np.uint64(2 * start), np.uint64(2 * end)):
            values[site, tree] /= most
    return math.log(most)


@step
def _inherit_scale(spans: Ints, splits: Ints, scales: Floats, cell: int) -> None:
    for split in range(spans[cell, SPLITS], spans[cell, SPLITS_END]):
        scale = scales[splits[split, 0]] + scales[splits[split, 1]]
        scales[cell] = scale if split == spans[cell, SPLITS] else max(scale, scales[cell])


@step
def _fill(chart: Chart, cell: int, best: bool) -> None:
    sides, weights, spans, splits, values, scales = chart
    start, end, own = spans[cell, START], spans[cell, END], values[cell]
    if end == start + 1:
        own[0, 2 * start + LEFT] = own[0, 2 * start + RIGHT] = 1.0
    for split in range(spans[cell, SPLITS], spans[cell, SPLITS_END]):
        left, right = splits[split, 0], splits[split, 1]
        factor = _factor(scales, cell, left, right)
        for site in range(len(sides)):
            first, last = _heads(spans, left, right, site, sides[site])
            _add_products(own[site + 1], values[left, site], values[right, site], factor, first, last, best)
    for site in range(len(sides)):
        _add_products(own[site + 1], own[site], weights[site, -1], 1.0, start, end, best)
    scales[cell] += _rescale(own, start, end)
    for site in range(len(sides)):
        first, last = _hosts(spans[cell], sides[site])
        for word in range(start, end):
            whole = own[-1, 2 * word + sides[site]]
            if whole and first < last:
                _add_scaled(own[site], weights[site, word], whole, first, last, best)


@kernel
def inside(chart: Chart, best: bool) -> float:
    """Fills the values and scales, given as zeros. Returns the logarithm of the sentence's weight."""
    _, weights, spans, splits, values, scales = chart
    goal, total = len(spans) - 1, 0.0
    for cell in range(1, goal + 1):
        _inherit_scale(spans, splits, scales, cell)
        if cell < goal:
            _fill(chart, cell, best)
    for split in range(spans[goal, SPLITS], spans[goal, SPLITS_END]):
        weight = _factor(scales, goal, splits[split, LEFT], splits[split, RIGHT])
        for side in range(2):
            weight *= _top(values, weights, spans, splits[split, side], side, best)
        total = _plus(total, weight, best)
    scales[goal] += math.log(total) if total else -math.inf
    return float(scales[goal])


@step
def _outside_of_goal(chart: Chart, outer: Floats, uses: Floats, best: bool) -> None:
    _, weights, spans, splits, values, scales = chart
    goal = len(spans) - 1
    for split in range(spans[goal, SPLITS], spans[goal, SPLITS_END]):
        factor = _factor(scales, goal, splits[split, LEFT], splits[split, RIGHT])
        for side in range(2):
            cell = splits[split, side]
            rest = factor * _top(values, weights, spans, splits[split, 1 - side], 1 - side, best)
            if cell == EMPTY:
                uses[-1, -1, side] += rest * weights[-1, -1, side]
            for word in range(spans[cell, START], spans[cell, END]):
                outer[cell, -1, 2 * word + side] = rest * weights[-1, word, side]
                uses[-1, word, side] += outer[cell, -1, 2 * word + side] * values[cell, -1, 2 * word + side]


@step
def _outside_of_hosts(chart: Chart, cell: int, outer: Floats, uses: Floats, best: bool) -> None:
    sides, weights, spans, _, values, _ = chart
    for site in range(len(sides)):
        first, last = _hosts(spans[cell], sides[site])
        around = outer[cell, site]
        for word in range(spans[cell, START], spans[cell, END]):
            tree = 2 * word + sides[site]
            whole = values[cell, -1, tree]
            if whole and first < last:
                found = _dot(around, weights[site, word], first, last, best)
                outer[cell, -1, tree] = _plus(outer[cell, -1, tree], found, best)
                _add_products(uses[site, word], around, weights[site, word], whole, first, last, False)


@step
def _outside_of_cell(chart: Chart, cell: int, outer: Floats, uses: Floats, best: bool) -> float:
    """Returns the share of the derivations that have this bracket."""
    sides, weights, spans, splits, values, scales = chart
    start, end, own, share = spans[cell, START], spans[cell, END], outer[cell], 0.0
    for site in range(len(sides) + 1):
        share = _plus(share, _dot(own[site], values[cell, site], start, end, best), best)
    for site in range(len(sides) - 1, -1, -1):
        for tree in range(np.uint64(2 * start), np.uint64(2 * end)):
            skipping = own[site + 1, tree] * weights[site, -1, tree]
            own[site, tree] = _plus(own[site, tree], skipping, best)
            uses[site, -1, tree] += skipping * values[cell, site, tree]
    for split in range(spans[cell, SPLITS], spans[cell, SPLITS_END]):
        left, right = splits[split, 0], splits[split, 1]
        factor = _factor(scales, cell, left, right)
        for site in range(len(sides)):
            first, last = _heads(spans, left, right, site, sides[site])
            _add_products(outer[left, site], own[site + 1], values[right, site], factor, first, last, best)
            _add_products(outer[right, site], own[site + 1], values[left, site], factor, first, last, best)
    return share


@kernel
def outside(chart: Chart, outer: Floats, uses: Floats, shares: Floats, best: bool) -> None:
    """After `inside` found some weight. Fills three arrays, given as zeros.

    `outer` is like the values, `uses` are the weights' expected uses, and `shares[start, end]` is a bracket's
    probability. With `best`, a share compares the best derivation that has the bracket with the best.
    """
    _outside_of_goal(chart, outer, uses, best)
    for cell in range(len(chart.spans) - 2, 0, -1):
        _outside_of_hosts(chart, cell, outer, uses, best)
        share = _outside_of_cell(chart, cell, outer, uses, best)
        start, end = chart.spans[cell, START], chart.spans[cell, END]
        if 1 < end - start < len(shares) - 1:
            shares[start, end] = share


@step
def _best_split(chart: Chart, cell: int, site: int, tree: int) -> int:
    """The split by which a tree uses a site in its best derivation of the cell, or -1 if it does not."""
    sides, weights, spans, splits, values, scales = chart
    most, found = values[cell, site, tree] * weights[site, -1, tree], -1
    for split in range(spans[cell, SPLITS], spans[cell, SPLITS_END]):
        left, right = splits[split, 0], splits[split, 1]
        first, last = _heads(spans, left, right, site, sides[site])
        weight = _factor(scales, cell, left, right) * values[left, site, tree] * values[right, site, tree]
        if 2 * first <= tree < 2 * last and weight > most:
            most, found = weight, split
    return found


@step
def _best_top(chart: Chart) -> int:
    _, weights, spans, splits, values, scales = chart
    goal, most, found = len(spans) - 1, 0.0, 0
    for split in range(spans[goal, SPLITS], spans[goal, SPLITS_END]):
        weight = _factor(scales, goal, splits[split, LEFT], splits[split, RIGHT])
        for side in range(2):
            weight *= _top(values, weights, spans, splits[split, side], side, True)
        if weight > most:
            most, found = weight, split
    return found


@kernel
def trace(chart: Chart, waiting: Ints, chosen: NDArray[np.bool_]) -> None:
    """After `inside` found a best derivation, marks its cells. `waiting` [n, 2] is a stack of cell, tree."""
    sides, weights, spans, splits, values, _ = chart
    top, count = _best_top(chart), 0
    for side in range(2):
        cell = splits[top, side]
        if cell != EMPTY:
            tree = _heaviest(values[cell, -1], weights[-1], spans[cell], side, side)[1]
            waiting[count, 0], waiting[count, 1] = cell, tree
            count += 1
    while count:
        count -= 1
        cell, tree = waiting[count, 0], waiting[count, 1]
        chosen[cell] = True
        for site in range(len(sides) - 1, -1, -1):
            split = _best_split(chart, cell, site, tree)
            if split >= 0:
                side = sides[site]
                guest, cell = splits[split, side], splits[split, 1 - side]
                waiting[count, 0] = guest
                waiting[count, 1] = _heaviest(values[guest, -1], weights[site], spans[guest], side, tree)[1]
                chosen[cell] = True
                count += 1
