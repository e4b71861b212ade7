"""In words, the unseen events of a relaxed parse."""

from collections.abc import Iterator, Sequence

from skimcoat.models.kernels.parser.chart import NONE
from skimcoat.models.kernels.parser.states import CHILD, DONE, FRAME, GOAL, KIND, LABEL, LEFT, RIGHT, Field
from skimcoat.models.learners.collins.forest import PackedForest
from skimcoat.models.learners.collins.preparation import BASE, Symbol

_SIDES = {RIGHT: "after", LEFT: "before"}
_EDGES = {RIGHT: "ends", LEFT: "starts"}


def unseen_events(forest: PackedForest) -> Iterator[str]:
    nodes, tokens = forest.packed.nodes, forest.leaves.defaults
    for arc in forest.packed.arcs[forest.best_path()]:
        if not arc["unseen"]:
            continue
        made, source = int(nodes[arc["node"]]["state"]), nodes[arc["first"]]
        state, side = int(source["state"]), _get(int(source["state"]), KIND)
        if side == DONE:
            yield f"{_name(forest.symbols, made, LABEL)} headed by {_name(forest.symbols, made, CHILD)}"
        elif arc["second"] != NONE:
            modifier = _name(forest.symbols, int(nodes[arc["second"]]["state"]), LABEL)
            base = forest.symbols[_get(state, LABEL)].variant == BASE
            neighbour = _name(forest.symbols, state, FRAME if base else CHILD)
            parent = _name(forest.symbols, state, LABEL)
            yield f"this kind of {modifier} {_SIDES[side]} {neighbour} in {parent}"
        else:
            phrase = f"{_name(forest.symbols, state, LABEL)} headed by {_name(forest.symbols, state, CHILD)}"
            edge = tokens[forest.layout.kept[source["end"] - 1 if side == RIGHT else source["start"]]].word
            whole = _get(made, KIND) == GOAL
            yield (
                f"this kind of {phrase} as a sentence"
                if whole
                else f"{phrase} that {_EDGES[side]} as at “{edge}”"
            )


def _get(state: int, field: Field) -> int:
    return state >> field[0] & (1 << field[1]) - 1


def _name(symbols: Sequence[Symbol], state: int, field: Field) -> str:
    return symbols[_get(state, field)].name or "an unlabelled top"
