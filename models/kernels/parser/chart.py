"""The chart's memory: items, the edges that derive them, and the survivors of each cell's beam.

Cells are filled one at a time, and each may use an equal share of the room that is left.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.compiled import step
from skimcoat.models.kernels.parser.states import KIND, LABEL, LEFT, get
from skimcoat.models.kernels.parser.trie import mix_bits

NONE = -1
MAX_ITEMS = 2_000_000
MAX_IN_CELL = 1 << 13
BEAMS = 32

ITEM = np.dtype(
    [
        ("state", "i8"),
        ("score", "f8"),  # of the best derivation; scores and weights are logarithms
        ("merit", "f8"),  # the score with the prior
        ("edge", "i4"),  # the best, which heads a list of the others
        ("next", "i4"),  # in this cell's list of LEFT items with the same label
        ("start", "i2"),
        ("end", "i2"),
        ("number", "i4"),  # in the forest
    ]
)
EDGE = np.dtype(
    [("weight", "f8"), ("first", "i4"), ("second", "i4"), ("next", "i4"), ("unseen", "?")], align=True
)
"""`first` is the head's side of the derivation, and `second` a modifier."""
SURVIVOR = np.dtype(
    [("state", "i8"), ("score", "f8"), ("merit", "f8"), ("item", "i4"), ("group", "i4")]
    + [(level, "i4") for level in ("coarse", "middle", "fine")],
    align=True,
)
CURSOR = np.dtype(
    [
        (name, "i8")
        for name in ("start", "end", "first_item", "items", "item_limit", "edges", "spare_edges", "survivors")
    ]
)
MEMO = np.dtype([("context", "i8"), ("outcome", "i8"), ("weight", "f8")])


class Chart(NamedTuple):
    items: NDArray[np.void]
    edges: NDArray[np.void]
    survivors: NDArray[np.void]
    cursor: NDArray[np.void]
    """[1] the cell that is being filled, and how much of each array is used."""
    slots: Ints
    """This cell's items by state, by open addressing. Those of earlier cells count as empty."""
    waiting: Ints
    """[labels] the last LEFT item of each in this cell."""
    floors: Floats
    """[BEAMS] the least merit that each of this cell's beams admits."""
    memos: NDArray[np.void]
    """[a power of two] modifier weights, of which a newer one replaces an older."""


class Edge(NamedTuple):
    """One derivation of an item from others, before it is stored as an EDGE."""

    weight: float
    first: int
    second: int
    unseen: bool


def new_chart() -> Chart:
    """Some 300 MB of addresses, of which a sentence touches the little that it needs."""
    return Chart(
        np.empty(MAX_ITEMS, ITEM),
        np.empty(2 * MAX_ITEMS, EDGE),
        np.empty(MAX_ITEMS, SURVIVOR),
        np.zeros(1, CURSOR),
        np.empty(2 * MAX_IN_CELL, np.int32),
        np.empty(1 << LABEL[1], np.int32),
        np.empty(BEAMS),
        np.empty(1 << 12, MEMO),
    )


@step
def clear(chart: Chart) -> None:
    cursor = chart.cursor[0]
    cursor["items"] = cursor["edges"] = cursor["survivors"] = 0
    for slot in range(len(chart.slots)):
        chart.slots[slot] = NONE
    for slot in range(len(chart.memos)):
        chart.memos[slot]["context"] = NONE


@step
def open_cell(chart: Chart, start: int, end: int, cells_left: int) -> int:
    """Returns how many items the cell has room for."""
    cursor = chart.cursor[0]
    cursor["start"], cursor["end"], cursor["first_item"] = start, end, cursor["items"]
    cursor["spare_edges"] = (2 * MAX_ITEMS - cursor["edges"] - (MAX_ITEMS - cursor["items"])) // cells_left
    for beam in range(BEAMS):
        chart.floors[beam] = -np.inf
    return int(min(MAX_IN_CELL, (MAX_ITEMS - 1 - cursor["items"]) // cells_left))


@step
def _write(edge: np.void, via: Edge, following: int) -> None:
    edge["weight"], edge["first"], edge["second"] = via.weight, via.first, via.second
    edge["unseen"], edge["next"] = via.unseen, following


@step
def _slot(chart: Chart, state: int) -> int:
    mask, first = len(chart.slots) - 1, chart.cursor[0]["first_item"]
    slot = mix_bits(state) & mask
    while chart.slots[slot] >= first and chart.items[chart.slots[slot]]["state"] != state:
        slot = (slot + 1) & mask
    return slot


@step
def _create(chart: Chart, state: int, score: float, merit: float, via: Edge) -> None:
    cursor = chart.cursor[0]
    item = chart.items[cursor["items"]]
    item["state"], item["score"], item["merit"], item["edge"] = state, score, merit, cursor["edges"]
    item["start"], item["end"], item["number"] = cursor["start"], cursor["end"], NONE
    if get(state, KIND) == LEFT:
        item["next"] = chart.waiting[get(state, LABEL)]
        chart.waiting[get(state, LABEL)] = cursor["items"]
    _write(chart.edges[cursor["edges"]], via, NONE)
    cursor["items"] += 1
    cursor["edges"] += 1


@step
def _join(chart: Chart, item: np.void, score: float, merit: float, via: Edge) -> None:
    """With no room for another edge, an item still keeps its best."""
    cursor, best = chart.cursor[0], chart.edges[item["edge"]]
    better = score > item["score"]
    if better:
        item["score"], item["merit"] = score, merit
    if cursor["spare_edges"] > 0:
        new = cursor["edges"]
        _write(chart.edges[new], via, item["edge"] if better else best["next"])
        if better:
            item["edge"] = new
        else:
            best["next"] = new
        cursor["edges"] += 1
        cursor["spare_edges"] -= 1
    elif better:
        _write(best, via, best["next"])


@step
def add(chart: Chart, state: int, score: float, merit: float, via: Edge) -> None:
    cursor, slot = chart.cursor[0], _slot(chart, state)
    if chart.slots[slot] >= cursor["first_item"]:
        _join(chart, chart.items[chart.slots[slot]], score, merit, via)
    elif cursor["items"] < cursor["item_limit"]:
        chart.slots[slot] = cursor["items"]
        _create(chart, state, score, merit, via)


@step
def survive(chart: Chart, first: int, most: int, number: int) -> None:
    """Put an item among the survivors from `first` on, which stay sorted and at most `most`."""
    cursor, item = chart.cursor[0], chart.items[number]
    index = cursor["survivors"]
    if index - first < most:
        cursor["survivors"] += 1
    elif item["merit"] > chart.survivors[index - 1]["merit"]:
        index -= 1
    else:
        return
    while index > first and chart.survivors[index - 1]["merit"] < item["merit"]:
        chart.survivors[index]["merit"] = chart.survivors[index - 1]["merit"]
        chart.survivors[index]["item"] = chart.survivors[index - 1]["item"]
        index -= 1
    chart.survivors[index]["merit"], chart.survivors[index]["item"] = item["merit"], number
