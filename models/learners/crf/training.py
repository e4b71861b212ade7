"""Training a CRF. The same labels, and the same earlier weights if any, give the same weights."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Ints, Keys, Longs, Singles
from skimcoat.models.kernels.keys import look_up, number
from skimcoat.models.kernels.lattice import LARGEST_WEIGHT, Field, Squares, train, viterbi
from skimcoat.models.learners.crf import MOST_TAGS
from skimcoat.models.learners.crf.decoding import Decoder, well_formed
from skimcoat.models.learners.crf.features import CONTEXT, token_keys
from skimcoat.models.learners.crf.inputs import DenseSources, InputMaker, standard_of
from skimcoat.models.learners.crf.lexicon import Lexicon, lexicon_of
from skimcoat.models.learners.crf.schedules import Settings, no_squares, settings_for
from skimcoat.models.learners.crf.weights import MOST_WEIGHTS, Weights
from skimcoat.models.learners.stored import used_words
from skimcoat.models.learners.tagging import check_tag_count, count_trigrams
from skimcoat.models.pool import PoolSummary
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Label, Sentence

_EPOCHS = 10
_MIN_EPOCHS = 2
_MAX_WORK = 3e8
"""Tokens times tags times epochs."""
_BEAM_THRESHOLD = 1e-3
_LEXICON_WEIGHT = 8.0
"""The weight that a tag starts with where the lexicon offers it."""
_MAX_ENTRIES = 2000
_MIN_WEIGHT = 0.06
"""Smaller weights are dropped, which keeps model files small."""
_SQUARES_PER_USE = 0.1
"""When training goes on, these stand in for the squared gradients, which a model does not keep."""
_USES_SAMPLED = 7
"""One token in so many is counted."""
_SELF_TRAINING_LIMIT = 20_000
"""With more labelled tokens than this, self-training gains nothing."""
_SELF_TRAINING_WORK = 2_000_000
"""Unlabelled tokens times tags."""
_SELF_TRAINING_EPOCHS = 2
_SELF_TRAINING_CALIBRATION = 0.7
"""A model that has learned from its own guesses is surer than its labels warrant."""


def learn(
    task: TokenTask,
    corpus: Corpus,
    labels: Sequence[Label],
    text: str,
    pool: PoolSummary | None,
    earlier: Weights | None = None,
) -> Weights:
    """With few labels and no encoder, a second model learns from the first one's tags for the pool too."""
    training = _Training(task, corpus, labels, text, pool)
    if earlier and training.fits(earlier):
        return training.go_on(earlier)
    weights = training.run(corpus.between(0, 0), np.zeros(0, np.int32))
    if pool and corpus.encodings is None and 0 < len(corpus.ids) <= _SELF_TRAINING_LIMIT:
        sample, teacher = pool.sample.head(_SELF_TRAINING_WORK // len(weights.tags)), Decoder(task, weights)
        weights = training.run(sample, viterbi(teacher.field, teacher.inputs(sample)))
    return weights


class _Training:
    def __init__(
        self, task: TokenTask, corpus: Corpus, labels: Sequence[Label], text: str, pool: PoolSummary | None
    ) -> None:
        self._task, self._corpus, self._text = task, corpus, text
        self._lexicon = lexicon_of(task, text) if text else None
        self._listings = self._lexicon.listings if self._lexicon else []
        written = list(chain.from_iterable(map(task.codec.to_tags, labels, corpus.lengths.tolist())))
        self._tags = sorted({*written, *chain.from_iterable(self._listings)})
        check_tag_count(len(self._tags), MOST_TAGS, " If so, choose the model tnt-smooth.")
        self._indices = {tag: index for index, tag in enumerate(self._tags)}
        self._gold = self._numbered(written)
        standard = None if corpus.encodings is None else standard_of(corpus.encodings)
        self._sources = DenseSources(pool.vectors if pool else None, standard)

    def _numbered(self, tags: Sequence[str]) -> Ints:
        return np.fromiter(map(self._indices.__getitem__, tags), np.int32, len(tags))

    def run(self, guessed: Corpus, guesses: Ints) -> Weights:
        """Train on the labelled sentences, on the lexicon's words, and on sentences with guessed tags."""
        lone, lone_tags = _lone_words(None if self._sources.width else self._lexicon)
        corpus = self._corpus.joined(guessed, lone) if len(guessed) + len(lone) else self._corpus
        gold = np.concatenate([self._gold, guesses, self._numbered(lone_tags)])
        keys, features, table = self._start(corpus)
        features[len(gold) - len(lone) :, CONTEXT] = -1
        dense = np.zeros((len(self._tags), self._sources.values), np.float32)
        field = Field(table, dense, well_formed(self._task, self._tags).astype(np.float64), _BEAM_THRESHOLD)
        settings, rng = settings_for(len(self._gold), self._sources), np.random.default_rng(0)
        orders = self._orders(corpus, len(guessed), rng)
        schedule = settings.schedule(orders, np.bincount(gold, minlength=len(self._tags)), field, rng)
        train(field, no_squares(field), InputMaker(self._sources)(corpus, features), gold, schedule)
        calibration = settings.calibration * (_SELF_TRAINING_CALIBRATION if len(guessed) else 1)
        return self._finished(keys, field, settings._replace(calibration=calibration))

    def fits(self, earlier: Weights) -> bool:
        """Whether those weights are for the same tags and inputs."""
        ours, theirs = self._sources.arrays(), earlier.sources.arrays()
        same = ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)
        return same and (self._tags, self._text) == (list(earlier.tags), earlier.lexicon)

    def go_on(self, earlier: Weights) -> Weights:
        """One pass over the labelled sentences, in small steps."""
        corpus, settings = self._corpus, settings_for(len(self._gold), self._sources)
        keys, features, table = self._start(corpus)
        before, rows = Decoder(self._task, earlier).field, look_up(number(earlier.features)[0], keys)
        rows = np.concatenate([rows, len(earlier.features) + np.arange(len(self._listings))])
        table[rows >= 0] = before.weights[rows[rows >= 0]] / (settings.calibration * (1 - settings.dropout))
        moves = before.moves ** (1 / settings.calibration)
        field = Field(table, before.dense / np.float32(settings.calibration), moves, _BEAM_THRESHOLD)
        # A weight has taken about as many steps as its feature has occurrences.
        sample = features[::_USES_SAMPLED]
        uses = _USES_SAMPLED * np.bincount(sample[sample >= 0], minlength=len(table)).astype(np.float32)
        squares = Squares(
            np.repeat(_SQUARES_PER_USE * uses[:, None], len(self._tags), axis=1),
            *(np.full(each.shape, _SQUARES_PER_USE * len(corpus), np.float32) for each in field[1:3]),
        )
        rng = np.random.default_rng(len(corpus))
        counts = np.bincount(self._gold, minlength=len(self._tags))
        schedule = settings.schedule(rng.permutation(len(corpus)), counts, field, rng)
        train(field, squares, InputMaker(self._sources)(corpus, features), self._gold, schedule)
        return self._finished(keys, field, settings)

    def _start(self, corpus: Corpus) -> tuple[Keys, Ints, Singles]:
        """The features' keys, each token's rows, and the weights before any training."""
        keys, features = _number_features(token_keys(corpus), len(self._tags))
        table = np.zeros((len(keys) + len(self._listings), len(self._tags)), np.float32)
        for row, listing in enumerate(self._listings, len(keys)):
            table[row, self._numbered(listing)] = _LEXICON_WEIGHT
        if self._lexicon:
            features = np.column_stack([features, len(keys) + self._lexicon.find(corpus)])
        return keys, features, table

    def _orders(self, corpus: Corpus, guessed: int, rng: np.random.Generator) -> Longs:
        """A labelled sentence has as many turns with guessed ones beside it as without."""
        affordable = int(_MAX_WORK / max(len(corpus.ids) * (len(self._tags) + 1), 1))
        epochs, sentences = min(max(affordable, _MIN_EPOCHS), _EPOCHS), np.arange(len(corpus))
        if guessed:
            turns = np.full(len(corpus), epochs // _SELF_TRAINING_EPOCHS)
            turns[len(self._corpus) : len(self._corpus) + guessed] = 1
            epochs, sentences = _SELF_TRAINING_EPOCHS, sentences.repeat(turns)
        return np.concatenate([rng.permutation(sentences) for _ in range(epochs)])

    def _finished(self, keys: Keys, field: Field, settings: Settings) -> Weights:
        table, corpus = field.weights, self._corpus
        table[np.abs(table) < _MIN_WEIGHT] = 0.0
        used = np.concatenate([table[: len(keys)].any(axis=1), np.ones(len(self._listings), np.bool_)])
        flat = table[used].ravel()
        filled = np.flatnonzero(flat != 0).astype(np.int32)
        transitions = np.log(np.where(field.moves > 0, field.moves, 1.0))
        values, transitions, dense = (
            (settings.calibration * each).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT).astype(np.float32)
            for each in (flat[filled] * (1 - settings.dropout), transitions, field.dense)
        )
        words, ids = used_words(corpus.vocabulary, corpus.ids)
        return Weights(
            self._tags,
            self._text,
            keys[used[: len(keys)]],
            filled,
            values,
            transitions,
            dense,
            self._sources,
            words,
            np.bincount(ids),
            count_trigrams(self._gold, corpus.offsets, len(self._tags))[:, :3],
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
