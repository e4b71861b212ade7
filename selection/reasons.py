"""Why an item was picked, in words for the annotator. Nothing here gives away the model's answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import LEVELS, PAIRS, PREPOSITION, TUPLES
from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Quad
from skimcoat.selection.selector import Measures

GAP_COUNT = 3
"""A reason calls something a gap when it was labelled at most this often, and the pool has it more often."""
_MAX_WORDS = 3
_LONGEST_WORD = 30
_UNSURE_ENTROPY = 0.3
"""Nats: about the entropy of odds of ten to one."""
_MIN_MINORITY_SHARE = 0.2
"""The share of labels that the less common answer needs for the labels to count as divided."""


def counted(number: float, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def times_labelled(count: float) -> str:
    return f"labelled {counted(count, 'time')}" if count else "never labelled"


def cited(word: str) -> str:
    return f"“{word if len(word) <= _LONGEST_WORD else word[: _LONGEST_WORD - 1] + '…'}”"


def listed(words: Sequence[str]) -> str:
    return ", ".join(map(cited, words[:_MAX_WORDS])) + (", …" if len(words) > _MAX_WORDS else "")


def tuple_text(quad: Sequence[str], slots: tuple[int, ...]) -> str:
    """One of the eight tuples, with a gap for the noun where it is left out."""
    words = [quad[index] for index in slots]
    if slots[:2] == (0, 2):
        words.insert(1, "…")
    return " ".join(words)


class SentenceFacts:
    """A picked sentence. The measures hold `seen`, the labelled count of each token's word."""

    def __init__(self, pool: Corpus, measures: Measures, item: int) -> None:
        self.index, self.measures = item, measures
        self.tokens = slice(pool.offsets[item], pool.offsets[item + 1])
        self.words = pool[item].tokens
        self._seen = measures["seen"][self.tokens]

    def value(self, name: str) -> Any:
        """Of a measure with a row for each sentence."""
        return self.measures[name][self.index]

    def words_over(self, values: NDArray[Any], threshold: float) -> list[str]:
        """The distinct words whose value passes the threshold, greatest first."""
        order = np.argsort(-values, kind="stable")
        return list(dict.fromkeys(self.words[index] for index in order[values[order] > threshold]))

    def unseen(self) -> list[str]:
        words = self.words_over(-self._seen, -1)
        return [f"{counted(len(words), 'unseen word')}: {listed(words)}"] if words else []

    def unsure(self) -> list[str]:
        words = self.words_over(self.measures["entropy"][self.tokens], _UNSURE_ENTROPY)
        return [f"the model is unsure of {listed(words[:_MAX_WORDS])}"] if words else []

    def rarest(self) -> list[str]:
        """True of any sentence, for when nothing else is."""
        index = self._seen.argmin()
        times = counted(self._seen[index], "time")
        return [f"its least familiar word, {cited(self.words[index])}, has been labelled {times}"]


class QuadFacts:
    """A picked attachment item. The measures hold the `seen` and `nouns` of its tuples."""

    def __init__(self, pool: Corpus, measures: Measures, item: int) -> None:
        self.index, self.measures = item, measures
        self._quad = Quad(*pool[item].tokens)
        self._seen, self._nouns = measures["seen"][item], measures["nouns"][item]

    def phrase(self, kind: int) -> str:
        return f"“{tuple_text(self._quad, TUPLES[kind])}”"

    def unknown_preposition(self) -> list[str]:
        return (
            [] if self._seen[PREPOSITION].any() else [f"unknown preposition {cited(self._quad.preposition)}"]
        )

    def unseen(self) -> list[str]:
        if self._seen[PAIRS].any():
            return []
        pairs = map(self.phrase, range(PAIRS.start, PAIRS.stop))
        return self.unknown_preposition() or ["no labelled item has {}, {} or {}".format(*pairs)]

    def conflicting(self) -> list[str]:
        """About the finest level that has counts, which is the one that the model goes by."""
        for level in LEVELS:
            seen, nouns = self._seen[level].sum(), self._nouns[level].sum()
            if not seen:
                continue
            if min(nouns, seen - nouns) < _MIN_MINORITY_SHARE * seen:
                break
            phrases = [self.phrase(kind) for kind in range(level.start, level.stop) if self._seen[kind]]
            return [f"labelled items with {' or '.join(phrases)} go both ways"]
        return []

    def rarest(self) -> list[str]:
        """True of any item, for when nothing else is."""
        kind = PAIRS.start + int(self._seen[PAIRS].argmin())
        return [f"{self.phrase(kind)} is in {self.labelled(kind)}"]

    def labelled(self, kind: int) -> str:
        return counted(self._seen[kind], "labelled item") if self._seen[kind] else "no labelled item"
