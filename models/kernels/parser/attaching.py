"""The search's inner loop: an open item takes a finished neighbour as its next modifier."""

import numpy as np

from skimcoat.models.kernels.compiled import step
from skimcoat.models.kernels.parser.chart import Chart, Edge
from skimcoat.models.kernels.parser.grammar import (
    Grammar,
    may_follow,
    modifier_chance,
    modifier_outcome,
    relaxed_modifier,
)
from skimcoat.models.kernels.parser.search import Cell, Search, beam_of, offer
from skimcoat.models.kernels.parser.states import (
    BARE,
    DISTANCE,
    FRAME,
    HAS_VERB,
    HEAD,
    KIND,
    LABEL,
    MET,
    VERB_BETWEEN,
    get,
    only,
    put,
)
from skimcoat.models.kernels.parser.trie import mix_bits

Range = tuple[int, int]


@step
def _log_probability(search: Search, chart: Chart, host: np.void, outcome: int, head: int) -> float:
    context, key = max(host["coarse"], host["middle"], host["fine"]), outcome << HEAD[1] | head
    memo = chart.memos[mix_bits(context << 37 ^ key) & (len(chart.memos) - 1)]
    if memo["context"] != context or memo["outcome"] != key:
        contexts = np.int64(host["coarse"]), np.int64(host["middle"]), np.int64(host["fine"])
        found = modifier_chance(search.grammar.trie, contexts, outcome, search.words.entries[head])  # type: ignore[arg-type]
        memo["context"], memo["outcome"] = context, key
        memo["weight"] = np.log(found) if found else -np.inf
    return float(memo["weight"])


@step
def _next_state(grammar: Grammar, state: int, modifier: int, frame: int) -> int:
    label = get(modifier, LABEL)
    if grammar.traits[get(state, LABEL)]["base"]:
        return put(put(state, FRAME, label), DISTANCE, get(modifier, HEAD))
    verb = get(state, DISTANCE) & VERB_BETWEEN | get(modifier, HAS_VERB) * VERB_BETWEEN
    state = put(put(state, FRAME, frame), DISTANCE, verb | grammar.traits[label]["role"])
    return state | only(modifier, HAS_VERB)


@step
def _remainder(grammar: Grammar, state: int, label: int) -> int:
    if label < grammar.tag_count or grammar.traits[get(state, LABEL)]["base"]:
        return -1
    return int(grammar.remainders[get(state, FRAME), label - grammar.tag_count])


@step
def _attach(search: Search, chart: Chart, cell: Cell, host: np.void, state: int, modifier: np.void) -> None:
    """As an adjunct, and as an argument if the frame still requires it."""
    grammar, epsilon = search.grammar, search.settings.epsilon
    label, head = get(modifier["state"], LABEL), get(modifier["state"], HEAD)
    entry, remainder = search.words.entries[head], _remainder(grammar, state, label)
    for argument in range(1 + (remainder >= 0)):
        outcome, weight = modifier_outcome(label, argument, entry["tag"]), -np.inf
        if may_follow(grammar, host["coarse"], outcome):
            weight = _log_probability(search, chart, host, outcome, head)
        unseen = weight == -np.inf
        if unseen:
            if not epsilon:
                continue
            weight = np.log(epsilon * relaxed_modifier(grammar, state, label, entry))
        gain = modifier["score"] + weight
        longer = _next_state(grammar, state, modifier["state"], remainder if argument else get(state, FRAME))
        via = Edge(weight, np.int64(host["item"]), np.int64(modifier["item"]), unseen)  # type: ignore[arg-type]
        offer(search, chart, cell, longer, host["score"] + gain, host["merit"] + gain, via)


@step
def attach_all(search: Search, chart: Chart, cell: Cell, hosts: Range, modifiers: Range) -> None:
    """Both are ranges of survivors."""
    if modifiers[0] == modifiers[1]:
        return
    for index in range(hosts[0], hosts[1]):
        host = chart.survivors[index]
        if not cell.opens[2 * get(host["state"], KIND) + 1, host["group"]]:
            continue
        state = put(put(host["state"], BARE, 0), MET, 0)
        beam = beam_of(search, cell, state)
        for other in range(modifiers[0], modifiers[1]):
            modifier = chart.survivors[other]
            if host["merit"] + modifier["score"] >= chart.floors[beam]:
                _attach(search, chart, cell, host, state, modifier)
