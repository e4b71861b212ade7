"""What the models that tag tokens share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import Posterior, Rated, Tagging, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.kernels.arrays import Ints, Longs
from skimcoat.models.learners.mixins import PicklesFieldsOnly
from skimcoat.models.learners.rating import rate_tags
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label, Suggestion

T = TypeVar("T")

DOUBTFUL = 0.9
"""A suggested tag or phrase is marked for the annotator when its marginal is below this."""
_ALTERNATIVES = 3


def labels(task: TokenTask, corpus: Corpus, tagging: Tagging) -> list[Label | None]:
    tags = tuple(np.array(tagging.tags, object).take(tagging.best).tolist())
    return list(map(task.codec.from_tags, _by_sentence(corpus, tags)))


@dataclass(frozen=True, eq=False)
class Tagger(PicklesFieldsOnly, ABC):
    """A model that has all its abilities from a decoder, which is built on first use."""

    task: TokenTask

    @property
    @abstractmethod
    def decoder(self) -> TagsTokens: ...

    def tagging(self, corpus: Corpus) -> Tagging:
        return self.decoder.tagging(corpus)

    def posterior(self, corpus: Corpus) -> Posterior:
        return self.decoder.posterior(corpus)

    def word_counts(self, corpus: Corpus) -> Longs:
        return self.decoder.word_counts(corpus)

    def predict(self, corpus: Corpus) -> list[Label | None]:
        return labels(self.task, corpus, self.tagging(corpus))

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        return rate_tags(self.task, self, corpus, self.predict(corpus) if labels is None else labels)

    def suggest(self, corpus: Corpus) -> list[Suggestion]:
        if not len(corpus):
            return []
        tagging, posterior = self.tagging(corpus), self.posterior(corpus)
        doubtful = posterior.marginals[np.arange(len(corpus.ids)), tagging.best] < DOUBTFUL
        unseen = self.word_counts(corpus) == 0
        return [
            Suggestion(label, {"doubtful": _indices(doubts), "unseen": _indices(new), "alternatives": others})
            for label, doubts, new, others in zip(
                labels(self.task, corpus, tagging),
                _by_sentence(corpus, doubtful.tolist()),
                _by_sentence(corpus, unseen.tolist()),
                _by_sentence(corpus, _alternatives(posterior, tagging.best)),
                strict=True,
            )
        ]


def check_tag_count(count: int, limit: int, advice: str = "") -> None:
    if count > limit:
        raise InputError(
            f"The labels use {count:,} different tags, and this model takes {limit:,} at most. "
            f"Were they read from the right column?{advice}"
        )


def count_rows(columns: Sequence[NDArray[np.integer]], sizes: tuple[int, ...]) -> Longs:
    """The distinct rows in order, each followed by its count."""
    codes, counts = np.unique(np.ravel_multi_index(columns, sizes), return_counts=True)
    return np.column_stack([*np.unravel_index(codes, sizes), counts])


def count_trigrams(states: NDArray[np.integer], offsets: Longs, boundary: int) -> Longs:
    """Rows of three states and a count. A sentence has two boundaries before it and one after it."""
    padded = np.insert(states, np.repeat(offsets, 2), boundary)
    inside = (padded[1:-1] != boundary) | (padded[2:] != boundary)
    return count_rows([padded[:-2][inside], padded[1:-1][inside], padded[2:][inside]], (boundary + 1,) * 3)


def check_tags(task: TokenTask, tags: Sequence[str]) -> None:
    """Refuse the tags of a model file if they could make an invalid label."""
    known = set(tags)
    for tag in tags:
        sample = [task.codec.opener(tag), tag]
        label = task.codec.read(task.codec.write(task.codec.from_tags(sample)), sample)
        if sample[0] not in known or list(task.codec.to_tags(label, len(sample))) != sample:
            raise InputError(f"its tag {quoted(tag)} does not fit the task")


def _alternatives(posterior: Posterior, best: Ints) -> list[list[str]]:
    """Each token's suggested tag, then its likeliest others."""
    entries = posterior.marginals.tocoo()
    order = np.lexsort((-entries.data, entries.col != best[entries.row], entries.row))
    tags = np.array(posterior.tags, object)[entries.col[order]].tolist()
    return [tags[start:end][:_ALTERNATIVES] for start, end in pairwise(posterior.marginals.indptr.tolist())]


def _by_sentence(corpus: Corpus, values: Sequence[T]) -> list[Sequence[T]]:
    return [values[start:end] for start, end in pairwise(corpus.offsets.tolist())]


def _indices(flags: Sequence[bool]) -> list[int]:
    return [index for index, flag in enumerate(flags) if flag]
