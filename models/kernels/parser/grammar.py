"""The probabilities of Collins' Model 2. Labels are numbered tags first, then phrases.

Each function gives 0 for an event that was never seen; the `relaxed_` ones say what relaxation gives instead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints, Longs
from skimcoat.models.kernels.compiled import step
from skimcoat.models.kernels.parser.states import CHILD, DISTANCE, FRAME, HEAD, KIND, LABEL, get
from skimcoat.models.kernels.parser.trie import (
    HEADS,
    MISSING,
    OUTCOME,
    PRIORS,
    ROOTS,
    Contexts,
    Trie,
    chance,
    follow,
    interpolate,
    outcomes,
    refine,
)

STOP = 1 << 27
"""An outcome beside those of `modifier_outcome`."""
SIGNATURE_WORDS = 8
_MIN_PRIOR = 1e-5

TRAITS = np.dtype([("category", "i4"), ("role", "i1"), ("verb", "?"), ("base", "?")], align=True)
"""Of a label. `role` is its class as a previous modifier. Tags have the category -1."""
ENTRY = np.dtype([("tag", "i8"), ("word", "i8"), ("emission", "f8"), ("share", "f8")])
"""A word with a tag: P(word | tag) and P(word, tag)."""
LEAF = np.dtype([("entry", "i8"), ("weight", "f8")])


class Grammar(NamedTuple):
    trie: Trie
    tag_count: int
    traits: NDArray[np.void]
    """[labels] TRAITS"""
    pairs: Ints
    """[phrases, labels] the node of a parent with a head child."""
    groups: NDArray[np.int16]
    """[phrases, labels] that pair's state in the pruning pass."""
    signatures: Longs
    """[nodes up to the last coarsest modifier context, SIGNATURE_WORDS] a Bloom filter of its outcomes."""
    frame_starts: Longs
    """[2 * pair nodes + 1] where the frames of each pair and side start in `frames`."""
    frames: Longs
    """Those that were seen, and always the empty one, which is 0."""
    remainders: NDArray[np.int16]
    """[frames, phrases] what is left after an argument, or -1 if the frame does not require it."""
    relaxed_modifiers: Floats
    """[phrases, sides, labels] P(modifier | parent, side), with no zeros."""
    relaxed_tags: Floats
    """[phrases, tags] P(head tag | label), with no zeros."""


class Words(NamedTuple):
    """A sentence. Tokens with the same word and tag share an entry, so that their items merge."""

    entries: NDArray[np.void]
    """ENTRY"""
    leaves: NDArray[np.void]
    """LEAF, token by token."""
    starts: Longs
    """[tokens + 1] where each one's leaves start."""


@step
def modifier_outcome(label: int, argument: int, tag: int) -> int:
    return label << 14 | tag << 1 | argument


@step
def situation(side: int, distance: int, frame: int) -> int:
    """The symbol from a pair to a modifier context."""
    return frame << 5 | distance << 2 | side << 1


@step
def frame_choice(side: int) -> int:
    """The symbol from a pair to a frame context."""
    return side << 1 | 1


@step
def signature_bit(outcome: int) -> int:
    return (outcome * 0x9E3779B1 >> 23) & (64 * SIGNATURE_WORDS - 1)


@step
def may_follow(grammar: Grammar, context: int, outcome: int) -> bool:
    bit = signature_bit(outcome)
    return bool(grammar.signatures[context, bit >> 6] >> (bit & 63) & 1)


@step
def _headed(grammar: Grammar, coarsest: int, entry: np.void) -> Contexts:
    return refine(grammar.trie, coarsest, entry["tag"], entry["word"])


@step
def head_contexts(grammar: Grammar, parent: int, head: np.void) -> Contexts:
    return _headed(grammar, follow(grammar.trie, HEADS, parent), head)


@step
def frame_contexts(grammar: Grammar, pair: int, side: int, head: np.void) -> Contexts:
    return _headed(grammar, follow(grammar.trie, pair, frame_choice(side)), head)


@step
def modifier_contexts(grammar: Grammar, words: Words, state: int) -> Contexts:
    """Inside a base phrase, the previous child stands in for the head."""
    parent = get(state, LABEL)
    if grammar.traits[parent]["base"]:
        child, entry, distance, frame = get(state, FRAME), get(state, DISTANCE), 0, 0
    else:
        child, entry = get(state, CHILD), get(state, HEAD)
        distance, frame = get(state, DISTANCE), get(state, FRAME)
    pair = np.int64(grammar.pairs[parent - grammar.tag_count, child])
    coarsest = follow(grammar.trie, pair, situation(get(state, KIND), distance, frame))  # type: ignore[arg-type]
    return _headed(grammar, coarsest, words.entries[entry])


@step
def modifier_chance(trie: Trie, contexts: Contexts, outcome: int, entry: np.void) -> float:
    """Of the label and tag, times that of the word, whose contexts are the former's outcome nodes."""
    found = outcomes(trie, contexts, outcome)
    if found[0] == MISSING:
        return 0.0
    middle = follow(trie, found[1], OUTCOME + entry["word"])
    finest = follow(trie, found[2], OUTCOME + entry["word"]) if middle else MISSING
    word = interpolate(trie, found, (MISSING, middle, finest), entry["emission"])
    return interpolate(trie, contexts, found, trie.parts[found[0]]) * word


@step
def root_chance(trie: Trie, label: int, entry: np.void) -> float:
    node = follow(trie, ROOTS, OUTCOME + modifier_outcome(label, 0, entry["tag"]))
    word = trie.parts[follow(trie, node, OUTCOME + entry["word"])] + trie.rests[node] * entry["emission"]
    return float(trie.parts[node] * word)


@step
def prior(grammar: Grammar, label: int, entry: np.void) -> float:
    """P(label, word, tag), which stands in for an item's outside probability in the beam."""
    if label < grammar.tag_count:
        return float(entry["share"])
    return float(entry["share"] * (chance(grammar.trie, _headed(grammar, PRIORS, entry), label) + _MIN_PRIOR))


@step
def relaxed_phrase(grammar: Grammar, label: int, entry: np.void) -> float:
    """P(word, tag | label)"""
    tag = 1.0 if label < grammar.tag_count else grammar.relaxed_tags[label - grammar.tag_count, entry["tag"]]
    return float(tag * entry["emission"])


@step
def relaxed_modifier(grammar: Grammar, state: int, label: int, entry: np.void) -> float:
    phrase = get(state, LABEL) - grammar.tag_count
    return float(
        grammar.relaxed_modifiers[phrase, get(state, KIND), label] * relaxed_phrase(grammar, label, entry)
    )


@step
def may_stand_alone(grammar: Grammar, parent: int, child: int) -> bool:
    """Whether a phrase may have just this child. Labels are numbered so that such chains only rise."""
    below = grammar.traits[child]
    return bool(child < parent and (below["category"] != grammar.traits[parent]["category"] or below["base"]))
