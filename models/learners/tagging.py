"""Labels and suggestions from any model that tags tokens."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import Posterior, Tagging, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label, Suggestion

T = TypeVar("T")

DOUBTFUL = 0.9
"""A suggested tag is marked for the annotator when its marginal is below this."""
_ALTERNATIVES = 3


def labels(task: TokenTask, corpus: Corpus, tagging: Tagging) -> list[Label | None]:
    tags = tuple(np.array(tagging.tags, object).take(tagging.best).tolist())
    return list(map(task.codec.from_tags, _by_sentence(corpus, tags)))


def suggestions(task: TokenTask, model: TagsTokens, corpus: Corpus) -> list[Suggestion]:
    if not len(corpus):
        return []
    tagging, posterior = model.tagging(corpus), model.posterior(corpus)
    doubtful = posterior.marginals[np.arange(len(corpus.ids)), tagging.best] < DOUBTFUL
    unseen = model.word_counts(corpus) == 0
    return [
        Suggestion(label, {"doubtful": _places(doubts), "unseen": _places(news), "alternatives": others})
        for label, doubts, news, others in zip(
            labels(task, corpus, tagging),
            _by_sentence(corpus, doubtful.tolist()),
            _by_sentence(corpus, unseen.tolist()),
            _by_sentence(corpus, _alternatives(posterior, tagging.best)),
            strict=True,
        )
    ]


def check_tags(task: TokenTask, tags: Sequence[str]) -> None:
    """Refuse the tags of a model file if they could make an invalid label."""
    known = set(tags)
    for tag in tags:
        sample = [task.codec.opener(tag), tag]
        label = task.codec.read(task.codec.write(task.codec.from_tags(sample)), sample)
        if sample[0] not in known or list(task.codec.to_tags(label, len(sample))) != sample:
            raise InputError(f"its tag {quoted(tag)} does not fit the task")


def _alternatives(posterior: Posterior, best: NDArray[np.int32]) -> list[list[str]]:
    """Each token's suggested tag, then its likeliest others."""
    entries = posterior.marginals.tocoo()
    order = np.lexsort((-entries.data, entries.col != best[entries.row], entries.row))
    tags = np.array(posterior.tags, object)[entries.col[order]].tolist()
    return [tags[start:end][:_ALTERNATIVES] for start, end in pairwise(posterior.marginals.indptr.tolist())]


def _by_sentence(corpus: Corpus, values: Sequence[T]) -> list[Sequence[T]]:
    return [values[start:end] for start, end in pairwise(corpus.offsets.tolist())]


def _places(flags: Sequence[bool]) -> list[int]:
    return [place for place, flag in enumerate(flags) if flag]
