from collections import Counter

import numpy as np
import pytest

from skimcoat.selection.batches import pick_batches
from skimcoat.selection.selector import Ranking


def test_the_best_come_first_and_ties_fall_to_the_seed():
    ranking, strata = Ranking(np.array([1.0, 3.0, 1.0, 1.0, 2.0])), np.zeros(5, int)
    batches = {tuple(pick_batches(ranking, strata, 3, 1, np.random.default_rng(seed))) for seed in range(30)}
    assert batches == {(1, 4, 0), (1, 4, 2), (1, 4, 3)}


def test_batches_mirror_the_pools_lengths_and_take_the_best_of_each():
    lengths = np.repeat([3, 10, 500], [600, 300, 100])
    ranking, rng, taken = Ranking(np.arange(1000.0)), np.random.default_rng(0), Counter()
    for _ in range(100):
        picks = pick_batches(ranking, lengths, 20, 1, rng)
        counts = Counter(lengths[picks].tolist())
        ends = {500: 1000, 10: 900, 3: 600}
        assert picks == [end - 1 - rank for length, end in ends.items() for rank in range(counts[length])]
        taken += counts
    assert [taken[length] / 2000 for length in (3, 10, 500)] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)
