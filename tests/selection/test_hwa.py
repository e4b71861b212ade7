"""Hwa's attachment selectors against their definitions."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from skimcoat.models.capabilities import LEVELS, TUPLES
from skimcoat.models.tasks import TASKS
from skimcoat.selection.rounds import configure
from support.made_up import corpus_of, labelled_items

TASK = TASKS["attachment"]


def ranking(selector, labelled, labels, pool):
    method = configure(TASK, "backoff", selector)
    model = method.learner.fit(TASK, labelled, labels)
    return method.selector.rank(pool, method.selector.measure(model, pool, np.random.default_rng(0)))


def tuples(sentence):
    return [(kind, *(sentence.tokens[place] for place in kind)) for kind in TUPLES]


def consulted(sentence, known):
    return next((level.stop for level in LEVELS if known.intersection(tuples(sentence)[level])), 8)


def novelty(sentence, known, pool):
    return len(set(tuples(sentence)) - known)


def backoff_gain(sentence, known, pool):
    after = known.union(tuples(sentence))
    return sum(consulted(other, known) - consulted(other, after) for other in pool)


def test_hwas_worked_example():
    pool = corpus_of(
        *["put book on shelf"] * 2, "put idea on shelf", "wrote book on shelf", "had idea on topic"
    )
    assert ranking("backoff-gain", corpus_of("a b c d"), ["noun"], pool).scores[0] == 22


@pytest.mark.parametrize(("selector", "definition"), [("novelty", novelty), ("backoff-gain", backoff_gain)])
def test_scores_follow_the_definition_after_every_pick(selector, definition):
    corpus, labels = labelled_items(TASK, 70)
    labelled, pool = corpus.take(range(10)), corpus.take(range(10, 70))
    found, items = ranking(selector, labelled, labels[:10], pool), list(pool)
    known = {each for sentence in labelled for each in tuples(sentence)}
    for _ in range(6):
        expected = [definition(sentence, known, items) for sentence in items]
        assert [found.rescore(item) for item in range(len(items))] == expected
        best = int(np.argmax(expected))
        found.pick(best)
        known.update(tuples(items[best]))


def test_confidence_and_hybrid_use_the_wilson_interval():
    labelled, pool = (
        corpus_of("eat pie with fork", "eat pie with jam", "cut cake with knife"),
        corpus_of("eat pie with gusto"),
    )
    intervals = [(0, 1), *(binomtest(k, n).proportion_ci(0.9, "wilson") for k, n in ((1, 2), (2, 4), (1, 3)))]
    scores = [
        ranking(name, labelled, ["verb", "noun", "verb"], pool).scores[0] for name in ("confidence", "hybrid")
    ]
    assert scores[0] == pytest.approx(np.mean(np.diff(intervals)))
    assert scores[1] == pytest.approx(np.mean(np.diff(norm(0.5, 0.1).cdf(intervals))))
