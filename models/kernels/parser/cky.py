"""The CKY search (Collins 1999, appendix B; Bikel 2004)."""

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Longs
from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.parser.attaching import attach_all
from skimcoat.models.kernels.parser.chart import NONE, Chart, Edge, add, clear, open_cell, survive
from skimcoat.models.kernels.parser.closing import add_goal, close
from skimcoat.models.kernels.parser.grammar import Grammar, Words, modifier_contexts, prior
from skimcoat.models.kernels.parser.search import BARRED, Cell, Limits, Mask, Search, Settings, in_beam
from skimcoat.models.kernels.parser.states import (
    CHILD,
    DONE,
    GOAL,
    HAS_VERB,
    HEAD,
    KIND,
    LABEL,
    LEFT,
    MET,
    RIGHT,
    get,
    put,
)

Bounds = NDArray[np.int64]
"""[start, end, kinds + 1] where the survivors of each cell and kind start."""


@step
def _add_leaves(search: Search, chart: Chart, token: int) -> None:
    words = search.words
    for index in range(words.starts[token], words.starts[token + 1]):
        entry, weight = words.leaves[index]["entry"], np.log(words.leaves[index]["weight"])
        tag = words.entries[entry]["tag"]
        state = put(put(put(DONE, LABEL, tag), HEAD, entry), HAS_VERB, search.grammar.traits[tag]["verb"])
        add(chart, state, weight, weight + search.priors[entry, 0], Edge(weight, NONE, NONE, False))


@step
def _combine(search: Search, chart: Chart, cell: Cell, bounds: Bounds, start: int, end: int) -> None:
    # RIGHT first: in a base phrase, one of those can stop and merge with a LEFT item, which must come later.
    for side in (RIGHT, LEFT):
        for split in range(start + 1, end):
            hosts = bounds[start, split] if side == RIGHT else bounds[split, end]
            others = bounds[split, end] if side == RIGHT else bounds[start, split]
            attach_all(search, chart, cell, (hosts[side], hosts[side + 1]), (others[DONE], others[DONE + 1]))


@step
def _describe(search: Search, chart: Chart, survivor: np.void) -> None:
    """Look up once what the inner loop needs many times."""
    grammar, item = search.grammar, chart.items[survivor["item"]]
    state = item["state"]
    survivor["state"], survivor["score"] = state, item["score"]
    if get(state, KIND) != DONE:
        survivor["group"] = grammar.groups[get(state, LABEL) - grammar.tag_count, get(state, CHILD)]
        survivor["coarse"], survivor["middle"], survivor["fine"] = modifier_contexts(
            grammar, search.words, state
        )


@step
def _select(search: Search, chart: Chart, cell: Cell, bounds: Longs) -> None:
    cursor = chart.cursor[0]
    for kind in (RIGHT, LEFT, DONE):
        bounds[kind] = cursor["survivors"]
        for number in range(cursor["first_item"], cursor["items"]):
            item = chart.items[number]
            if get(item["state"], KIND) != kind or get(item["state"], MET) != cell.needs:
                continue
            if get(item["state"], LABEL) < search.grammar.tag_count or in_beam(search, chart, cell, item):
                survive(chart, bounds[kind], search.settings.most, number)
        for index in range(bounds[kind], cursor["survivors"]):
            _describe(search, chart, chart.survivors[index])
    bounds[DONE + 1] = cursor["survivors"]


@step
def _fill(search: Search, chart: Chart, cell: Cell, bounds: Bounds, room: int) -> None:
    grammar, cursor = search.grammar, chart.cursor[0]
    start, end = cursor["start"], cursor["end"]
    for label in range(grammar.tag_count, len(grammar.traits)):
        chart.waiting[label] = NONE
    cursor["item_limit"] = cursor["items"] + room // 2
    if end - start == 1:
        _add_leaves(search, chart, start)
    else:
        _combine(search, chart, cell, bounds, start, end)
    cursor["item_limit"] = cursor["first_item"] + room
    close(search, chart, cell)
    if cell.whole:
        add_goal(search, chart, cell)
    else:
        _select(search, chart, cell, bounds[start, end])


@step
def _fill_all(search: Search, chart: Chart, mask: Mask, bounds: Bounds) -> None:
    length, limits = len(search.words.starts) - 1, search.limits
    cells_left = length * (length + 1) // 2
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            row, kept = limits.rows[start, start + width], mask.rows[start, start + width]
            if row != BARRED and kept != BARRED:
                needs = np.int64(limits.needs[row])
                cell = Cell(limits.marks[row], needs, mask.opens[kept], mask.phrases[kept], width == length)  # type: ignore[arg-type]
                _fill(search, chart, cell, bounds, open_cell(chart, start, start + width, cells_left))
            cells_left -= 1


@kernel
def find_goal(
    grammar: Grammar, words: Words, limits: Limits, mask: Mask, settings: Settings, chart: Chart
) -> int:
    """Fills the chart. Returns the goal item, which is the last, or NONE."""
    priors = np.empty((len(words.entries), 1 + len(grammar.pairs)))
    for entry in range(priors.shape[0]):
        for column in range(priors.shape[1]):
            priors[entry, column] = np.log(
                prior(grammar, grammar.tag_count - 1 + column, words.entries[entry])
            )
    bounds = np.zeros((len(words.starts), len(words.starts), DONE + 2), np.int64)
    clear(chart)
    _fill_all(Search(grammar, words, limits, settings, priors), chart, mask, bounds)
    last: int = chart.cursor[0]["items"] - 1
    return last if last >= 0 and get(chart.items[last]["state"], KIND) == GOAL else NONE
