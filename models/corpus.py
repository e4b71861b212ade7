"""Many sentences as integer arrays, so that a round or a study looks at each string once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skimcoat.models.structures import Outside, Sentence


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct words. Every part taken from a corpus shares one, so what is derived from it is kept."""

    words: Sequence[str]

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True, eq=False)
class Corpus:
    vocabulary: Vocabulary
    ids: NDArray[np.int32]
    """[tokens] each token's index in the vocabulary."""
    offsets: NDArray[np.int64]
    """[sentences + 1] sentence `s` is `ids[offsets[s] : offsets[s + 1]]`."""
    tags: Sequence[tuple[str, ...] | None] | None = None
    """[sentences] supplied tags, where any sentence has them."""
    encodings: NDArray[np.float16] | None = None
    """[tokens, width] what a pretrained encoder makes of each token. See `encoders.encoded`.

    With `Pooling.TEXT` it is [sentences, width].
    """
    outside: Sequence[tuple[Outside, ...]] | None = None
    """[sentences] other sources' labels, where any sentence has them."""

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Corpus":
        texts, tags, outside = [], [], []
        for sentence in sentences:
            texts.append(sentence.tokens)
            tags.append(sentence.tags)
            outside.append(sentence.outside)
        offsets = _offsets(np.fromiter(map(len, texts), np.int64, len(texts)))
        index: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(texts)), np.int32, offsets[-1])
        return cls(Vocabulary(list(index)), ids, offsets, _if_any(tags), None, _if_any(outside))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Sentence:
        ids = self.ids[self.offsets[index] : self.offsets[index + 1]].tolist()
        tokens = tuple(map(self.vocabulary.words.__getitem__, ids))
        return Sentence(
            tokens, self.tags[index] if self.tags else None, self.outside[index] if self.outside else ()
        )

    def __iter__(self) -> Iterator[Sentence]:
        return map(self.__getitem__, range(len(self)))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def between(self, start: int, end: int) -> "Corpus":
        """A run of sentences, without copying their tokens."""
        offsets = self.offsets[start : end + 1]
        tokens = slice(offsets[0], offsets[-1])
        return self._part(slice(start, end), tokens, offsets - offsets[0], lambda rows: rows[start:end])

    def head(self, tokens: int) -> "Corpus":
        """The first sentences, up to the one that reaches so many tokens."""
        return self.between(0, min(int(np.searchsorted(self.offsets, tokens)), len(self)))

    def take(self, indices: ArrayLike) -> "Corpus":
        """The sentences at `indices`, which may repeat, over the same vocabulary."""
        chosen = np.asarray(indices, np.int64)
        starts = self.offsets[chosen]
        lengths = self.offsets[chosen + 1] - starts
        offsets = _offsets(lengths)
        positions = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return self._part(chosen, positions, offsets, lambda rows: [rows[index] for index in chosen.tolist()])

    def joined(self, *others: "Corpus") -> "Corpus":
        """These sentences and then the others', as `of` would give them. All or none must be encoded."""
        parts = [part for part in (self, *others) if len(part)] or [self]
        index: dict[str, int] = defaultdict(count().__next__)
        ids = np.concatenate([part._numbered(index) for part in parts])
        offsets = _offsets(np.concatenate([part.lengths for part in parts]))
        encoded = [part.encodings for part in parts if part.encodings is not None]
        tags = [each for part in parts for each in part.tags or [None] * len(part)]
        outside = [each for part in parts for each in part.outside or [()] * len(part)]
        encodings = np.concatenate(encoded) if encoded else None
        return Corpus(Vocabulary(list(index)), ids, offsets, _if_any(tags), encodings, _if_any(outside))

    def _numbered(self, index: Mapping[str, int]) -> NDArray[np.int32]:
        """The tokens by the index, which is asked for each word in the order of their first occurrences."""
        firsts = np.full(len(self.vocabulary), len(self.ids))
        np.minimum.at(firsts, self.ids, np.arange(len(self.ids)))
        used = np.argsort(firsts)[: np.count_nonzero(firsts < len(self.ids))]
        numbers = np.zeros(len(self.vocabulary), np.int32)
        numbers[used] = [index[self.vocabulary.words[word]] for word in used.tolist()]
        return numbers[self.ids]

    def _part(
        self,
        sentences: slice | NDArray[np.int64],
        tokens: slice | NDArray[np.int64],
        offsets: NDArray[np.int64],
        rows: Callable[[Sequence[Any]], Sequence[Any]],
    ) -> "Corpus":
        encodings = self.encodings
        if encodings is not None:
            # The two lengths are equal only where each sentence is one token, and then so are the rows.
            encodings = encodings[tokens if len(encodings) == len(self.ids) else sentences]
        tags, outside = (_if_any(rows(each)) if each else None for each in (self.tags, self.outside))
        return Corpus(self.vocabulary, self.ids[tokens], offsets, tags, encodings, outside)


def _if_any(rows: Sequence[Any]) -> Sequence[Any] | None:
    return rows if any(rows) else None


def _offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate(([0], np.cumsum(lengths)), dtype=np.int64)
