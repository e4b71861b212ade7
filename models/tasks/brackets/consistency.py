"""Consistent brackets (Pereira and Schabes 1992; Hwa 1998), which need no phrase labels on either side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skimcoat.models.structures import Tree
from skimcoat.models.tasks.brackets.parseval import COLLINS, counted_positions, cross
from skimcoat.models.trees import constituents, tags


class Tally(NamedTuple):
    consistent: int
    binary: int
    """The brackets of a binary tree: one fewer than the words, without punctuation."""


def tally(gold: Tree, predicted: Tree | None) -> Tally:
    """How many of a binary tree's brackets cross no gold bracket.

    A phrase with more than two children leaves some brackets undecided. These count only if every way of
    deciding them is consistent, so a flat tree gains nothing by its silence, and the gold tree scores 100.
    """
    positions = counted_positions(tags(gold), COLLINS)
    binary = max(positions[-1] - 1, 0)
    if predicted is None:
        return Tally(0, binary)
    wanted = {(positions[start], positions[end]) for start, end, _ in constituents(gold)}

    def fits(start: int, end: int) -> bool:
        return not any(cross((start, end), bracket) for bracket in wanted)

    consistent = 0
    for start, *cuts, end in _branchings(predicted, positions):
        if fits(start, end):
            # A run of children that crosses a bracket still does once it is stretched to one of the edges.
            runs = [*((start, cut) for cut in cuts[1:]), *((cut, end) for cut in cuts[:-1])]
            consistent += len(cuts) if all(fits(*run) for run in runs) else 1
    return Tally(consistent, binary)


def _branchings(tree: Tree, positions: Sequence[int]) -> Iterator[list[int]]:
    """For each phrase with several children that count, the positions around and between them."""
    found = []

    def visit(node: Tree, start: int) -> int:
        if node.word is not None:
            return start + (not node.silent)
        edges = [start]
        for child in node.children:
            edges.append(visit(child, edges[-1]))
        found.append(sorted({positions[edge] for edge in edges}))
        return edges[-1]

    visit(tree, 0)
    return (edges for edges in found if len(edges) > 2)
