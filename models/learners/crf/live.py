"""A CRF that goes on learning: a few steps on each new sentence, among a random sample of the old ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Ints, Longs
from skimcoat.models.kernels.keys import look_up, number
from skimcoat.models.kernels.lattice import Field, Inputs, Squares, train, viterbi
from skimcoat.models.learners.crf import MOST_TAGS
from skimcoat.models.learners.crf.decoding import Decoder, well_formed
from skimcoat.models.learners.crf.features import token_keys
from skimcoat.models.learners.crf.schedules import LIVE
from skimcoat.models.learners.crf.weights import Weights
from skimcoat.models.learners.live import Examples
from skimcoat.models.learners.tagging import Tagger, check_tag_count
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label, Sentence

_TURNS = 3
"""For each new sentence."""
_MOST_RETRIES = 8
"""Of a new sentence that is still tagged wrongly."""
_REPLAY_WORK = 40_000
"""Tokens times tags."""
_MOST_REPLAYED = 2000
"""Tokens."""
_SQUARES = 1.0
"""The sum of squared gradients that a weight of the round starts with, which damps its first steps."""


class _LearningDecoder(Decoder):
    """The features that it has met since the round have rows after all others."""

    def __init__(
        self, task: TokenTask, weights: Weights, encoder: str, corpus: Corpus, labels: Sequence[Label]
    ) -> None:
        super().__init__(task, weights._replace(trigrams=weights.trigrams[:0]), encoder)
        self._task, self._rng = task, np.random.default_rng(0)
        self._examples, self._words = Examples(corpus, labels), set(weights.words)
        self._encodings: dict[Sentence, NDArray[np.float16]] = {}
        self._keep_encodings(corpus)
        self._first_new_row, self._new_features = len(self.field.weights), number(np.zeros(0, np.uint64))[0]
        self.field = self.field._replace(dense=weights.dense.copy())
        self._squares = Squares(*(np.full(each.shape, _SQUARES, np.float32) for each in self.field[:3]))

    def features(self, corpus: Corpus) -> Ints:
        rows, new = super().features(corpus), look_up(self._new_features, token_keys(corpus))
        rows[np.nonzero(new >= 0)] = self._first_new_row + new[new >= 0]
        return rows

    def prepared(self, corpus: Corpus) -> tuple[Field, Inputs]:
        """Folding knows nothing of the new features."""
        return self.field, self.inputs(corpus)

    def word_counts(self, corpus: Corpus) -> Longs:
        """Suggestions only ask whether a word has been seen."""
        return np.array([word in self._words for word in corpus.vocabulary.words], np.int64)[corpus.ids]

    def learn(self, corpus: Corpus, labels: Sequence[Label]) -> None:
        self._add_tags(self._tags_of(corpus, labels))
        self._add_features(corpus)
        self._keep_encodings(corpus)
        self._examples.add(corpus, labels)
        self._words.update(*(sentence.tokens for sentence in corpus))
        old = self._examples.sample(min(_REPLAY_WORK // len(self._weights.tags), _MOST_REPLAYED), self._rng)
        batch = self._corpus_of([*corpus, *(self._examples.sentences[index] for index in old)])
        written = self._tags_of(batch, [*labels, *(self._examples.labels[index] for index in old)])
        indices = {tag: index for index, tag in enumerate(self._weights.tags)}
        gold, inputs = np.array([indices[tag] for tag in written], np.int32), self.inputs(batch)
        new = np.arange(len(corpus))
        orders = self._rng.permutation(np.concatenate([new.repeat(_TURNS - 1), np.arange(len(batch))]))
        for _ in range(_MOST_RETRIES):
            schedule = LIVE.schedule(orders, np.bincount(gold, minlength=len(indices)), self.field, self._rng)
            train(self.field, self._squares, inputs, gold, schedule)
            best = viterbi(self.field, inputs._replace(offsets=corpus.offsets))
            orders = np.unique(new.repeat(corpus.lengths)[best != gold[: len(best)]]).repeat(_TURNS)
            if not len(orders):
                break

    def _tags_of(self, corpus: Corpus, labels: Sequence[Label]) -> list[str]:
        return list(chain.from_iterable(map(self._task.codec.to_tags, labels, corpus.lengths.tolist())))

    def _keep_encodings(self, corpus: Corpus) -> None:
        if self._encoder:
            encodings = self.encoded(corpus).encodings
            assert encodings is not None
            self._encodings.update(zip(corpus, np.split(encodings, corpus.offsets[1:-1]), strict=True))

    def _corpus_of(self, sentences: Sequence[Sentence]) -> Corpus:
        encodings = np.concatenate([self._encodings[each] for each in sentences]) if self._encoder else None
        return replace(Corpus.of(sentences), encodings=encodings)

    def _add_features(self, corpus: Corpus) -> None:
        keys = token_keys(corpus)
        unknown = keys[self.features(corpus)[:, : keys.shape[1]] < 0]
        self._new_features = number(np.concatenate([self._new_features.keys, unknown]))[0]
        rows = self._first_new_row + len(self._new_features.keys)
        if rows > len(self.field.weights):
            more = (0, rows + rows // 4 - len(self.field.weights)), (0, 0)
            self.field = self.field._replace(weights=np.pad(self.field.weights, more))
            self._squares = self._squares._replace(weights=np.pad(self._squares.weights, more))

    def _add_tags(self, written: Sequence[str]) -> None:
        known = self._weights.tags
        if not (new := sorted(set(written).difference(known))):
            return
        check_tag_count(len(known) + len(new), MOST_TAGS)
        self._weights = self._weights._replace(tags=[*known, *new])
        weights, dense, moves = _with_tags(self.field[:3], len(known), len(new))
        allowed = well_formed(self._task, self._weights.tags)
        self.field = Field(weights, dense, moves * allowed, self.field.share)
        self._squares = Squares(*_with_tags(self._squares, len(known), len(new)))


def _with_tags(tables: Sequence[NDArray[Any]], known: int, new: int) -> list[NDArray[Any]]:
    """A field's weights, dense weights and moves, with room for more tags before the boundary."""
    (weights, dense, moves), at = tables, [known] * new
    moves = np.insert(np.insert(moves, at, 1, axis=0), at, 1, axis=1)
    return [np.insert(weights, at, 0, axis=1), np.insert(dense, at, 0, axis=0), moves]


@dataclass(frozen=True, eq=False)
class LiveCrf(Tagger):
    _decoder: _LearningDecoder

    @classmethod
    def of(
        cls, task: TokenTask, weights: Weights, encoder: str, corpus: Corpus, labels: Sequence[Label]
    ) -> "LiveCrf":
        return cls(task, _LearningDecoder(task, weights, encoder, corpus, labels))

    @property
    def decoder(self) -> Decoder:
        return self._decoder

    def learn(self, corpus: Corpus, labels: Sequence[Label]) -> None:
        self._decoder.learn(corpus, labels)
