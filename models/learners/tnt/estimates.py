"""From counts to the probabilities that the kernels read (Brants 2000; Becker 2008, §2.2.3)."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skimcoat.models.capabilities import Posterior, Tagging
from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Floats, Ints, Longs, Rows, sparse_rows
from skimcoat.models.kernels.emissions import Lexicon, Words, candidates
from skimcoat.models.kernels.keys import look_up, number
from skimcoat.models.kernels.trellis import Chain, forward_backward, viterbi
from skimcoat.models.learners.spelling import spelling
from skimcoat.models.learners.tnt import Tnt
from skimcoat.models.learners.tnt.counts import Counts
from skimcoat.models.protocols import TokenTask

_RARE = 10
"""A word is rare if it was seen at most this often."""
_MOST_CANDIDATES = 64


class Estimates:
    """With an `rng`, gamma draws replace the counts, which makes each distribution a Dirichlet draw."""

    def __init__(
        self, task: TokenTask, counts: Counts, settings: Tnt, rng: np.random.Generator | None
    ) -> None:
        def weigh(table: Longs) -> Floats:
            return rng.gamma(table[:, -1]) if rng else table[:, -1].astype(np.float64)

        self._settings = settings
        self._share = 1 / settings.beam if settings.beam else 0.0
        self._tags = counts.tags
        self._state_tags = counts.states[:, 0].astype(np.int32)
        openers = _openers(task, counts)
        self.chain = _chain(counts, weigh(counts.trigrams), openers)

        words, states, seen = counts.emissions.T
        weights, size = weigh(counts.emissions), len(openers)
        spelled = spelling(counts.vocabulary)
        self._words, rows = number(spelled.keys[words])
        # The last 0 serves the row -1 of unknown words.
        self._frequencies = np.bincount(rows, seen, len(self._words.keys) + 1).astype(np.int64)
        rare = self._frequencies[rows] <= _RARE
        suffixes = spelled.suffixes[words[rare]]
        entries = np.flatnonzero(rare)[suffixes.nonzero()[0]]
        self._suffixes, suffix_rows = number(suffixes[suffixes > 0])
        endings = _rows(suffix_rows, states[entries], weights[entries], (len(self._suffixes.keys), size))
        self._lexicon = Lexicon(
            _rows(rows, states, weights, (len(self._words.keys), size)),
            endings,
            np.add.reduceat(endings.values, endings.starts[:-1]),
            _priors(counts, weights, rare),
            np.bincount(states, weights, size).astype(np.float64),
            openers,
            0.0 if settings.suffix_pseudocounts else _theta(counts),
            settings.suffix_pseudocounts,
        )

    def word_counts(self, corpus: Corpus) -> Longs:
        return self._frequencies[look_up(self._words, spelling(corpus.vocabulary).keys[corpus.ids])]

    def tagging(self, corpus: Corpus) -> Tagging:
        states = viterbi(self.chain, *self.emissions(corpus), corpus.offsets, self._share)
        return Tagging(self._tags, self._state_tags[states])

    def posterior(self, corpus: Corpus) -> Posterior:
        rows, unseen = forward_backward(self.chain, *self.emissions(corpus), corpus.offsets, self._share)
        shape = len(corpus.ids), len(self._tags)
        marginals = csr_array((rows.values, self._state_tags[rows.states], rows.starts), shape)
        marginals.eliminate_zeros()
        return Posterior(self._tags, marginals, unseen)

    def emissions(self, corpus: Corpus) -> tuple[Rows, Ints]:
        """The candidate states of the words that the corpus uses, and each token's row among them."""
        present = np.bincount(corpus.ids, minlength=len(corpus.vocabulary)) > 0
        used = np.flatnonzero(present)
        spelled = spelling(corpus.vocabulary)
        rows = look_up(self._words, spelled.keys[used])
        guessed = np.where(self._frequencies[rows] <= _RARE, self._settings.word_pseudocounts, 0.0)
        guessed[rows < 0] = 1.0
        suffix_rows = look_up(self._suffixes, spelled.suffixes.take(used[guessed > 0], axis=0))
        words = Words(rows, suffix_rows, spelled.capitalised[used].astype(np.int32), guessed)
        most = _MOST_CANDIDATES if self._share else len(self._state_tags)
        indices = np.cumsum(present, dtype=np.int32) - 1
        return candidates(self._lexicon, words, self._share, most), indices.take(corpus.ids)


def _rows(
    rows: NDArray[np.integer], states: NDArray[np.integer], values: Floats, shape: tuple[int, int]
) -> Rows:
    return sparse_rows(csr_array((values, (rows, states)), shape))


def _openers(task: TokenTask, counts: Counts) -> Ints:
    """[states + 1] the state of each one's opening tag, with the same capitalisation if that was seen."""
    states = [(counts.tags[tag], capitalised) for tag, capitalised in counts.states.tolist()]
    indices = {state: index for index, state in enumerate(states)}
    openers = []
    for tag, capitalised in states:
        alike = task.codec.opener(tag), capitalised
        openers.append(
            indices[alike] if alike in indices else indices[task.codec.opener(tag), 1 - capitalised]
        )
    return np.array([*openers, len(states)], np.int32)


def _priors(counts: Counts, weights: Floats, rare: NDArray[np.bool_]) -> Floats:
    """The states of rare words with each capitalisation. A tiny training set lends what words it has."""
    states = counts.emissions[:, 1]
    priors = []
    for capitalised in (0, 1):
        alike = counts.states[states, 1] == capitalised
        chosen = next(mask for mask in (alike & rare, alike, ~alike) if mask.any())
        prior = np.bincount(states[chosen], weights[chosen], len(counts.states) + 1)
        priors.append(prior / prior.sum())
    return np.array(priors)


def _theta(counts: Counts) -> float:
    """The standard deviation of the tags' probabilities."""
    totals = np.bincount(counts.states[counts.emissions[:, 1], 0], counts.emissions[:, 2])
    return float(np.std(totals / totals.sum(), ddof=1)) if len(totals) > 1 else 0.0


def _chain(counts: Counts, weights: Floats, openers: Ints) -> Chain:
    size = len(openers)
    first, second, third, seen = counts.trigrams.T
    codes = np.unique(np.concatenate([first * size + second, second * size + third]))
    pairs = np.zeros((size, size), np.int32)
    pairs.ravel()[codes] = np.arange(1, len(codes) + 1)
    context, bigram = pairs[first, second], pairs[second, third]

    def frequencies(weights: Floats, held_out: int) -> Floats:
        """[3, trigrams] P(third), P(third | second) and P(third | first, second), with 0 for 0/0."""
        events = [np.bincount(third, weights)[third], np.bincount(bigram, weights)[bigram], weights]
        totals = [np.bincount(given, weights)[given] for given in (np.zeros_like(third), second, context)]
        above, below = np.array(events) - held_out, np.array(totals) - held_out
        return np.where(below > 0, above, 0.0) / np.where(below > 0, below, 1.0)

    # Deleted interpolation. Each order starts with one vote, so that no well-formed path is impossible.
    votes = np.bincount(frequencies(seen.astype(np.float64), 1).argmax(axis=0), seen, 3) + 1
    parts = frequencies(weights, 0) * (votes / votes.sum())[:, None]
    unigrams, bigrams = np.zeros(size), np.zeros(len(codes) + 1)
    unigrams[third], bigrams[bigram] = parts[0], parts[1]
    bits = np.zeros((len(bigrams), -(-size // 64)), np.uint64)
    np.bitwise_or.at(bits, (context, third // 64), np.uint64(1) << (third % 64).astype(np.uint64))
    ends = np.cumsum(np.bitwise_count(bits), dtype=np.int64).reshape(bits.shape)
    trigrams = np.append(_rows(context, third, parts[2], (len(bigrams), size)).values, 0.0)
    groups = np.append(counts.states[:, 0], -1).astype(np.int32)[openers]
    return Chain(unigrams, pairs, bigrams, bits, ends, trigrams, groups, openers != np.arange(size))
