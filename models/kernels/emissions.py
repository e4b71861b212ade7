"""Which states of a hidden Markov model may emit each word, and how likely they are to."""

from typing import NamedTuple

import numpy as np

from skimcoat.models.kernels.arrays import Floats, Ints, Rows
from skimcoat.models.kernels.compiled import kernel, step


class Lexicon(NamedTuple):
    words: Rows
    """[known words, states] counts."""
    suffixes: Rows
    """[known suffixes, states] counts."""
    suffix_totals: Floats
    """[known suffixes] counts."""
    priors: Floats
    """[2, states] the distribution for the empty suffix, without and with a capital."""
    totals: Floats
    """[states] counts."""
    openers: Ints
    """[states] the state itself, or the state that opens what it continues."""
    theta: float
    """The shorter suffix's weight against the relative frequencies of the longer one."""
    suffix_pseudocounts: float


class Words(NamedTuple):
    """The words to be tagged, as the lexicon knows them. -1 is an unknown row."""

    rows: Ints
    """[words]"""
    suffix_rows: Ints
    """[words that take pseudo-counts, suffix lengths]"""
    capitalised: Ints
    """[words]"""
    guessed: Floats
    """[words] how many pseudo-counts the word takes from its suffixes."""


# An opener that a word was never seen with gets this share of the counts of its continuation,
# so that a well-formed path exists whatever comes before the word.
_OPENER_SHARE = 0.01


@step
def _add_row(weights: Floats, rows: Rows, row: int, factor: float) -> None:
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
        weights[np.uint64(rows.states[entry])] += factor * rows.values[entry]


@step
def _add_guess(weights: Floats, lexicon: Lexicon, words: Words, word: int, guess: int) -> None:
    """Successive abstraction, unrolled: each suffix takes its share and leaves the rest to shorter ones."""
    left = words.guessed[word]
    for length in range(words.suffix_rows.shape[1] - 1, -1, -1):
        row = words.suffix_rows[guess, length]
        if row >= 0:
            total = lexicon.suffix_totals[row]
            borrowed = lexicon.theta * total + lexicon.suffix_pseudocounts
            _add_row(weights, lexicon.suffixes, row, left / (total + borrowed))
            left *= borrowed / (total + borrowed)
    for state in range(len(weights)):
        weights[state] += left * lexicon.priors[words.capitalised[word], state]


@step
def _drop_below(weights: Floats, share: float) -> int:
    """Zero the weights under a share of the greatest, and count the rest."""
    greatest = 0.0
    for weight in weights:
        greatest = max(greatest, weight)
    kept = 0
    for state in range(len(weights)):
        weights[state] *= weights[state] >= share * greatest
        kept += weights[state] > 0
    return kept


@step
def _add_openers(weights: Floats, openers: Ints) -> None:
    for state, opener in enumerate(openers):
        if opener != state and weights[opener] == 0:
            weights[opener] = _OPENER_SHARE * weights[state]


@step
def _only_entry(lexicon: Lexicon, words: Words, word: int) -> int:
    """Most words have one state, which needs no opener and no pass over all the states. -1 for the others."""
    if words.guessed[word] > 0:
        return -1
    entry: int = lexicon.words.starts[words.rows[word]]
    state = lexicon.words.states[entry]
    alone = lexicon.words.starts[words.rows[word] + 1] == entry + 1
    return entry if alone and lexicon.openers[state] == state else -1


@kernel
def candidates(lexicon: Lexicon, words: Words, share: float, most: int) -> Rows:
    """[words + 1, states] P(word | state), up to a factor for each word. The last row is the boundary's.

    A word keeps its `most` likeliest states that have at least a `share` of the likeliest one's probability.
    """
    count, boundary = len(words.rows), len(lexicon.totals) - 1
    room = count * min(2 * most, boundary) + 1
    starts, states, values = np.zeros(count + 2, np.int64), np.empty(room, np.int32), np.empty(room)
    weights = np.zeros(boundary + 1)
    end = guess = 0
    for word in range(count):
        entry = _only_entry(lexicon, words, word)
        if entry >= 0:
            states[end] = lexicon.words.states[entry]
            values[end] = lexicon.words.values[entry] / lexicon.totals[states[end]]
            starts[word + 1] = end = end + 1
            continue
        if words.rows[word] >= 0:
            _add_row(weights, lexicon.words, words.rows[word], 1.0)
        if words.guessed[word] > 0:
            _add_guess(weights, lexicon, words, word, guess)
            guess += 1
        if _drop_below(weights, share) > most:
            kept = np.flatnonzero(weights)
            weights[kept[np.argsort(weights[kept])[:-most]]] = 0.0
        _add_openers(weights, lexicon.openers)
        for state in range(boundary):
            # Each state is written, and only a kept one stays: that is quicker than a branch.
            states[end], values[end] = state, weights[state] / lexicon.totals[state]
            end += weights[state] > 0
            weights[state] = 0.0
        starts[word + 1] = end
    starts[-1], states[end], values[end] = end + 1, boundary, 1.0
    return Rows(starts, states[: end + 1], values[: end + 1])
