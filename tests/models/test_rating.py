"""A label's confidence is the score that it can expect, and no label gets one for free."""

from itertools import product
from math import prod
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from skimcoat.models import trees
from skimcoat.models.capabilities import Posterior
from skimcoat.models.learners import get_learner, learners_for
from skimcoat.models.learners.collins.rating import expected_f1
from skimcoat.models.learners.rating import rate_tags
from skimcoat.models.structures import Span, Tree
from skimcoat.models.tasks import get_task
from skimcoat.models.trees.notation import read_tree
from support.made_up import corpus_of, labelled_items

TAGS, SPANS, BRACKETS = map(get_task, ("tags", "spans", "brackets"))


@pytest.mark.parametrize(
    ("task", "rows", "label", "tolerance"),
    [
        (TAGS, [[0.7, 0.3, 0], [0.1, 0.1, 0.8]], ("O", "B-X"), 1e-9),
        (SPANS, [[0.7, 0.3, 0], [0.9, 0.1, 0]], (), 1e-9),
        (SPANS, [[0.3, 0.7, 0], [1, 0, 0]], (Span(0, 1, "X"),), 1e-9),
        (SPANS, [[0, 1, 0], [0.6, 0, 0.4]], (Span(0, 1, "X"),), 1e-9),
        (SPANS, [[0, 1, 0], [0.6, 0, 0.4]], (Span(0, 2, "X"),), 1e-9),
        (SPANS, [[0.2, 0.8, 0], [0.7, 0.3, 0], [0.4, 0.6, 0]], (Span(0, 1, "X"), Span(2, 3, "X")), 0.02),
    ],
)
def test_confidence_is_the_mean_score_over_every_tagging(task, rows, label, tolerance):
    tags, expected = ["O", "B-X", "I-X"], 0
    for path in product(range(3), repeat=len(rows)):
        earned, possible, *_ = task.scorer.tally(task.codec.from_tags([tags[tag] for tag in path]), label)
        expected += prod(map(list.__getitem__, rows, path)) * (earned / possible if possible else 1)
    model = SimpleNamespace(
        posterior=lambda corpus: Posterior(tags, csr_array(np.array(rows * 2, float)), np.zeros(2)),
        word_counts=lambda corpus: np.ones(len(corpus.ids)),
    )
    rated = rate_tags(task, model, corpus_of(*["w " * len(rows)] * 2), [label] * 2)
    assert rated.confidence == pytest.approx([expected] * 2, abs=tolerance)


@pytest.mark.parametrize("learner", learners_for(SPANS))
def test_wrong_empty_and_unheard_of_spans_are_doubted(learner):
    corpus, labels = labelled_items(SPANS, 200)
    model, some = learner().fit(SPANS, corpus, labels), [at for at, label in enumerate(labels) if label]
    corpus, labels = corpus.take(some), [labels[at] for at in some]
    assert model.rate(corpus, labels).confidence.mean() > 0.6
    assert model.rate(corpus, [()] * len(some)).confidence.mean() < 0.1
    assert not model.rate(corpus, [(Span(0, 1, "NEW"),)] * len(some)).confidence.any()
    assert learner().fit(SPANS, corpus, [()] * len(some)).rate(corpus).confidence.max() <= 0.5


def test_flat_and_unheard_of_trees_are_doubted():
    corpus, labels = labelled_items(BRACKETS, 100)
    model = get_learner(BRACKETS, "collins").fit(BRACKETS, corpus, labels)

    def rated(change):
        return model.rate(corpus, list(map(change, labels))).confidence

    names = {name for label in labels for name in BRACKETS.codec.names(label)}
    phrases, tags = ({name: f"{name}Z" for name in names if name.startswith("/") == kind} for kind in (0, 1))
    assert rated(lambda tree: tree).mean() > 0.9
    assert rated(lambda tree: Tree("S", tuple(trees.leaves(tree)))).max() < 0.6
    assert rated(lambda tree: Tree("", tuple(trees.leaves(tree)))).max() == 0
    assert rated(lambda tree: BRACKETS.codec.with_names(tree, phrases)).max() < 0.1
    assert rated(lambda tree: BRACKETS.codec.with_names(tree, tags)).max() < 0.3


def test_a_parse_that_needs_unseen_events_is_doubted_though_it_has_no_rival():
    tree = read_tree("(S (NN a) (VB b))", "ab")
    model = get_learner(BRACKETS, "collins").fit(BRACKETS, corpus_of(*["a b"] * 9), [tree] * 9)
    labels, (usual, reversed_) = model.rate(corpus_of("a b", "b a"))
    assert [len(trees.constituents(label)) for label in labels] == [1, 1]
    assert usual > 0.99
    assert reversed_ < 0.7


def test_a_tree_that_no_search_found_has_no_confidence():
    model = get_learner(BRACKETS, "collins:max_length=5").fit(BRACKETS, *labelled_items(BRACKETS, 20))
    labels, confidence = model.rate(corpus_of(". .", "w1ka " * 6))
    assert [label is None for label in labels] == [False, True]
    assert not confidence.any()


def test_of_two_trees_outside_the_forest_the_nearer_rates_higher():
    a, b, c, d, e = (f"(T {word})" for word in "abcde")
    known, near, far = (
        read_tree(f"(S {inside})", "abcde")
        for inside in (f"(X {a} {b} {c}) {d} {e}", f"(X {a} {b}) {c} {d} {e}", f"{a} {b} {c} (X {d} {e})")
    )
    marginals = dict.fromkeys(trees.constituents(known), 1.0)
    figures = [expected_f1(tree, marginals, [True] * 5) for tree in (known, near, far)]
    assert figures == pytest.approx([1, 0.5, 0.5], abs=0.03)
    assert figures[1] > figures[2]
