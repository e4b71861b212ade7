"""Descriptions of a relaxed parse's unseen events, each with the context in which it has no count."""

from collections.abc import Iterator

import numpy as np

from skimcoat.models.kernels.parser import states
from skimcoat.models.kernels.parser.chart import NONE
from skimcoat.models.kernels.parser.grammar import Grammar
from skimcoat.models.kernels.parser.states import CHILD, DISTANCE, FRAME, KIND, LABEL, VERB_BETWEEN, Field
from skimcoat.models.learners.collins.dependencies import (
    DISTANCES,
    EDGES,
    OUTERMOST,
    SIDES,
    spelled,
    with_tag,
)
from skimcoat.models.learners.collins.forest import PackedForest
from skimcoat.models.learners.collins.preparation import BASE


def unseen_events(forest: PackedForest, grammar: Grammar) -> Iterator[str]:
    path = _Path(forest, grammar)
    return (path.event(arc) for arc in path.arcs.values() if arc["unseen"])


class _Path:
    """The likeliest derivation."""

    def __init__(self, forest: PackedForest, grammar: Grammar) -> None:
        self.arcs = {int(arc["node"]): arc for arc in forest.packed.arcs[forest.best_path()]}
        self._states, self._symbols, self._grammar = forest.packed.nodes["state"], forest.symbols, grammar

    def event(self, arc: np.void) -> str:
        made, state = int(self._states[arc["node"]]), int(self._states[arc["first"]])
        if _get(state, KIND) == states.DONE:
            return f"{self._name(made, LABEL)} headed by {self._phrase(arc['first'])}"
        if arc["second"] != NONE:
            return self._modifier(state, made, self._phrase(arc["second"]))
        if _get(made, KIND) == states.GOAL:
            return f"{self._stop(state, self._phrase(arc['first']))}, as a whole sentence"
        return self._stop(state, self._name(state, LABEL))

    def _modifier(self, state: int, made: int, modifier: str) -> str:
        side, parent = SIDES[_get(state, KIND)], self._name(state, LABEL)
        if self._is_base(state):
            return f"{modifier} right {side} {self._name(state, FRAME)} in {parent}"
        role = " as an argument" if _get(made, FRAME) != _get(state, FRAME) else ""
        context = f"{side} {self._name(state, CHILD)} in {parent}{DISTANCES[_get(state, DISTANCE)]}"
        return f"{modifier}{role} {context}{self._awaited(made, ', with {} still to come')}"

    def _stop(self, state: int, phrase: str) -> str:
        edge = EDGES[_get(state, KIND)]
        if self._is_base(state):
            return f"{phrase} that {edge} with {self._name(state, FRAME)}"
        distance = _get(state, DISTANCE)
        outermost = OUTERMOST[distance & ~VERB_BETWEEN]
        across = DISTANCES[distance & VERB_BETWEEN]
        lacking = self._awaited(state, ", without its argument {}")
        return f"{phrase} headed by {self._name(state, CHILD)} that {edge} with {outermost}{across}{lacking}"

    def _awaited(self, state: int, wording: str) -> str:
        """The arguments that the frame still holds."""
        labels = self._grammar.tag_count + np.flatnonzero(self._grammar.remainders[_get(state, FRAME)] >= 0)
        names = dict.fromkeys(self._symbols[label].name for label in labels.tolist())
        return wording.format(" and ".join(names)) if names else ""

    def _phrase(self, node: int) -> str:
        """With the tag of its head word."""
        leaf = node
        while self.arcs[leaf]["first"] != NONE:
            leaf = int(self.arcs[leaf]["first"])
        return with_tag(*(self._name(int(self._states[each]), LABEL) for each in (node, leaf)))

    def _is_base(self, state: int) -> bool:
        return self._symbols[_get(state, LABEL)].variant == BASE

    def _name(self, state: int, field: Field) -> str:
        return spelled(self._symbols[_get(state, field)])


def _get(state: int, field: Field) -> int:
    return state >> field[0] & (1 << field[1]) - 1
