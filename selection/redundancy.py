"""What in a pool is a repeat, and what does not belong with the rest. Neither depends on any label."""

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import sentence_sums
from skimcoat.selection.selector import Floats

_PROPAGATION_STEPS = 2
_FULLY_TYPICAL_SHARE = 0.6
"""An item whose value is at least this share of the median item's has typicality 1."""
_TYPICALITY_EXPONENT = 4


def number_keys(keys: NDArray[np.uint64]) -> NDArray[np.int32]:
    """In the same shape, a number from 0 for each distinct key."""
    from skimcoat.models.kernels.keys import number

    return number(keys)[1]


def number_rows(*columns: NDArray[np.integer]) -> NDArray[np.int32]:
    """[rows] equal where all the columns are."""
    from skimcoat.models.kernels.keys import combine

    rows = np.column_stack(columns).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return number_keys(combine(rows, np.ones((1, len(columns)), np.bool_)).ravel())


def contexts(pool: Corpus) -> NDArray[np.int32]:
    """[tokens] equal for the same word between the same neighbours."""
    before, after = np.roll(pool.ids, 1), np.roll(pool.ids, -1)
    before[pool.offsets[:-1]] = after[pool.offsets[1:] - 1] = len(pool.vocabulary)
    return number_rows(before, pool.ids, after)


def duplicate_weights(numbers: NDArray[np.int32]) -> Floats:
    """1 / the count of each number, so that duplicates together weigh 1."""
    return 1 / np.bincount(numbers)[numbers]


def typicality(pool: Corpus, counts: Floats) -> Floats:
    """[items] 1 for most, and near 0 for tables and for text in another language than the bulk of the pool.

    `counts` is what each token counts for. A word starts with its frequency, or with 0 if it has no letter.
    Each item then takes the mean of its words and each word the mean of its items, so that a rare word of the
    pool's own language gains from its company, and a foreign one does not.
    """
    size, lengths = len(pool.vocabulary), pool.lengths
    lettered = np.fromiter((any(map(str.isalpha, word)) for word in pool.vocabulary.words), bool)
    frequencies = np.bincount(pool.ids, counts, size).astype(np.float64)
    values = frequencies * lettered
    for _ in range(_PROPAGATION_STEPS):
        means = sentence_sums(pool, values[pool.ids]) / lengths
        values = np.bincount(pool.ids, counts * means.repeat(lengths), size) * lettered
        values /= np.where(frequencies > 0, frequencies, 1)
    sums = sentence_sums(pool, values[pool.ids])
    median = np.median(sums / lengths)
    if not median:
        return np.ones(len(pool))
    # One median word is added to each item, since a very short one says little.
    relative: Floats = (sums / median + 1) / (lengths + 1)
    return np.minimum(relative / _FULLY_TYPICAL_SHARE, 1) ** _TYPICALITY_EXPONENT
