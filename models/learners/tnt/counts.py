"""All that a trigram tagger learns from its sentences, and all that its file holds."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus, Vocabulary
from skimcoat.models.errors import InputError
from skimcoat.models.learners.spelling import spelling
from skimcoat.models.learners.stored import COUNTS, read_names, read_table
from skimcoat.models.learners.tagging import check_tags
from skimcoat.models.protocols import ModelState, TokenTask
from skimcoat.models.structures import Label

MOST_TAGS = 5000


class Counts(NamedTuple):
    """A state is a tag with or without a capital. One more, numbered last, is the sentence boundary."""

    vocabulary: Vocabulary
    tags: Sequence[str]
    states: NDArray[np.int64]
    """Rows of tag, capitalised."""
    emissions: NDArray[np.int64]
    """Rows of word, state, count."""
    trigrams: NDArray[np.int64]
    """Rows of state, state, state, count."""


def count_events(task: TokenTask, corpus: Corpus, labels: Sequence[Label]) -> Counts:
    tags, token_tags = _number_tags(task, corpus, labels)
    if len(tags) > MOST_TAGS:
        raise InputError(
            f"The labels use {len(tags):,} different tags, and this model takes {MOST_TAGS:,} at most. "
            "Were they read from the right column?"
        )
    codes = 2 * token_tags + spelling(corpus.vocabulary).capitalised[corpus.ids]
    used = np.bincount(codes) > 0
    states, boundary = (np.cumsum(used) - 1)[codes], int(used.sum())
    # Two boundaries on each side of a sentence. The trigrams that span two sentences are dropped.
    padded = np.insert(states, np.repeat(corpus.offsets, 2), boundary)
    inside = padded[1:-1] != boundary
    inside |= padded[2:] != boundary
    return Counts(
        corpus.vocabulary,
        tags,
        np.column_stack(np.divmod(np.flatnonzero(used), 2)),
        _tally([corpus.ids, states], (len(corpus.vocabulary), boundary)),
        _tally([padded[:-2][inside], padded[1:-1][inside], padded[2:][inside]], (boundary + 1,) * 3),
    )


def _number_tags(
    task: TokenTask, corpus: Corpus, labels: Sequence[Label]
) -> tuple[list[str], NDArray[np.int64]]:
    """The tags in alphabetical order, and each token's place among them."""
    index: dict[str, int] = defaultdict(count().__next__)
    written = chain.from_iterable(map(task.codec.to_tags, labels, corpus.lengths.tolist()))
    as_met = np.fromiter(map(index.__getitem__, written), np.int64)
    tags = sorted(index)
    return tags, np.argsort([index[tag] for tag in tags])[as_met]


def _tally(columns: Sequence[NDArray[np.integer]], sizes: tuple[int, ...]) -> NDArray[np.int64]:
    """The distinct rows, each followed by its count."""
    codes, counts = np.unique(np.ravel_multi_index(columns, sizes), return_counts=True)
    return np.column_stack([*np.unravel_index(codes, sizes), counts])


def write_counts(counts: Counts) -> ModelState:
    used, places = np.unique(counts.emissions[:, 0], return_inverse=True)
    return ModelState(
        {"words": [counts.vocabulary.words[word] for word in used.tolist()], "tags": list(counts.tags)},
        {
            "states": counts.states,
            "emissions": np.column_stack([places, counts.emissions[:, 1:]]),
            "trigrams": counts.trigrams,
        },
    )


def read_counts(task: TokenTask, state: ModelState) -> Counts:
    words, tags = read_names(state, "words"), read_names(state, "tags")
    if len(tags) > MOST_TAGS:
        raise InputError(f"it has more than {MOST_TAGS:,} tags")
    check_tags(task, tags)
    states = read_table(state, "states", [range(len(tags)), range(2)])
    emissions = read_table(state, "emissions", [range(len(words)), range(len(states)), COUNTS])
    trigrams = read_table(state, "trigrams", [*[range(len(states) + 1)] * 3, COUNTS])
    if not (
        len(np.unique(states, axis=0)) == len(states)
        and len(np.unique(states[:, 0])) == len(tags)
        and len(np.unique(emissions[:, 1])) == len(states)
        and len(np.unique(trigrams[:, 2])) == len(states) + 1
    ):
        raise InputError("its tables do not agree on the tags")
    return Counts(Vocabulary(words), tags, states, emissions, trigrams)
