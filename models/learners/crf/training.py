"""Training a CRF. The same labels give the same weights."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Ints, Keys, Longs
from skimcoat.models.kernels.keys import number
from skimcoat.models.kernels.lattice import LARGEST_WEIGHT, Field, Schedule, Singles, train
from skimcoat.models.learners.crf import MOST_TAGS
from skimcoat.models.learners.crf.decoding import well_formed
from skimcoat.models.learners.crf.features import CONTEXT, token_keys
from skimcoat.models.learners.crf.lexicon import Lexicon, lexicon_of
from skimcoat.models.learners.crf.weights import MOST_WEIGHTS, Weights
from skimcoat.models.learners.stored import used_words
from skimcoat.models.learners.tagging import check_tag_count, count_trigrams
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label, Sentence

_EPOCHS = 10
_MIN_EPOCHS = 2
_MAX_WORK = 3e8
"""Tokens times tags times epochs."""
_RATE = 0.2
_DROPOUT = 0.25
_MARGIN = 2.0
_BEAM_THRESHOLD = 1e-3
_LEXICON_WEIGHT = 8.0
"""The weight that a tag starts with where the lexicon offers it."""
_MAX_ENTRIES = 2000
_CALIBRATION = 0.75
"""The margin makes the weights too sure. Scaled by this, they give held-out tags the best likelihood."""
_MIN_WEIGHT = 0.06
"""Smaller weights are dropped, which keeps model files small."""


class Examples(NamedTuple):
    features: Ints
    gold: Ints
    offsets: Longs


def learn(task: TokenTask, corpus: Corpus, labels: Sequence[Label], text: str) -> Weights:
    lexicon = lexicon_of(task, text) if text else None
    listings = lexicon.listings if lexicon else []
    written = list(chain.from_iterable(map(task.codec.to_tags, labels, corpus.lengths.tolist())))
    tags = sorted({*written, *chain.from_iterable(listings)})
    check_tag_count(len(tags), MOST_TAGS, " If so, choose the model tnt-smooth.")
    indices = {tag: index for index, tag in enumerate(tags)}
    lone, lone_tags = _lone_words(lexicon)
    gold = np.fromiter(map(indices.__getitem__, chain(written, lone_tags)), np.int32)
    offsets = np.concatenate([corpus.offsets, len(written) + lone.offsets[1:]])

    keys, features = _number_features(np.concatenate([token_keys(corpus), token_keys(lone)]), len(tags))
    table = np.zeros((len(keys) + len(listings), len(tags)), np.float32)
    for row, listing in enumerate(listings, len(keys)):
        table[row, [indices[tag] for tag in listing]] = _LEXICON_WEIGHT
    if lexicon:
        features = np.column_stack([features, np.full(len(gold), -1, np.int32)])
        features[: len(written), -1] = len(keys) + lexicon.find(corpus)
    features[len(written) :, CONTEXT] = -1
    transitions = _optimise(table, well_formed(task, tags), Examples(features, gold, offsets))

    table[np.abs(table) < _MIN_WEIGHT] = 0.0
    used = np.concatenate([table[: len(keys)].any(axis=1), np.ones(len(listings), np.bool_)])
    flat = table[used].ravel()
    filled = np.flatnonzero(flat != 0).astype(np.int32)
    words, ids = used_words(corpus.vocabulary, corpus.ids)
    return Weights(
        tags,
        text,
        keys[used[: len(keys)]],
        filled,
        (flat[filled] * (1 - _DROPOUT) * _CALIBRATION).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT),
        transitions,
        words,
        np.bincount(ids),
        count_trigrams(gold[: len(written)], corpus.offsets, len(tags))[:, :3],
    )


def _lone_words(lexicon: Lexicon | None) -> tuple[Corpus, list[str]]:
    """Entries to learn spellings from. Where most tokens are in no unit, they would teach the opposite."""
    entries = lexicon.words if lexicon and not lexicon.background else []
    sample = [entries[index] for index in np.random.default_rng(0).permutation(len(entries))[:_MAX_ENTRIES]]
    return Corpus.of(Sentence((word,)) for word, _ in sample), [tag for _, tag in sample]


def _number_features(keys: Keys, tags: int) -> tuple[Keys, Ints]:
    """The distinct keys, and the number of each. Where room is short, the rarest are left out."""
    table, features = number(keys)
    most = MOST_WEIGHTS // tags
    if len(table.keys) <= most:
        return table.keys, features
    kept = np.argsort(-np.bincount(features.ravel()), kind="stable")[:most]
    numbers = np.full(len(table.keys), -1, np.int32)
    numbers[kept] = np.arange(most)
    return table.keys[kept], numbers[features]


def _optimise(table: Singles, allowed: NDArray[np.bool_], examples: Examples) -> Singles:
    """Fills the table, and returns the weights of the transitions."""
    affordable = int(_MAX_WORK / max(len(examples.gold) * len(allowed), 1))
    epochs, rng = min(max(affordable, _MIN_EPOCHS), _EPOCHS), np.random.default_rng(0)
    orders = np.concatenate([rng.permutation(len(examples.offsets) - 1) for _ in range(epochs)])
    moves = allowed.astype(np.float64)
    train(Field(table, moves, _BEAM_THRESHOLD), *examples, Schedule(orders, _RATE, _DROPOUT, _MARGIN))
    transitions: Singles = (_CALIBRATION * np.log(np.where(allowed, moves, 1.0))).astype(np.float32)
    return transitions.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
