"""The part of a task that picks the words by which reports describe a set of items."""

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus


class KeyWords:
    """All words count alike."""

    name = "word"

    def ids(self, corpus: Corpus) -> NDArray[np.int32]:
        """The tokens whose frequencies are compared between the labelled items and the pool."""
        return corpus.ids

    def of_items(self, corpus: Corpus, items: NDArray[np.int64]) -> list[str]:
        """The one word that stands out in each of these items, or an empty list if none does."""
        return []


class KeyToken(KeyWords):
    """The token at one index of every item."""

    def __init__(self, name: str, index: int) -> None:
        self.name, self._index = name, index

    def ids(self, corpus: Corpus) -> NDArray[np.int32]:
        return corpus.ids[corpus.offsets[:-1] + self._index]

    def of_items(self, corpus: Corpus, items: NDArray[np.int64]) -> list[str]:
        return [corpus.vocabulary.words[word] for word in self.ids(corpus)[items].tolist()]
