"""From a CRF's weights to what the kernels read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skimcoat.models.capabilities import Posterior, Tagging
from skimcoat.models.corpus import Corpus, Vocabulary
from skimcoat.models.encoders import encoded
from skimcoat.models.kernels.arrays import Ints, Longs, sparse_rows
from skimcoat.models.kernels.keys import look_up, number
from skimcoat.models.kernels.lattice import Field, Inputs, forward_backward, viterbi
from skimcoat.models.learners.crf.features import token_keys
from skimcoat.models.learners.crf.folding import folded, is_worth_folding
from skimcoat.models.learners.crf.inputs import InputMaker
from skimcoat.models.learners.crf.lexicon import lexicon_of
from skimcoat.models.learners.crf.weights import Weights
from skimcoat.models.learners.spelling import spelling
from skimcoat.models.protocols import TokenTask

_BEAM_THRESHOLD = 1e-4


class Decoder:
    def __init__(
        self, task: TokenTask, weights: Weights, encoder: str = "", share: float = _BEAM_THRESHOLD
    ) -> None:
        self._weights, self._encoder = weights, encoder
        self._lexicon = lexicon_of(task, weights.lexicon) if weights.lexicon else None
        self._features = number(weights.features)[0]
        self._make_inputs = InputMaker(weights.sources)
        rows = len(weights.features) + (len(self._lexicon.listings) if self._lexicon else 0)
        table = np.zeros((rows, len(weights.tags)), np.float32)
        table.ravel()[weights.places] = weights.values
        moves = np.exp(weights.transitions, dtype=np.float64) * well_formed(task, weights.tags)
        self.field = Field(table, weights.dense, moves, share)

    def features(self, corpus: Corpus) -> Ints:
        rows = look_up(self._features, token_keys(corpus))
        return np.column_stack([rows, self._listed(corpus)]) if self._lexicon else rows

    def _listed(self, corpus: Corpus) -> Ints:
        """[tokens, 1 or 0] the rows of the lexicon's listings."""
        if self._lexicon is None:
            return np.zeros((len(corpus.ids), 0), np.int32)
        return len(self._weights.features) + self._lexicon.find(corpus)[:, None]

    def encoded(self, corpus: Corpus) -> Corpus:
        return encoded(corpus, self._encoder) if self._encoder else corpus

    def inputs(self, corpus: Corpus) -> Inputs:
        return self._make_inputs(self.encoded(corpus), self.features(corpus))

    def prepared(self, corpus: Corpus) -> tuple[Field, Inputs]:
        if not is_worth_folding(corpus, self.field):
            return self.field, self.inputs(corpus)
        rest = self._make_inputs(self.encoded(corpus), self._listed(corpus))
        return folded(corpus, self.field, self._features, rest)

    def tagging(self, corpus: Corpus) -> Tagging:
        return Tagging(self._weights.tags, viterbi(*self.prepared(corpus)))

    def posterior(self, corpus: Corpus) -> Posterior:
        return self._posterior(corpus, self._weights.trigrams)

    def marginals(self, corpus: Corpus) -> csr_array:
        return self._posterior(corpus, self._weights.trigrams[:0]).marginals

    def _posterior(self, corpus: Corpus, trigrams: Longs) -> Posterior:
        (field, inputs), states = self.prepared(corpus), len(self.field.moves)
        first, second, third = trigrams.T
        seen = csr_array((np.ones(len(third)), (first * states + second, third)), (states**2, states))
        rows, unseen = forward_backward(field, sparse_rows(seen), inputs)
        marginals = csr_array((rows.values, rows.states, rows.starts), (len(corpus.ids), states - 1))
        return Posterior(self._weights.tags, marginals, unseen)

    def word_counts(self, corpus: Corpus) -> Longs:
        known = number(spelling(Vocabulary(self._weights.words)).keys)[0]
        counts = np.append(self._weights.counts, 0)[look_up(known, spelling(corpus.vocabulary).keys)]
        return counts[corpus.ids]


def well_formed(task: TokenTask, tags: Sequence[str]) -> NDArray[np.bool_]:
    """[states, states] whether the second may follow the first."""
    indices = {tag: index for index, tag in enumerate(tags)}
    openers = np.array([*(indices[task.codec.opener(tag)] for tag in tags), len(tags)])
    allowed: NDArray[np.bool_] = (openers == np.arange(len(openers))) | (openers[:, None] == openers)
    return allowed
