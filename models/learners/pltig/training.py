"""Inside-outside over the spans that cross no annotated bracket (Pereira and Schabes 1992)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np

from skimcoat.models import trees
from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.kernels.insertion.cells import Cells, exchange
from skimcoat.models.learners.pltig.charts import Inside, cells_of, entries, uncrossing
from skimcoat.models.learners.pltig.grammar import MOST_TAGS, STRENGTHS, Grammar, anchor_names, table_shape
from skimcoat.models.structures import Tree

_HOLD_ONE_IN = 10
_MIN_ITERATIONS, _MAX_ITERATIONS = 15, 40
_MIN_GAIN = 5e-4
"""In nats for each held-out word."""
_INITIAL_STRENGTH = 5.0
_NOISE = 0.02


class Example(NamedTuple):
    anchors: Ints
    cells: Cells


class Expectation(NamedTuple):
    counts: Floats
    cross_entropy: float
    """For each word, of the sentences with their brackets."""


def train(labels: Sequence[Tree], sites: str, max_length: int) -> Grammar:
    """Stops, and sets the smoothing, by a held-out tenth of the trees, whose counts are added at the end."""
    tagged = [(tags, tree) for tree in labels if len(tags := _anchor_names(tree)) <= max_length]
    frequencies = Counter(tag for tags, _ in tagged for tag in tags)
    anchors = sorted(sorted(frequencies, key=lambda tag: (-frequencies[tag], tag))[:MOST_TAGS])
    grammar = Grammar(anchors, sites, np.zeros(table_shape(anchors, sites)), _INITIAL_STRENGTH)
    kept, held_out = list[Example](), list[Example]()
    for tags, tree in tagged:
        (held_out if _is_held_out(tags) else kept).append(example(grammar, tree))
    if len(held_out) > len(kept):
        kept, held_out = kept + held_out, []
    chances, last = random_start(grammar.counts.shape), np.inf
    for iteration in range(1, _MAX_ITERATIONS + 1):
        grammar = replace(grammar, counts=expect(chances, grammar.sides, kept).counts)
        chances = grammar.chances
        held = expect(chances, grammar.sides, held_out)
        grammar = replace(grammar, strength=_better_strength(grammar, held.counts))
        if iteration >= _MIN_ITERATIONS and last - held.cross_entropy < _MIN_GAIN:
            break
        last = held.cross_entropy
    return replace(grammar, counts=grammar.counts + held.counts)


def _anchor_names(tree: Tree) -> list[str]:
    return anchor_names(trees.words(tree), trees.tags(tree))


def _is_held_out(tags: Sequence[str]) -> bool:
    """By content, so that the copies in a bag fall on one side, and a tree stays there as others arrive."""
    return crc32(ascii(tags).encode()) % _HOLD_ONE_IN == 0


def example(grammar: Grammar, tree: Tree) -> Example:
    tags, brackets = _anchor_names(tree), {each[:2] for each in trees.constituents(tree)}
    return Example(grammar.anchors(tags), cells_of(uncrossing(len(tags), brackets)))


def random_start(shape: tuple[int, ...]) -> Floats:
    """Nearly even, with half of each site's weight on no adjunction. The same trees give the same model."""
    table = 1 + _NOISE * np.random.default_rng(0).random(shape)
    table[-1] *= len(table) - 1
    return np.asarray(table / table.sum(axis=0))


def expect(chances: Floats, sides: Ints, examples: Sequence[Example]) -> Expectation:
    """Brackets that need more sites than a tree has cannot be derived, and count for nothing."""
    counts, log_likelihood, words = np.zeros(chances.shape), 0.0, 0
    for anchors, cells in examples:
        inside = Inside(sides, entries(chances, anchors, sides), cells)
        if inside.found:
            exchange(counts, anchors, sides, inside.outside().uses, True)
            log_likelihood += inside.log_weight
            words += len(anchors)
    return Expectation(counts, -log_likelihood / max(words, 1))


def _better_strength(grammar: Grammar, held: Floats) -> float:
    """Deleted interpolation: a step towards giving the back-off the share that it has of held-out uses."""
    if not held.any():
        return grammar.strength
    offered = grammar.strength / grammar.visits
    taken = (held * grammar.backoff / grammar.chances).sum(axis=0) @ offered
    return float(np.clip(grammar.strength * taken / (held.sum(axis=0) @ offered), *STRENGTHS))
