"""The consistent-brackets metric: by hand, against enumeration, and on the right-branching baseline."""

from functools import reduce
from itertools import pairwise, product

import numpy as np
import pytest

from skimcoat.models import trees
from skimcoat.models.formats import read_file
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Tree
from skimcoat.models.tasks import get_task
from skimcoat.models.tasks.brackets.consistency import tally
from skimcoat.models.trees.notation import read_tree

TASK = get_task("brackets", partial=True)
GOLD = read_tree("(S (NP (D a) (N b)) (, ,) (VP (V c) (NP (D d) (J e) (N f))) (. .))")


def right_branching(gold):
    return reduce(lambda rest, leaf: Tree("", (leaf, rest)), trees.leaves(gold)[::-1])


def flat(gold):
    return Tree("", tuple(trees.leaves(gold)))


def test_by_hand():
    assert tally(GOLD, right_branching(GOLD)) == (4, 5)
    assert tally(GOLD, GOLD) == (5, 5)
    assert tally(GOLD, flat(GOLD)) == (1, 5)
    assert tally(GOLD, None) == (0, 5)
    assert tally(flat(GOLD), right_branching(GOLD)) == (5, 5)


def random_tree(size, rng):
    if size == 1:
        return Tree("N", word="a")
    cuts = sorted(set(rng.integers(1, size, rng.integers(1, 4)).tolist()))
    return Tree("", tuple(random_tree(end - start, rng) for start, end in pairwise([0, *cuts, size])))


def binary_forms(nodes):
    if len(nodes) == 1:
        return binary_forms(nodes[0].children) if nodes[0].children else nodes
    halves = (product(binary_forms(nodes[:cut]), binary_forms(nodes[cut:])) for cut in range(1, len(nodes)))
    return [Tree("", pair) for pairs in halves for pair in pairs]


def uncrossed(gold, binary):
    wanted, found = ([set(range(*each[:2])) for each in trees.constituents(it)] for it in (gold, binary))
    return 1 + sum(all(one <= it or it <= one or not one & it for it in wanted) for one in found)


def test_a_tree_scores_no_more_than_its_worst_binary_form_and_in_full_if_that_does():
    rng = np.random.default_rng(0)
    for size in rng.integers(2, 8, 300).tolist():
        gold, predicted = random_tree(size, rng), random_tree(size, rng)
        counts = {form: uncrossed(gold, form) for form in binary_forms([predicted])}
        assert all(tally(gold, form) == (count, size - 1) for form, count in counts.items())
        consistent, worst = tally(gold, predicted).consistent, min(counts.values())
        assert consistent <= worst
        assert (consistent == size - 1) == (worst == size - 1)


def test_the_baselines_on_the_wall_street_journal(corpora):
    gold = [record.label for record in read_file(corpora / "wsj-trees/test.mrg", TASK)]
    branching, silent = (evaluate(TASK, gold, list(map(guess, gold))) for guess in (right_branching, flat))
    assert branching["score"] == branching["consistent_brackets"] == pytest.approx(45.5, abs=0.05)
    assert silent["score"] < 10
