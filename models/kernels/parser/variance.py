"""The sampling variance of the parameters that each arc of a packed forest uses.

A parameter is a backed-off probability p. As a Bernoulli trial it has the variance p(1 - p) / n, where n is
the count of the finest of its contexts that was seen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats
from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.parser.chart import NONE
from skimcoat.models.kernels.parser.grammar import (
    STOP,
    Grammar,
    Words,
    frame_contexts,
    head_contexts,
    modifier_chance,
    modifier_contexts,
    modifier_outcome,
    root_chance,
)
from skimcoat.models.kernels.parser.packed import Packed
from skimcoat.models.kernels.parser.states import CHILD, DONE, FRAME, GOAL, HEAD, KIND, LABEL, RIGHT, get
from skimcoat.models.kernels.parser.trie import (
    MISSING,
    OUTCOME,
    ROOTS,
    Contexts,
    chance,
    follow,
    outcomes,
)

UNSEEN = 0.25
"""For an event that only relaxation allows: the most that one trial can have."""


class Samples(NamedTuple):
    contexts: Floats
    """[nodes] how often each was seen as a context."""
    tags: Floats
    """[tags] how many words each has generated."""


@step
def _variance(samples: Samples, contexts: Contexts, found: float, coarser: float) -> float:
    """`coarser` is the count behind the estimate where none of the contexts was seen."""
    count = coarser
    for context in contexts:
        if samples.contexts[context]:
            count = samples.contexts[context]
    return max(found * (1 - found), 0.0) / count if found and count else UNSEEN


@step
def _of_choice(grammar: Grammar, samples: Samples, contexts: Contexts, outcome: int) -> float:
    return _variance(samples, contexts, chance(grammar.trie, contexts, outcome), 0.0)


@step
def _of_head(grammar: Grammar, samples: Samples, words: Words, state: int) -> float:
    contexts = head_contexts(grammar, get(state, LABEL), words.entries[get(state, HEAD)])
    return _of_choice(grammar, samples, contexts, get(state, CHILD))


@step
def _of_frame(grammar: Grammar, samples: Samples, words: Words, state: int) -> float:
    parent = get(state, LABEL)
    if grammar.traits[parent]["base"]:
        return 0.0
    pair = np.int64(grammar.pairs[parent - grammar.tag_count, get(state, CHILD)])
    contexts = frame_contexts(grammar, pair, get(state, KIND), words.entries[get(state, HEAD)])  # type: ignore[arg-type]
    return _of_choice(grammar, samples, contexts, get(state, FRAME))


@step
def _of_modifier(
    grammar: Grammar, samples: Samples, words: Words, host: int, modifier: int, made: int
) -> float:
    """Of its label and tag, and of its word."""
    argument = not grammar.traits[get(host, LABEL)]["base"] and get(made, FRAME) != get(host, FRAME)
    entry, contexts = words.entries[get(modifier, HEAD)], modifier_contexts(grammar, words, host)
    outcome = modifier_outcome(get(modifier, LABEL), argument, entry["tag"])
    label = chance(grammar.trie, contexts, outcome)
    if not label:
        return UNSEEN
    _, middle, finest = outcomes(grammar.trie, contexts, outcome)
    word = modifier_chance(grammar.trie, contexts, outcome, entry) / label
    of_word = _variance(samples, (MISSING, middle, finest), word, samples.tags[entry["tag"]])
    return _variance(samples, contexts, label, 0.0) + of_word


@step
def _of_root(grammar: Grammar, samples: Samples, words: Words, state: int) -> float:
    """Of its label and tag, and of its word."""
    entry = words.entries[get(state, HEAD)]
    node = follow(grammar.trie, ROOTS, OUTCOME + modifier_outcome(get(state, LABEL), 0, entry["tag"]))
    label = grammar.trie.parts[node]
    if not label:
        return UNSEEN
    word = root_chance(grammar.trie, get(state, LABEL), entry) / label
    of_word = _variance(samples, (MISSING, MISSING, node), word, 0.0)
    return _variance(samples, (ROOTS, MISSING, MISSING), label, 0.0) + of_word


@step
def _of_arc(grammar: Grammar, samples: Samples, words: Words, nodes: NDArray[np.void], arc: np.void) -> float:
    made, source = nodes[arc["node"]]["state"], nodes[arc["first"]]["state"]
    if arc["second"] != NONE:
        return _of_modifier(grammar, samples, words, source, nodes[arc["second"]]["state"], made)
    if get(source, KIND) == DONE:
        return _of_head(grammar, samples, words, made) + _of_frame(grammar, samples, words, made)
    stop = _of_choice(grammar, samples, modifier_contexts(grammar, words, source), STOP)
    if get(source, KIND) == RIGHT:
        return stop + _of_frame(grammar, samples, words, made)
    return stop + _of_root(grammar, samples, words, source) if get(made, KIND) == GOAL else stop


@kernel
def arc_variances(grammar: Grammar, samples: Samples, words: Words, packed: Packed) -> Floats:
    """[arcs] summed over each one's parameters. A leaf has none: its word is generated higher up."""
    variances = np.zeros(len(packed.arcs))
    for index in range(len(packed.arcs)):
        if packed.arcs[index]["first"] != NONE:
            variances[index] = _of_arc(grammar, samples, words, packed.nodes, packed.arcs[index])
    return variances
