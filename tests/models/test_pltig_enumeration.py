"""pltig's chart against every derivation, written out from the definition of the grammar."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from math import log, prod

import numpy as np
import pytest

from skimcoat.models import trees
from skimcoat.models.learners.pltig.charts import Inside, all_cells, entries
from skimcoat.models.learners.pltig.forest import BinaryForest
from skimcoat.models.learners.pltig.grammar import SITES, Grammar, table_shape
from skimcoat.models.learners.pltig.training import example, expect, random_start
from skimcoat.models.structures import Constituent, Tree
from skimcoat.models.tasks import get_task
from skimcoat.models.tasks.brackets.parseval import cross
from support.made_up import labelled_items

TAGS = ["a", "b", "c"]
ANCHORS, NOTHING = len(TAGS) + 1, -1


def derivations(anchors, sides):
    """Each as the entries of the table that it uses, and its brackets."""

    def filled(column, side, start, end):
        if start == end:
            return [([(NOTHING, column)], set())]
        return [
            ([(anchors[head], column), *steps], brackets)
            for head in range(start, end)
            for steps, brackets in grown(head, side, len(sides), start, end)
        ]

    @cache
    def grown(head, side, sites, start, end):
        if not sites:
            return [([], set())] if end == start + 1 else []
        site, found = sites - 1, []
        column = 2 * (site * ANCHORS + anchors[head]) + side
        for cut in range(head + 1, end + 1) if sides[site] else range(start, head + 1):
            inner, outer = ((start, cut), (cut, end)) if sides[site] else ((cut, end), (start, cut))
            for steps, brackets in grown(head, side, site, *inner):
                for more, others in filled(column, sides[site], *outer):
                    found.append((steps + more, brackets | others | {(start, end)}))
        return found

    length = len(anchors)
    return [
        (steps + more, frozenset((start, end) for start, end in left | right if 1 < end - start < length))
        for cut in range(length + 1)
        for steps, left in filled(-2, 0, 0, cut)
        for more, right in filled(-1, 1, cut, length)
    ]


def random_forest(sites, tags, seed=0):
    counts = np.random.default_rng(seed).gamma(0.5, 4, table_shape(TAGS, sites))
    grammar = Grammar(TAGS, sites, counts, 2.0)
    return BinaryForest(grammar, grammar.anchors(tags), [Tree(tag, (), "word") for tag in tags])


def spans(tree):
    return frozenset(each[:2] for each in trees.constituents(tree))


@pytest.fixture(params=SITES)
def sites(request):
    return request.param


@pytest.mark.parametrize(
    ("tags", "required", "forbidden"),
    [
        ("a", [], []),
        ("ab", [], []),
        ("abcaz", [], []),
        ("aaaaa", [], []),
        ("cbaba", [(1, 4)], []),
        ("cbaba", [(3, 5)], [(0, 2), (2, 5)]),
    ],
)
def test_the_chart_equals_enumeration(sites, tags, required, forbidden):
    forest = random_forest(sites, tags)
    if required:
        forest = forest.constrained(
            *([Constituent(*it, None) for it in each] for each in (required, forbidden))
        )
    chances = forest.grammar.chances
    assert chances.sum(axis=0) == pytest.approx(1)
    weighed = [
        (prod(chances[step] for step in steps), steps, brackets)
        for steps, brackets in derivations(forest.anchors.tolist(), SITES[sites])
        if brackets.issuperset(required) and brackets.isdisjoint(forbidden)
    ]
    total = sum(weight for weight, _, _ in weighed)
    marginals, likeliest, variance = Counter(), defaultdict(float), 0.0
    for weight, steps, brackets in weighed:
        marginals.update({Constituent(*each, ""): weight / total for each in brackets})
        likeliest[brackets] = max(likeliest[brackets], weight / total)
        variance += weight / total * sum(forest.grammar.variances[step] for step in steps)

    assert forest.inside.log_weight == pytest.approx(log(total))
    assert forest.log_count == pytest.approx(log(len(weighed)))
    assert forest.entropy == pytest.approx(-sum(it / total * log(it / total) for it, _, _ in weighed))
    assert forest.variance == pytest.approx(variance)
    assert forest.marginals() == pytest.approx(dict(marginals))
    for count in (1, 2, 5, 50):
        best = forest.best(count)
        assert best[0][0] == forest.tree
        assert len(dict(best)) == len(best)
        assert [chance for _, chance in best] == pytest.approx(sorted(likeliest.values())[::-1][:count])
        assert [chance for _, chance in best] == pytest.approx([likeliest[spans(tree)] for tree, _ in best])


def test_training_and_rating_sum_over_the_derivations_that_cross_no_bracket(sites):
    forest, given = random_forest(sites, "abcab"), [(0, 3), (3, 5)]
    grammar, tree = forest.grammar, trees.nest([Constituent(*each, "X") for each in given], forest.leaves)
    counts, within, total = np.zeros(grammar.counts.shape), 0.0, 0.0
    for steps, brackets in derivations(forest.anchors.tolist(), SITES[sites]):
        total += (weight := prod(grammar.chances[step] for step in steps))
        if not any(cross(one, other) for one in brackets for other in given):
            within += weight
            np.add.at(counts, tuple(np.transpose(steps)), weight)
    found = expect(grammar.chances, grammar.sides, [example(grammar, tree)])
    assert found.counts == pytest.approx(counts / within)
    assert found.cross_entropy == pytest.approx(-log(within) / 5)
    assert forest.chance_per_bracket(tree) == pytest.approx((within / total) ** (1 / 2))


@pytest.mark.parametrize("factor", [1e-30, 1e30])
@pytest.mark.parametrize("best", [False, True])
def test_weights_beyond_a_float_s_range_change_only_the_total(factor, best):
    forest = random_forest("L2R2", "abcabbcacbaabcb")
    sides, cells = forest.grammar.sides, all_cells(15)
    weights = entries(forest.grammar.chances, forest.anchors, sides)
    extreme = weights.copy()
    extreme[:, :-1] *= factor
    plain, scaled = (Inside(sides, each, cells, best=best) for each in (weights, extreme))
    assert scaled.log_weight == pytest.approx(plain.log_weight + 15 * log(factor))
    assert scaled.outside().shares == pytest.approx(plain.outside().shares)
    if best:
        assert scaled.brackets() == plain.brackets()
    else:
        np.testing.assert_allclose(scaled.outside().uses, plain.outside().uses)


def test_unsmoothed_em_never_lowers_the_likelihood(sites):
    _, labels = labelled_items(get_task("brackets"), 30)
    tags = sorted({tag for tree in labels for tag in trees.tags(tree)})
    grammar = Grammar(tags, sites, np.zeros(table_shape(tags, sites)), 1.0)
    examples = [example(grammar, tree) for tree in labels]
    chances, entropies = random_start(grammar.counts.shape), []
    for _ in range(25):
        counts, entropy = expect(chances, grammar.sides, examples)
        chances = counts / np.maximum(counts.sum(axis=0), 1e-300)
        entropies.append(entropy)
    assert all(later <= earlier + 1e-12 for earlier, later in pairwise(entropies))
    assert 0 < entropies[-1] < entropies[0] / 2
