"""How far a label can be relied on: the score that it can expect if the model's posterior is right.

A posterior is surest where the model knows least, so each figure is also discounted for what is unfamiliar.
"""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import PREPOSITION, BacksOff, Posterior, Rated, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Floats, Longs
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label
from skimcoat.models.tasks.attachment import NOUN
from skimcoat.models.tasks.task import writes_chunks

_LENGTH_SMOOTHING = 0.25
"""Added to the sentence length, so that confidence stays above 0 where every word is new."""
_SINGLE_TAG_DISCOUNT = 0.5
"""A model that has seen one tag alone gives it probability 1, so its confidence is scaled by this."""


def familiarity(corpus: Corpus, unseen: NDArray[np.bool_]) -> Floats:
    """[tokens] -> [sentences] 1 less the chance that a token and both of its neighbours are unseen."""
    return np.asarray(1 - (_sums(corpus, unseen) / (corpus.lengths + _LENGTH_SMOOTHING)) ** 3)


def rate_attachments(model: BacksOff, corpus: Corpus, labels: Sequence[Label]) -> Rated:
    """The label's probability, with one pseudo-count of even odds beside its preposition's count."""
    seen = model.tuple_counts(corpus).seen[:, PREPOSITION.start]
    nouns = (seen * model.smooth_chances(corpus) + 0.5) / (seen + 1)
    return Rated(labels, np.where([label == NOUN for label in labels], nouns, 1 - nouns))


def rate_tags(task: TokenTask, model: TagsTokens, corpus: Corpus, labels: Sequence[Label]) -> Rated:
    if not len(corpus):
        return Rated(labels, np.zeros(0))
    posterior = model.posterior(corpus)
    chances = tag_chances(task, corpus, posterior, labels)
    if writes_chunks(task):
        expected = _expected_span_f1(task, corpus, posterior, labels, chances)
    else:
        expected = _sums(corpus, chances) / corpus.lengths
    trust = familiarity(corpus, model.word_counts(corpus) == 0) * (
        1 if posterior.tags[1:] else _SINGLE_TAG_DISCOUNT
    )
    return Rated(labels, np.clip(expected * trust, 0, 1))


def tag_chances(task: TokenTask, corpus: Corpus, posterior: Posterior, labels: Sequence[Label]) -> Floats:
    """[tokens] the marginal of the label's tag, which is 0 for a tag that the model does not have."""
    columns = {tag: column for column, tag in enumerate(posterior.tags)}
    tags = chain.from_iterable(map(task.codec.to_tags, labels, corpus.lengths.tolist()))
    indices = np.fromiter(map(columns.get, tags, repeat(-1)), np.int64, len(corpus.ids))
    return np.where(indices < 0, 0, posterior.marginals[np.arange(len(indices)), np.maximum(indices, 0)])


def _expected_span_f1(
    task: TokenTask, corpus: Corpus, posterior: Posterior, labels: Sequence[Label], chances: Floats
) -> Floats:
    """A span is right if its least likely tag is, and the next token does not continue it.

    It then earns 2 / (the label's spans + itself + the spans expected elsewhere). A label with no span
    scores only if no token opens one.
    """
    continuing = np.array([task.codec.opener(tag) != tag for tag in posterior.tags])
    within = np.array([bool(task.codec.units(task.codec.from_tags([tag]))) for tag in posterior.tags])
    opens, continues = (
        posterior.marginals @ tags.astype(float) for tags in (within & ~continuing, continuing)
    )
    spans = [(item, *unit[:2]) for item, label in enumerate(labels) for unit in task.codec.units(label)]
    items, starts, ends = np.array(spans, np.int64).reshape(-1, 3).T
    starts, ends = starts + corpus.offsets[items], ends + corpus.offsets[items]
    # No sentence starts with a continuing tag, so the token after a span may be the next sentence's.
    right = _reduce_spans(np.minimum, chances, starts, ends) * (1 - np.append(continues, 0)[ends])
    sizes = np.bincount(items, minlength=len(corpus))
    elsewhere = _sums(corpus, opens)[items] - _reduce_spans(np.add, opens, starts, ends)
    earned = np.bincount(items, 2 * right / (sizes[items] + 1 + elsewhere), len(corpus))
    return np.where(sizes > 0, earned, np.multiply.reduceat(1 - opens, corpus.offsets[:-1]))


def _reduce_spans(function: np.ufunc, values: Floats, starts: Longs, ends: Longs) -> Floats:
    """[tokens] -> [spans]"""
    return function.reduceat(np.append(values, 0), np.column_stack([starts, ends]).ravel())[::2]


def _sums(corpus: Corpus, values: NDArray[Any]) -> Floats:
    return np.add.reduceat(values, corpus.offsets[:-1], dtype=np.float64)
