"""Arithmetic that several selectors share. Entropies are in nats."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import Forest
from skimcoat.models.corpus import Corpus
from skimcoat.selection.selector import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DECIMALS = 12


def round_scores(scores: Floats) -> Floats:
    """Scores that differ by rounding error alone become ties, which the random key then breaks."""
    return np.round(scores, _DECIMALS)


def n_best_entropy(forest: Forest, count: int) -> float:
    """Over the likeliest trees alone, with their probabilities scaled to sum to 1."""
    probabilities = np.array([probability for _, probability in forest.best(count)])
    return float(_entropy_terms(probabilities / probabilities.sum()).sum()) if probabilities.any() else 0.0


def _entropy_terms(probabilities: Floats) -> Floats:
    """-p log p"""
    return -probabilities * np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))


def binary_entropy(probabilities: Floats) -> Floats:
    return _entropy_terms(probabilities) + _entropy_terms(1 - probabilities)


def dense_entropies(distributions: Floats) -> Floats:
    """[rows, outcomes] -> [rows]"""
    return np.asarray(_entropy_terms(distributions).sum(axis=1))


def row_entropies(distributions: "csr_array") -> Floats:
    """No row may be empty."""
    return round_scores(np.add.reduceat(_entropy_terms(distributions.data), distributions.indptr[:-1]))


def sentence_sums(corpus: Corpus, values: NDArray[Any]) -> Floats:
    """[tokens] -> [sentences]"""
    return np.add.reduceat(values, corpus.offsets[:-1], dtype=np.float64)


def sentence_means(corpus: Corpus, values: NDArray[Any]) -> Floats:
    return sentence_sums(corpus, values) / corpus.lengths


def shares(values: Floats) -> Floats:
    """Scaled to sum to 1, unless all are 0."""
    return values / (values.sum() or 1.0)
