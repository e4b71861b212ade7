"""A vector for any word, from the company that it and its affixes keep in unlabelled text (Schütze 1995)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Floats, Ints, Keys, Singles
from skimcoat.models.kernels.keys import Table, look_up, number
from skimcoat.models.learners.crf.features import View, views
from skimcoat.models.learners.stored import read_array
from skimcoat.models.protocols import ModelState

_DIMENSIONS = 96
_PARTS = [View.LOWER, View.END1, View.END2, View.END3, View.START2, View.START3, View.SHAPE]
"""A word's vector is the sum of its parts' vectors. Model files hold their keys."""
_MOST_ROWS = 60_000
_CONTEXT_WORDS = 500
"""Any rarer neighbour counts as its shape."""
_FAR_WEIGHT, _AFFIX_WEIGHT = 0.6, 0.3
"""What a word two tokens away counts for, and a neighbour's affix, where a neighbour counts for 1."""
_CLUSTERS = 64
_AFFIX_PRIOR = 2.0
"""Words with a zero vector that are added to those of each affix."""
_AFFIX_SHARE = 1 / 3
"""Each affix weighs as much in a word's vector as so many of the word's own occurrences."""
_CAPITALS_SCALE = 0.5


class WordVectors(NamedTuple):
    """A row for each word that occurs twice or more, and for each affix and shape."""

    keys: Keys
    directions: NDArray[np.int8]
    """[rows, dimensions]"""
    lengths: Singles
    """[rows] what each direction is multiplied by."""
    capitals: Singles
    """[rows] from -1 to 1, how often the word is capitalised inside a sentence."""

    @property
    def dimensions(self) -> int:
        return int(self.directions.shape[1]) + 1

    def table(self) -> Table:
        return number(self.keys)[0]

    def of(self, corpus: Corpus, table: Table) -> tuple[Ints, Singles]:
        """[tokens] rows, and the [words, dimensions] vectors of the words that the corpus has."""
        used = np.bincount(corpus.ids, minlength=len(corpus.vocabulary)) > 0
        rows = look_up(table, _part_keys(views(corpus.vocabulary)[used]))
        words, parts = np.nonzero(rows >= 0)
        found, columns = np.unique(rows[words, parts], return_inverse=True)
        members = csr_array((np.ones(len(words), np.float32), (words, columns)), (len(rows), len(found)))
        sums = members @ (self.directions[found] * self.lengths[found, None])
        vectors = np.column_stack([_unit(sums), _CAPITALS_SCALE * (members @ self.capitals[found])])
        return (np.cumsum(used, dtype=np.int32) - 1)[corpus.ids], vectors

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"vector_{name}": array for name, array in self._asdict().items()}

    @classmethod
    def read(cls, state: ModelState) -> "WordVectors | None":
        if "vector_keys" not in state.arrays:
            return None
        keys = read_array(state, "vector_keys", np.uint64, (None,))
        if not np.diff(np.sort(keys)).all():
            raise InputError("its word vectors repeat")
        return cls(
            keys,
            read_array(state, "vector_directions", np.int8, (len(keys), _DIMENSIONS)),
            read_array(state, "vector_lengths", np.float32, keys.shape, 1e9),
            read_array(state, "vector_capitals", np.float32, keys.shape, 1.0),
        )


def learn_vectors(text: Corpus) -> WordVectors:
    """The second pass also sees the neighbours' clusters from the first, which say more of rare ones."""
    seen = views(text.vocabulary)
    lower = number(seen[:, View.LOWER].copy())[1]
    counts = np.bincount(lower[text.ids], minlength=lower.max() + 1)
    common = counts >= np.sort(counts)[-_CONTEXT_WORDS:][0].clip(2)
    names = np.where(common[lower], seen[:, View.LOWER], ~seen[:, View.SHAPE])
    contexts = [_neighbours(text, lower, names, offset) for offset in (-1, 1)]
    contexts += [_FAR_WEIGHT * _neighbours(text, lower, names, offset) for offset in (-2, 2)]
    for view in (View.END2, View.START2):
        contexts += [_AFFIX_WEIGHT * _neighbours(text, lower, seen[:, view], offset) for offset in (-1, 1)]
    first = _with_affixes(text, lower, counts, _reduce(contexts, counts))
    clusters = np.zeros(len(lower), np.uint64)
    rows, vectors = first.of(text, first.table())
    clusters[text.ids] = (vectors[:, :-1] @ cluster_centres(vectors, rows, _CLUSTERS).T).argmax(axis=1)[rows]
    contexts += [_neighbours(text, lower, clusters, offset) for offset in (-1, 1)]
    return _with_affixes(text, lower, counts, _reduce(contexts, counts))


def _part_keys(seen: Keys) -> Keys:
    """[words, views] -> [words, parts], with 0 where the word is too short to have the affix."""
    keys = seen[:, _PARTS]
    return np.ascontiguousarray(np.where(keys, keys + np.arange(len(_PARTS), dtype=np.uint64), keys))


def _neighbours(text: Corpus, lower: Ints, names: Keys, offset: int) -> csr_array:
    """[lower-cased words, names + 1] how often each has that name at the offset, or the sentence's edge."""
    table, numbers = number(np.ascontiguousarray(names))
    there = np.arange(len(text.ids)) + offset
    inside = (there >= text.offsets[:-1].repeat(text.lengths)) & (
        there < text.offsets[1:].repeat(text.lengths)
    )
    columns = np.where(inside, numbers[np.roll(text.ids, -offset)], len(table.keys))
    shape = lower.max() + 1, len(table.keys) + 1
    return csr_array((np.ones(len(columns), np.float32), (lower[text.ids], columns)), shape)


def _reduce(contexts: list[csr_array], counts: NDArray[np.int64]) -> Singles:
    """[lower-cased words, dimensions] by a randomised SVD (Halko et al. 2011) of the damped counts."""
    matrix = hstack(contexts, format="csr").sqrt()
    matrix = matrix @ diags_array((matrix.sum(axis=0) + 1) ** -0.5)
    matrix = (diags_array(1 / np.sqrt((matrix * matrix).sum(axis=1) + 1e-12)) @ matrix).astype(np.float32)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], _DIMENSIONS + 12), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    projected = matrix @ basis
    axes = np.linalg.eigh(projected.T @ projected)[1][:, ::-1][:, :_DIMENSIONS]
    vectors = _unit(projected @ np.pad(axes, ((0, 0), (0, _DIMENSIONS - axes.shape[1]))))
    centred: Singles = vectors - vectors[counts > 0].mean(axis=0)
    return centred


def _with_affixes(text: Corpus, lower: Ints, counts: NDArray[np.int64], vectors: Singles) -> WordVectors:
    """An affix has the mean of its words. A word that occurs once is left to them, as a new word would be."""
    occurs = np.bincount(text.ids, minlength=len(lower)) > 0
    table, parts = number(_part_keys(views(text.vocabulary)[occurs]))
    words, size = lower[occurs], len(table.keys)
    trust = (counts / (counts + 1))[words].repeat(len(_PARTS))
    members = csr_array((trust, (parts.ravel(), words.repeat(len(_PARTS)))), (size, len(counts)))
    support = members.sum(axis=1)
    sums = (members.astype(np.float32) @ vectors) * (_AFFIX_SHARE / (support + _AFFIX_PRIOR))[:, None]
    own, capitals = parts[:, 0], np.zeros(size, np.float32)
    sums[own], support[own] = vectors[words] * counts[words, None], counts[words] / 2
    capitals[own] = _capitals(text, lower)[words]
    kept = np.flatnonzero((support >= 1) & (table.keys != 0))
    kept = kept[np.argsort(-support[kept], kind="stable")[:_MOST_ROWS]]
    lengths = np.abs(sums[kept]).max(axis=1).clip(1e-9) / 127
    directions = np.rint(sums[kept] / lengths[:, None]).astype(np.int8)
    return WordVectors(table.keys[kept], directions, lengths.astype(np.float32), capitals[kept])


def _capitals(text: Corpus, lower: Ints) -> Floats:
    inside = np.delete(text.ids, text.offsets[:-1])
    signs = np.where([word[:1].isupper() for word in text.vocabulary.words], 1.0, -1.0)
    size = lower.max() + 1
    return np.bincount(lower[inside], signs[inside], size) / (np.bincount(lower[inside], minlength=size) + 1)


def cluster_centres(found: Singles, rows: Ints, size: int) -> Singles:
    """[size, dimensions but the last] by spherical k-means, from what `WordVectors.of` gives."""
    rng, vectors, weights = np.random.default_rng(0), found[:, :-1], np.sqrt(np.bincount(rows))
    centres = vectors[rng.choice(len(vectors), size, replace=size > len(vectors), p=weights / weights.sum())]
    for _ in range(7):
        members = (vectors @ centres.T).argmax(axis=1), np.arange(len(vectors))
        centres = _unit(csr_array((weights.astype(np.float32), members), (size, len(vectors))) @ vectors)
    return centres


def _unit(vectors: Singles) -> Singles:
    unit: Singles = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return unit
