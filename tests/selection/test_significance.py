from itertools import product

import numpy as np
import pytest

from skimcoat.selection.studies.savings import Curves, saving
from skimcoat.selection.studies.significance import p_value


def accuracy_tallies(rng, items, skill=0.8):
    lengths = np.arange(items) % 9 + 1
    return np.column_stack([rng.binomial(lengths, skill), lengths])


def f1_tallies(rng, items, skill=0.7):
    gold = np.arange(items) % 4
    right = rng.binomial(gold, skill)
    return np.column_stack([2 * right, gold + right + rng.poisson(0.4, items)])


def exact_p(first, second):
    def gap(swaps):
        one, other = (
            np.where(swaps, second.T, first.T).sum(axis=1),
            np.where(swaps, first.T, second.T).sum(axis=1),
        )
        return abs(one[0] / one[1] - other[0] / other[1])

    gaps = np.array([gap(swaps) for swaps in product((False, True), repeat=len(first))])
    return np.mean(gaps >= gaps[0] - 1e-12)


@pytest.mark.parametrize("tallies", [accuracy_tallies, f1_tallies])
@pytest.mark.parametrize("seed", range(6))
def test_the_test_agrees_with_enumeration(tallies, seed):
    rng = np.random.default_rng(seed)
    first, second = tallies(rng, 11, 0.85), tallies(rng, 11, 0.6)
    exact = exact_p(first, second)
    assert p_value(first, second, rng) == pytest.approx(
        exact, abs=4 * np.sqrt(exact * (1 - exact) / 9999) + 1e-4
    )


@pytest.mark.parametrize("tallies", [accuracy_tallies, f1_tallies])
def test_p_values_are_about_uniform_when_there_is_no_difference(tallies):
    rng = np.random.default_rng(0)
    ps = np.array([p_value(tallies(rng, 600), tallies(rng, 600), rng, shuffles=499) for _ in range(400)])
    for level, tolerance in ((0.05, 0.03), (0.25, 0.07), (0.5, 0.08), (0.75, 0.07)):
        assert np.mean(ps <= level) == pytest.approx(level, abs=tolerance)


def test_the_extremes():
    rng = np.random.default_rng(0)
    good, bad = accuracy_tallies(rng, 200, 0.9), accuracy_tallies(rng, 200, 0.5)
    assert (p_value(good, good, rng), p_value(good, bad, rng)) == (1, 0.0001)


@pytest.mark.parametrize(
    ("scores", "margin", "expected"),
    [
        ([50, 80, 90, 95], 0, 50),
        ([50, 70, 90, 95], 0, 37.5),
        ([50, 70, 90, 95], 5, 100 * (1 - 225 / 350)),
        ([50, 60, 70, 79], 0, None),
    ],
)
def test_saving_is_read_off_the_mean_curves(scores, margin, expected):
    costs, spread = np.tile([100.0, 200, 300, 400], (3, 1)), np.array([[-1], [0], [1]])
    baseline = Curves(costs, np.array([50, 60, 70, 80]) + spread)
    found = saving(Curves(costs, np.array(scores) - spread), baseline, margin, np.random.default_rng(0))
    assert found.percent == pytest.approx(expected)
    assert found.low is None if expected is None else found.low < found.percent < found.high
