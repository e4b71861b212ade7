"""Viterbi and forward-backward for a second-order hidden Markov model.

A sentence of n tokens has n + 3 columns: two boundaries, its tokens and a boundary. Each column lists its
word's candidate states. From column 1 on, it also has a block of cells, one for each pair of a candidate
`before` in the previous column and a candidate `here` in its own. `earlier` is one column further back.
Three states in a row are called first, second and third.

A transition has a lower part, which ignores the first state, and an upper part, which only seen trigrams
have. The lower part is applied once for each second state, and the upper one only after seen pairs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints, Keys, Longs, Rows
from skimcoat.models.kernels.compiled import kernel, step


class Chain(NamedTuple):
    """Interpolated transitions. The last state is the boundary, and pair 0 stands for all unseen pairs."""

    unigrams: Floats
    """[states] λ1 P(third)"""
    pairs: Ints
    """[states, states] the number of each seen pair."""
    bigrams: Floats
    """[pairs] λ2 P(third | second)"""
    seen: Keys
    """[pairs, states / 64] a bit for each third state that has followed the pair."""
    ends: Longs
    """[pairs, states / 64] the number of bits set, up to the end of each word of `seen`."""
    trigrams: Floats
    """[bits set + 1] λ3 P(third | first, second), in the order of the bits."""
    groups: Ints
    """[states] the tag that opens the state's own."""
    continues: NDArray[np.bool_]
    """[states] whether the state may follow its own group alone."""


class Trellis(NamedTuple):
    """Room for one sentence at a time."""

    firsts: Longs
    """[columns] where the column's candidates start in the emissions."""
    widths: Longs
    """[columns]"""
    blocks: Longs
    """[columns]"""
    scales: Floats
    """[columns] what the forward values were divided by, against underflow."""
    forward: Floats
    """[cells] 0 outside the beam."""
    backward: Floats
    """[cells]"""
    lower: Floats
    """[candidates] the lower parts of the transitions from the current second state."""


@kernel
def _new_trellis(emissions: Rows, words: Ints, offsets: Longs, states: int) -> Trellis:
    columns = cells = 0
    for sentence in range(len(offsets) - 1):
        needed, previous = 1, 1
        for token in range(offsets[sentence], offsets[sentence + 1]):
            width = emissions.starts[words[token] + 1] - emissions.starts[words[token]]
            needed, previous = needed + previous * width, width
        cells = max(cells, needed + previous)
        columns = max(columns, offsets[sentence + 1] - offsets[sentence] + 3)
    return Trellis(
        np.empty(columns, np.int64),
        np.empty(columns, np.int64),
        np.empty(columns, np.int64),
        np.empty(columns),
        np.empty(cells),
        np.empty(cells),
        np.zeros(states),
    )


@step
def _lay_out(trellis: Trellis, emissions: Rows, words: Ints, start: int, length: int) -> None:
    cell = 0
    for column in range(length + 3):
        word = words[start + column - 2] if 2 <= column < length + 2 else len(emissions.starts) - 2
        trellis.firsts[column] = emissions.starts[word]
        trellis.widths[column] = emissions.starts[word + 1] - emissions.starts[word]
        trellis.blocks[column] = cell
        if column:
            cell += trellis.widths[column - 1] * trellis.widths[column]


# Indices are unsigned where it counts: numba tests each signed one for counting from the end.
@step
def _state(trellis: Trellis, emissions: Rows, column: int, index: int) -> np.uint64:
    return np.uint64(emissions.states[np.uint64(trellis.firsts[column] + index)])


@step
def _emission(trellis: Trellis, emissions: Rows, column: int, index: int) -> float:
    return float(emissions.values[np.uint64(trellis.firsts[column] + index)])


@step
def _cell(trellis: Trellis, column: int, before: int, here: int) -> np.uint64:
    return np.uint64(trellis.blocks[column] + before * trellis.widths[column] + here)


@step
def _pair(chain: Chain, first: np.uint64, second: np.uint64) -> np.uint64:
    return np.uint64(chain.pairs[first, second])


@step
def _lower(chain: Chain, second: np.uint64, third: np.uint64) -> float:
    if chain.continues[third] and chain.groups[second] != chain.groups[third]:
        return 0.0
    lower: float = chain.unigrams[third] + chain.bigrams[_pair(chain, second, third)]
    return lower


@step
def _count_bits(bits: np.uint64) -> np.int64:
    """The compiler knows this idiom, and makes one instruction of it."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@step
def _upper(chain: Chain, pair: np.uint64, third: np.uint64) -> float:
    word = third >> np.uint64(6)
    bits = chain.seen[pair, word] >> (third & np.uint64(63))
    entry = np.uint64(chain.ends[pair, word] - _count_bits(bits))
    return float(chain.trigrams[entry] * np.int64(bits & np.uint64(1)))


@step
def _sum_incoming(trellis: Trellis, column: int, here: int, best: bool) -> float:
    """The sum, or the best, of the forward values that end in one candidate."""
    mass = 0.0
    for before in range(trellis.widths[column - 1]):
        value = trellis.forward[_cell(trellis, column, before, here)]
        mass = max(mass, value) if best else mass + value
    return mass


@step
def _advance(trellis: Trellis, chain: Chain, emissions: Rows, column: int, before: int, best: bool) -> None:
    """Fill the cells of a column that follow one candidate of the previous column, but for emissions."""
    forward, width = trellis.forward, trellis.widths[column]
    mass = _sum_incoming(trellis, column - 1, before, best)
    if mass == 0:
        for here in range(width):
            forward[_cell(trellis, column, before, here)] = 0.0
        return
    second = _state(trellis, emissions, column - 1, before)
    for here in range(width):
        trellis.lower[here] = _lower(chain, second, _state(trellis, emissions, column, here))
        forward[_cell(trellis, column, before, here)] = mass * trellis.lower[here]
    for earlier in range(trellis.widths[column - 2]):
        value = forward[_cell(trellis, column - 1, earlier, before)]
        pair = _pair(chain, _state(trellis, emissions, column - 2, earlier), second)
        if value == 0 or pair == 0:
            continue
        for here in range(width):
            cell = _cell(trellis, column, before, here)
            upper = _upper(chain, pair, _state(trellis, emissions, column, here))
            if best:
                forward[cell] = max(forward[cell], value * (trellis.lower[here] + upper))
            else:
                forward[cell] += value * upper


@step
def _emit_and_prune(trellis: Trellis, emissions: Rows, column: int, share: float) -> None:
    forward, greatest = trellis.forward, 0.0
    for before in range(trellis.widths[column - 1]):
        for here in range(trellis.widths[column]):
            paired = _cell(trellis, column, before, here)
            forward[paired] *= _emission(trellis, emissions, column, here)
            greatest = max(greatest, forward[paired])
    trellis.scales[column], inverse = greatest, 1 / greatest
    for cell in range(_cell(trellis, column, 0, 0), _cell(trellis, column, trellis.widths[column - 1], 0)):
        value = forward[cell] * inverse
        forward[cell] = value if value >= share else 0.0


@step
def _forward(trellis: Trellis, chain: Chain, emissions: Rows, length: int, share: float, best: bool) -> None:
    trellis.forward[0] = 1.0
    for column in range(2, length + 3):
        if best and trellis.widths[column - 1] * trellis.widths[column] == 1:
            trellis.forward[_cell(trellis, column, 0, 0)] = 1.0
            continue
        for before in range(trellis.widths[column - 1]):
            _advance(trellis, chain, emissions, column, before, best)
        _emit_and_prune(trellis, emissions, column, share)


@step
def _best_earlier(
    trellis: Trellis, chain: Chain, emissions: Rows, column: int, before: int, here: int
) -> int:
    """The candidate two columns back on the best path into a cell."""
    if trellis.widths[column - 2] == 1:
        return 0
    second, third = _state(trellis, emissions, column - 1, before), _state(trellis, emissions, column, here)
    winner, greatest, lower = 0, 0.0, _lower(chain, second, third)
    for earlier in range(trellis.widths[column - 2]):
        pair = _pair(chain, _state(trellis, emissions, column - 2, earlier), second)
        transition = lower + _upper(chain, pair, third)
        value = trellis.forward[_cell(trellis, column - 1, earlier, before)] * transition
        if value > greatest:
            winner, greatest = earlier, value
    return winner


@step
def _trace_back(trellis: Trellis, chain: Chain, emissions: Rows, length: int, path: Ints, start: int) -> None:
    last, before, here = length + 2, 0, 0
    for rival in range(trellis.widths[last - 1]):
        if trellis.forward[_cell(trellis, last, rival, 0)] > trellis.forward[_cell(trellis, last, before, 0)]:
            before = rival
    for column in range(last, 2, -1):
        path[start + column - 3] = _state(trellis, emissions, column - 1, before)
        before, here = _best_earlier(trellis, chain, emissions, column, before, here), before


@kernel
def viterbi(chain: Chain, emissions: Rows, words: Ints, offsets: Longs, share: float) -> Ints:
    """[tokens] the states of each sentence's best path. Cells under a `share` of a column's best are cut."""
    trellis = _new_trellis(emissions, words, offsets, len(chain.unigrams))
    path = np.empty(len(words), np.int32)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _lay_out(trellis, emissions, words, start, length)
        _forward(trellis, chain, emissions, length, share, True)
        _trace_back(trellis, chain, emissions, length, path, start)
    return path


@step
def _step_back(trellis: Trellis, chain: Chain, emissions: Rows, column: int, before: int) -> float:
    """Fill the backward values of the previous column's cells that end in one candidate.

    Returns the probability of taking a seen trigram from there into this column. This column's backward
    values are spent: they take in its emissions and scale.
    """
    backward, width = trellis.backward, trellis.widths[column]
    second, inverse = _state(trellis, emissions, column - 1, before), 1 / trellis.scales[column]
    shared = seen = 0.0
    for here in range(width):
        cell = _cell(trellis, column, before, here)
        backward[cell] *= _emission(trellis, emissions, column, here) * inverse
        trellis.lower[here] = _lower(chain, second, _state(trellis, emissions, column, here))
        shared += trellis.lower[here] * backward[cell]
    for earlier in range(trellis.widths[column - 2]):
        cell = _cell(trellis, column - 1, earlier, before)
        pair = _pair(chain, _state(trellis, emissions, column - 2, earlier), second)
        value, onward, onward_seen = trellis.forward[cell], shared, 0.0
        if value > 0 and shared > 0 and pair > 0:
            for here in range(width):
                rest = backward[_cell(trellis, column, before, here)]
                upper = _upper(chain, pair, _state(trellis, emissions, column, here))
                onward += upper * rest
                onward_seen += (trellis.lower[here] + upper) * rest * (upper > 0)
        backward[cell] = onward if value > 0 else 0.0
        seen += value * onward_seen
    return seen


@step
def _backward(
    trellis: Trellis, chain: Chain, emissions: Rows, length: int, marginals: Floats, end: int
) -> float:
    """Write the marginals of the sentence's candidates, up to `end`. Returns its expected seen trigrams."""
    last, seen = length + 2, 0.0
    total = _sum_incoming(trellis, last, 0, False)
    for before in range(trellis.widths[last - 1]):
        cell = _cell(trellis, last, before, 0)
        trellis.backward[cell] = 1 / total if trellis.forward[cell] > 0 else 0.0
    for column in range(last, 1, -1):
        for before in range(trellis.widths[column - 1]):
            seen += _step_back(trellis, chain, emissions, column, before)
        if column > 2:
            end -= trellis.widths[column - 1]
            for here in range(trellis.widths[column - 1]):
                marginals[end + here] = _marginal(trellis, column - 1, here)
    return seen


@step
def _marginal(trellis: Trellis, column: int, here: int) -> float:
    marginal = 0.0
    for before in range(trellis.widths[column - 1]):
        cell = _cell(trellis, column, before, here)
        marginal += trellis.forward[cell] * trellis.backward[cell]
    return marginal


@kernel
def _candidates_of_tokens(emissions: Rows, words: Ints) -> Rows:
    """[tokens, states] with room for the values."""
    starts = np.zeros(len(words) + 1, np.int64)
    for token, word in enumerate(words):
        starts[token + 1] = starts[token] + emissions.starts[word + 1] - emissions.starts[word]
    states = np.empty(starts[-1], np.int32)
    for token, word in enumerate(words):
        for index in range(starts[token + 1] - starts[token]):
            states[starts[token] + index] = emissions.states[emissions.starts[word] + index]
    return Rows(starts, states, np.empty(len(states)))


@kernel
def forward_backward(
    chain: Chain, emissions: Rows, words: Ints, offsets: Longs, share: float
) -> tuple[Rows, Floats]:
    """[tokens, states] marginals, and [sentences] expected unseen trigrams (Becker 2008, appendix A)."""
    trellis = _new_trellis(emissions, words, offsets, len(chain.unigrams))
    marginals, unseen = _candidates_of_tokens(emissions, words), np.empty(len(offsets) - 1)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _lay_out(trellis, emissions, words, start, length)
        _forward(trellis, chain, emissions, length, share, False)
        seen = _backward(
            trellis, chain, emissions, length, marginals.values, marginals.starts[start + length]
        )
        unseen[sentence] = max(length + 1 - seen, 0.0)
    return marginals, unseen
