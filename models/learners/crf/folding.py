"""The same scores from fewer features, for a text in which most words recur.

Most features, and all of the pool's vectors, look at a single word. Their weights are summed once for each
word and offset, where otherwise every token would look them up and add them.
"""

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Ints, Keys, Singles
from skimcoat.models.kernels.features import feature_keys
from skimcoat.models.kernels.keys import Table, look_up
from skimcoat.models.kernels.lattice import NEIGHBOUR_SCALE, Field, Inputs
from skimcoat.models.learners.crf.features import TEMPLATES, View, views

_LEAST_TOKENS = 20_000
_LEAST_RECURRENCE = 4
"""Tokens for each distinct word."""
_MOST_WEIGHTS = 2**24
_SINGLE = np.flatnonzero(TEMPLATES[:, 3] == View.NONE)
_PAIRS = np.flatnonzero(TEMPLATES[:, 3] != View.NONE)
_AT_NO_OFFSET = TEMPLATES * np.array([0, 1, 0, 1], np.int64)
_OFFSETS = np.unique(TEMPLATES[_SINGLE, 0]).tolist()
_VECTOR_OFFSETS = {0: 1.0, -1: NEIGHBOUR_SCALE, 1: NEIGHBOUR_SCALE}
"""In the order of the dense features, each with its scale."""


def is_worth_folding(corpus: Corpus, field: Field) -> bool:
    if len(corpus.ids) < _LEAST_TOKENS:
        return False
    words = np.count_nonzero(np.bincount(corpus.ids))
    size = words * len(_OFFSETS) * field.weights.shape[1]
    return bool(len(corpus.ids) >= _LEAST_RECURRENCE * words and size <= _MOST_WEIGHTS)


def folded(corpus: Corpus, field: Field, features: Table, rest: Inputs) -> tuple[Field, Inputs]:
    """`rest` are the corpus's inputs without the templates' features."""
    used = np.bincount(corpus.ids, minlength=len(corpus.vocabulary)) > 0
    words = (np.cumsum(used, dtype=np.int32) - 1)[corpus.ids]
    # After the words comes the one that stands beyond a sentence's ends.
    edge = np.array([[view != View.NONE for view in View]], np.uint64)
    seen = np.concatenate([views(corpus.vocabulary)[used], edge])
    tables = _sums_by_offset(seen, field, features, rest.vectors)
    columns = [
        index * len(seen) + _shifted(words, corpus, offset, len(seen) - 1)
        for index, offset in enumerate(_OFFSETS)
    ]
    pairs = look_up(features, feature_keys(seen, words, corpus.offsets, TEMPLATES, _PAIRS))
    others = np.column_stack([pairs, rest.features]) if rest.features.size else pairs
    # The extra last row is for the features that the model lacks.
    met = np.zeros(len(field.weights) + 1, np.bool_)
    met[others] = True
    rows = np.cumsum(met, dtype=np.int32) + (len(tables) * len(seen) - 1)
    rows[-1] = -1
    weights = np.concatenate([*tables, field.weights[met[:-1]]])
    dense = np.ascontiguousarray(field.dense[:, len(_VECTOR_OFFSETS) * rest.vectors.shape[1] :])
    inputs = rest._replace(
        features=np.column_stack([*columns, rows[others]]), vectors=rest.vectors[:, :0].copy()
    )
    return field._replace(weights=weights, dense=dense), inputs


def _sums_by_offset(seen: Keys, field: Field, features: Table, vectors: Singles) -> list[Singles]:
    """[words, tags] for each offset, what a word there adds to a token's scores."""
    alone, size = np.arange(len(seen) + 1), vectors.shape[1]
    keys = feature_keys(seen, alone[:-1].astype(np.int32), alone, _AT_NO_OFFSET, _SINGLE)
    sums = {offset: np.zeros((len(seen), field.weights.shape[1]), np.float32) for offset in _OFFSETS}
    for offset, rows in zip(TEMPLATES[_SINGLE, 0].tolist(), look_up(features, keys).T, strict=True):
        sums[offset][rows >= 0] += field.weights[rows[rows >= 0]]
    for index, (offset, scale) in enumerate(_VECTOR_OFFSETS.items() if size else ()):
        sums[offset][:-1] += scale * (vectors @ field.dense[:, index * size : (index + 1) * size].T)
    return list(sums.values())


def _shifted(words: Ints, corpus: Corpus, offset: int, edge: int) -> Ints:
    """[tokens] the word at this offset from each."""
    shifted = np.roll(words, -offset)
    for step in range(abs(offset)):
        long_enough = corpus.lengths > step
        beyond = corpus.offsets[:-1] + step if offset < 0 else corpus.offsets[1:] - 1 - step
        shifted[beyond[long_enough]] = edge
    return shifted
