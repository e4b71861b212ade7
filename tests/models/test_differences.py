"""Cutting a disagreement into choices, and the statistics of agreement."""

import random
from collections import Counter
from itertools import islice, pairwise, product

import pytest

from skimcoat.models.structures import Span, Tree
from skimcoat.models.tasks import TASKS
from skimcoat.models.tasks.coefficients import cohen_kappa, krippendorff_alpha
from support.samples import sample

TOKENS = tuple("abcdefg")


def random_tree(rng, start=0, end=7):
    if end - start == 1 and rng.random() < 0.7:
        return Tree(rng.choice(["N", "N", "V"]), (), TOKENS[start])
    cuts = sorted(rng.sample(range(start + 1, end), min(rng.choice([0, 1, 1, 1, 2, 2]), end - start - 1)))
    children = tuple(random_tree(rng, *place) for place in zip([start, *cuts], [*cuts, end], strict=True))
    return Tree(rng.choice(["NP", "NP", "NP-SBJ", "VP"]), children)


def random_spans(rng):
    cuts = sorted(rng.sample(range(8), 5))
    places = pairwise(cuts)
    return tuple(Span(*place, rng.choice("XY")) for place in places if rng.random() < 0.6)


MAKERS = {"brackets": random_tree, "spans": random_spans, "tags": lambda rng: tuple(rng.choices("XY", k=7))}


@pytest.mark.parametrize("name", MAKERS)
def test_any_choices_give_a_valid_label_that_has_just_what_was_chosen(name):
    task, rng = TASKS[name], random.Random(0)
    for _ in range(60):
        labels = [MAKERS[name](rng) for _ in range(rng.choice([2, 3]))]
        comparison = task.agreement.differences(TOKENS, labels)
        assert not comparison.whole
        options = [difference.options for difference in comparison.differences]
        for source, label in enumerate(labels):
            own = [next(n for n, option in enumerate(each) if source in option.sources) for each in options]
            assert comparison.chosen(own) == label
        agreed = Counter(task.codec.exact_units(labels[0])) - Counter(
            u for each in options for u in each[0].units
        )
        for choices in islice(product(*(range(len(each)) for each in options)), 0, 200, 5):
            merged = comparison.chosen(choices)
            assert task.codec.read(task.codec.write(merged), TOKENS) == merged
            chosen = Counter(u for each, n in zip(options, choices, strict=True) for u in each[n].units)
            assert Counter(task.codec.exact_units(merged)) == agreed + chosen


@pytest.mark.parametrize("name", TASKS)
def test_a_label_is_rebuilt_from_its_units(name):
    task = TASKS[name]
    for record in sample(name):
        label = task.codec.read(record["label"], record["tokens"])
        assert task.codec.from_units(task.codec.exact_units(label), record["tokens"]) == label


def trees(*written):
    task = TASKS["brackets"]
    return task.agreement.differences(TOKENS[:4], [task.codec.read(text, TOKENS[:4]) for text in written])


def test_crossing_phrases_are_one_choice_and_a_tag_within_them_another():
    comparison = trees("(S (X (N a) (N b)) (N c) (N d))", "(S (N a) (Y (V b) (N c)) (N d))")
    assert [difference[:2] for difference in comparison.differences] == [(0, 3), (1, 2)]


def test_trees_with_empty_elements_are_taken_whole():
    comparison = trees("(S (NP (-NONE- *)) (N a) (N b) (N c) (N d))", "(S (N a) (N b) (N c) (N d))")
    assert "-NONE-" in TASKS["brackets"].codec.write(comparison.chosen([0]))
    assert "-NONE-" not in TASKS["brackets"].codec.write(comparison.chosen([1]))


@pytest.mark.parametrize("statistic", [cohen_kappa, krippendorff_alpha])
def test_agreement_is_undefined_without_two_names(statistic):
    assert [statistic(counts) for counts in ({}, {("a", "a"): 9}, {("a", "a"): 9, ("b", "b"): 1})] == [
        None,
        None,
        1,
    ]
