"""The steps that stay within a cell: stopping on each side, and starting a parent over a finished item."""

import numpy as np

from skimcoat.models.kernels.compiled import step
from skimcoat.models.kernels.parser.chart import NONE, Chart, Edge, add
from skimcoat.models.kernels.parser.grammar import (
    STOP,
    frame_contexts,
    head_contexts,
    may_stand_alone,
    modifier_contexts,
    relaxed_phrase,
    root_chance,
)
from skimcoat.models.kernels.parser.search import BARRED, TOP, Cell, Search, in_beam, offer
from skimcoat.models.kernels.parser.states import (
    BARE,
    CHILD,
    DISTANCE,
    DONE,
    FRAME,
    GOAL,
    HAS_VERB,
    HEAD,
    KIND,
    LABEL,
    LEFT,
    MET,
    RIGHT,
    SEPARATOR,
    get,
    only,
    put,
)
from skimcoat.models.kernels.parser.trie import chance


@step
def _stop_chance(search: Search, state: int) -> float:
    return chance(search.grammar.trie, modifier_contexts(search.grammar, search.words, state), STOP)


@step
def _derive(
    search: Search, chart: Chart, cell: Cell, source: int, state: int, prob: float, unseen: bool
) -> None:
    weight = np.log(prob)
    score = chart.items[source]["score"] + weight
    merit = score + search.priors[get(state, HEAD), 1 + get(state, LABEL) - search.grammar.tag_count]
    offer(search, chart, cell, state, score, merit, Edge(weight, source, NONE, unseen))


@step
def _open_side(
    search: Search, chart: Chart, cell: Cell, source: int, state: int, prob: float, unseen: bool
) -> None:
    """Choose a frame for the side that `state` is open on. `prob` is that of the step that led here."""
    grammar, side, parent = search.grammar, get(state, KIND), get(state, LABEL)
    pair = np.int64(grammar.pairs[parent - grammar.tag_count, get(state, CHILD)])
    base = grammar.traits[parent]["base"]
    state = put(state, DISTANCE, get(state, HEAD) if base else 0)
    first, last = grammar.frame_starts[2 * pair + side], grammar.frame_starts[2 * pair + side + 1]
    contexts = frame_contexts(grammar, pair, side, search.words.entries[get(state, HEAD)])  # type: ignore[arg-type]
    for index in range(first, last):
        frame = grammar.frames[index]
        # With no frame but the empty one, there is no choice to weigh.
        found = chance(grammar.trie, contexts, frame) if last - first > 1 else 1.0
        if found or search.settings.epsilon:
            opened = put(state, FRAME, get(state, CHILD) if base else frame)
            raised = found or search.settings.epsilon
            _derive(search, chart, cell, source, opened, prob * raised, unseen or not found)


@step
def _wanted(search: Search, cell: Cell, side: int, parent: int, child: int) -> bool:
    return bool(cell.opens[2 * side, search.grammar.groups[parent - search.grammar.tag_count, child]])


@step
def _turn_left(search: Search, chart: Chart, cell: Cell, first: int) -> None:
    """Stop the RIGHT items from `first` on."""
    for source in range(first, chart.cursor[0]["items"]):
        item = chart.items[source]
        state = item["state"]
        if get(state, KIND) != RIGHT or not _wanted(search, cell, LEFT, get(state, LABEL), get(state, CHILD)):
            continue
        if in_beam(search, chart, cell, item):
            found = _stop_chance(search, state)
            if found or search.settings.epsilon:
                raised = found or search.settings.epsilon
                _open_side(search, chart, cell, source, put(state, KIND, LEFT), raised, not found)


@step
def _may_finish(search: Search, state: int) -> bool:
    return not get(state, BARE) or may_stand_alone(search.grammar, get(state, LABEL), get(state, CHILD))


@step
def _finish(search: Search, chart: Chart, cell: Cell, label: int) -> None:
    """Stop the LEFT items with this label."""
    source = int(chart.waiting[label])
    while source != NONE:
        item = chart.items[source]
        state = item["state"]
        if _may_finish(search, state) and in_beam(search, chart, cell, item):
            found = _stop_chance(search, state)
            if found or search.settings.epsilon:
                done = DONE | only(state, LABEL) | only(state, HEAD) | only(state, HAS_VERB)
                done = put(done, MET, get(state, MET) | cell.marks[label])
                _derive(search, chart, cell, source, done, found or search.settings.epsilon, not found)
        source = int(item["next"])


@step
def _project(search: Search, chart: Chart, cell: Cell, source: int) -> None:
    """Start every parent that a finished item can be the head of."""
    grammar, epsilon, state = search.grammar, search.settings.epsilon, chart.items[source]["state"]
    child, head = get(state, LABEL), search.words.entries[get(state, HEAD)]
    for parent in range(grammar.tag_count, len(grammar.traits)):
        phrase = parent - grammar.tag_count
        if not (epsilon or grammar.pairs[phrase, child]) or not _wanted(search, cell, RIGHT, parent, child):
            continue
        found = chance(grammar.trie, head_contexts(grammar, parent, head), child)
        if found or epsilon:
            started = put(put(put(put(state, KIND, RIGHT), LABEL, parent), CHILD, child), BARE, 1)
            if grammar.traits[parent]["base"]:
                started = put(started, HAS_VERB, 0)
            raised = found or epsilon * grammar.relaxed_tags[phrase, head["tag"]]
            _open_side(search, chart, cell, source, started, raised, not found)


@step
def close(search: Search, chart: Chart, cell: Cell) -> None:
    """Label by label, so that every item comes after all that it is derived from."""
    grammar, cursor = search.grammar, chart.cursor[0]
    # The first turn serves the items that the cell starts with: leaves, or those with a new modifier.
    for label in range(grammar.tag_count - 1, len(grammar.traits)):
        first = cursor["first_item"]
        if label >= grammar.tag_count:
            first = cursor["items"]
            if cell.marks[label] != BARRED and cell.phrases[label - grammar.tag_count]:
                _finish(search, chart, cell, label)
        for source in range(first, cursor["items"]):
            item = chart.items[source]
            if (
                get(item["state"], KIND) != DONE
                or grammar.traits[get(item["state"], LABEL)]["role"] == SEPARATOR
            ):
                continue
            if label < grammar.tag_count or in_beam(search, chart, cell, item):
                _project(search, chart, cell, source)
        _turn_left(search, chart, cell, first)


@step
def add_goal(search: Search, chart: Chart, cell: Cell) -> None:
    """Derive the goal. Its edges finish the top phrase too, which has limits of its own."""
    grammar, epsilon, cursor = search.grammar, search.settings.epsilon, chart.cursor[0]
    cursor["item_limit"] = cursor["items"] + 1
    for source in range(cursor["first_item"], cursor["items"]):
        item = chart.items[source]
        state = item["state"]
        label, head = get(state, LABEL), search.words.entries[get(state, HEAD)]
        mark = search.limits.marks[TOP, label]
        if get(state, KIND) != LEFT or mark == BARRED or get(state, MET) | mark != cell.needs:
            continue
        stop, root = _stop_chance(search, state), root_chance(grammar.trie, label, head)
        if _may_finish(search, state) and (epsilon or (stop and root)):
            prob = (stop or epsilon) * (root or epsilon * relaxed_phrase(grammar, label, head))
            score = item["score"] + np.log(prob)
            add(chart, GOAL, score, score, Edge(np.log(prob), source, NONE, not (stop and root)))
