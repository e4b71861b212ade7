"""The events by which Model 2 generates a tree, as rows of numbers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from skimcoat.models.kernels.arrays import Ints
from skimcoat.models.kernels.parser import states
from skimcoat.models.kernels.parser.states import LEFT, RIGHT, VERB_BETWEEN
from skimcoat.models.learners.collins.preparation import BASE, CACHED_TREES, TAG, Node, Symbol, prepare
from skimcoat.models.learners.collins.rules import Rules
from skimcoat.models.structures import Tree

_CONTEXT = ("phrase", "label", "tag", "word", "side", "distance", "frame")
COLUMNS = {
    "heads": ("phrase", "label", "tag", "word", "frame", "frame", "flag"),
    "modifiers": (*_CONTEXT, "label", "flag", "tag", "word"),
    "stops": _CONTEXT,
    "roots": ("phrase", "tag", "word"),
}
"""Each table's columns. A row starts with the parent, its head child, and the head's tag and word.

Heads go on with the right and left frames and whether the child is alone; modifiers with the label,
whether it is an argument, and its own head. In a base phrase the previous child stands in for the head.
"""
Name = Symbol | str | frozenset[tuple[str, int]]
"""A label, a word, or a frame as the categories in it with their counts."""


class Events(NamedTuple):
    names: Sequence[Name]
    """What this tree's labels, words and frames are numbered by."""
    tables: dict[str, Ints]


class _Headed(NamedTuple):
    label: int
    tag: int
    word: int
    has_verb: bool


def role(symbol: Symbol | Node, rules: Rules) -> int:
    if symbol.variant == TAG and symbol.name in rules.sets["separators"]:
        return states.SEPARATOR
    return (
        states.CONJUNCTION
        if symbol.variant == TAG and symbol.name in rules.sets["conjunctions"]
        else states.OTHER
    )


@lru_cache(maxsize=CACHED_TREES)
def events_of(tree: Tree, rules: Rules) -> Events:
    walk = _Walk(rules)
    if top := prepare(tree, rules):
        walk.rows["roots"] += walk.visit(top)[:3]
    tables = {
        name: np.array(rows, np.int32).reshape(-1, len(COLUMNS[name])) for name, rows in walk.rows.items()
    }
    return Events(list(walk.numbers), tables)


class _Walk:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.numbers: dict[Name, int] = defaultdict(count().__next__)
        self.rows: dict[str, list[int]] = {name: [] for name in COLUMNS}

    def visit(self, node: Node) -> _Headed:
        label = self.numbers[Symbol(node.name, node.variant)]
        if not node.children:
            return _Headed(label, label, self.numbers[node.word], node.name in self.rules.sets["verbs"])
        children = list(map(self.visit, node.children))
        head = children[node.head]
        right = self._side(node, label, children, RIGHT, range(node.head + 1, len(children)))
        left = self._side(node, label, children, LEFT, range(node.head - 1, -1, -1))
        self.rows["heads"] += (label, *head[:3], right, left, len(children) == 1)
        has_verb = node.variant != BASE and any(child.has_verb for child in children)
        return _Headed(label, head.tag, head.word, has_verb)

    def _side(self, node: Node, label: int, children: list[_Headed], side: int, indices: range) -> int:
        """Returns the side's whole frame."""
        due = [node.children[index].name for index in node.arguments if index in indices]
        whole = frame = self._frame(due)
        anchor, distance = children[node.head], states.NOTHING
        for index in indices:
            child, argument = children[index], index in node.arguments
            self.rows["modifiers"] += (label, *anchor[:3], side, distance, frame)
            self.rows["modifiers"] += (child.label, argument, child.tag, child.word)
            if argument:
                due.remove(node.children[index].name)
                frame = self._frame(due)
            if node.variant == BASE:
                anchor = child
            else:
                verb = distance & VERB_BETWEEN | child.has_verb * VERB_BETWEEN
                distance = verb | role(node.children[index], self.rules)
        self.rows["stops"] += (label, *anchor[:3], side, distance, frame)
        return whole

    def _frame(self, categories: list[str]) -> int:
        return self.numbers[frozenset((name, categories.count(name)) for name in categories)]
