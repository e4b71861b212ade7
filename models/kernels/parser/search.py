"""What one search of one sentence reads, and how its beams admit an item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.compiled import step
from skimcoat.models.kernels.parser.chart import Chart, Edge, add
from skimcoat.models.kernels.parser.grammar import Grammar, Words
from skimcoat.models.kernels.parser.states import DONE, KIND, LABEL, MET, get

BARRED = -1
FREE, NO_PHRASE, TOP = range(3)
"""The first rows of `Limits.marks`."""


class Limits(NamedTuple):
    """What punctuation and the annotator allow."""

    rows: Ints
    """[start, end] a row of `marks`, or BARRED where the span crosses a required one."""
    marks: NDArray[np.int8]
    """[rows, labels] the MET bits that a phrase earns, or BARRED."""
    needs: NDArray[np.int8]
    """[rows] the MET bits that an item must have to be part of a wider one."""


class Mask(NamedTuple):
    """What the pruning pass leaves."""

    rows: Ints
    """[start, end] a row of the other two, or BARRED."""
    opens: NDArray[np.bool_]
    """[rows, 2 * side + whether that side has a modifier, groups]"""
    phrases: NDArray[np.bool_]
    """[rows, phrases]"""


class Settings(NamedTuple):
    beam: float
    """A logarithm, which is infinite for no beam."""
    epsilon: float
    """What an unseen event's probability is raised to, or 0."""
    most: int
    """How many items of one kind survive in a cell."""


class Search(NamedTuple):
    grammar: Grammar
    words: Words
    limits: Limits
    settings: Settings
    priors: Floats
    """[entries, 1 + phrases] logarithms, the first for the tag itself."""


class Cell(NamedTuple):
    marks: NDArray[np.int8]
    needs: int
    opens: NDArray[np.bool_]
    phrases: NDArray[np.bool_]
    whole: bool


@step
def beam_of(search: Search, cell: Cell, state: int) -> int:
    """Items compete within their kind, and only with those that are as near to meeting the constraints."""
    kind, label, met = get(state, KIND), get(state, LABEL), get(state, MET)
    useful = cell.marks[label] > 0 or (cell.whole and search.limits.marks[TOP, label] != BARRED)
    return kind << 3 | met << 1 | (useful and kind != DONE)


@step
def offer(
    search: Search, chart: Chart, cell: Cell, state: int, score: float, merit: float, via: Edge
) -> None:
    beam = beam_of(search, cell, state)
    if merit >= chart.floors[beam]:
        chart.floors[beam] = max(chart.floors[beam], merit - search.settings.beam)
        add(chart, state, score, merit, via)


@step
def in_beam(search: Search, chart: Chart, cell: Cell, item: np.void) -> bool:
    return bool(item["merit"] >= chart.floors[beam_of(search, cell, item["state"])])
