"""Viterbi, forward-backward and training for a linear-chain conditional random field.

A state is a tag, or the boundary, which is numbered last. A sentence of n tokens has n + 3 columns: two
boundaries, its tokens and a boundary. Each column keeps only the states within a beam, so that the work
grows with the number of tags and not with its square.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints, Longs, Rows, Singles
from skimcoat.models.kernels.compiled import kernel, step, summing_step

LARGEST_WEIGHT = 40.0
"""With the floor below, this keeps every product within the range of a float."""
_LOWEST_SCORE = -80.0
_MAX_BEAM = 32
_NEGLIGIBLE = 0.01
"""Training ignores smaller errors. That saves most of its updates, and leaves most weights at 0."""
_INITIAL_SQUARES = 0.1
NEIGHBOUR_SCALE = 0.5


class Inputs(NamedTuple):
    """What the field sees of some sentences."""

    offsets: Longs
    """[sentences + 1]"""
    features: Ints
    """[tokens, templates] rows of the weights, or -1."""
    words: Ints
    """[tokens] rows of `vectors`."""
    vectors: Singles
    """[words, dimensions] There may be no dimensions."""
    encodings: NDArray[np.int8]
    """[tokens, width] in units of `encoding_unit`. The width may be 0."""
    encoding_unit: float


class Field(NamedTuple):
    weights: Singles
    """[features, tags]"""
    dense: Singles
    """[tags, values] for the vectors of a token's word and of its two neighbours, and then its encoding."""
    moves: Floats
    """[states, states] the exponential of each transition's weight, and 0 where it is ill-formed."""
    share: float
    """A state is cut when its forward value is under this share of the best one's."""


class Lattice(NamedTuple):
    """Room for one sentence at a time. The tables are [columns, beam], for the states that were kept."""

    widths: Ints
    """[columns]"""
    states: Ints
    forward: Floats
    backward: Floats
    entering: Floats
    """The state's potential, divided by the column's scale."""
    scores: Singles
    """[tags] for the current column."""
    masses: Floats
    """[states] for the current column."""
    values: Singles
    """[columns, values] each token's dense features."""


class Schedule(NamedTuple):
    orders: Longs
    """The sentences to learn from, one after the other."""
    rate: float
    dense_rate: float
    dropout: float
    """The share of the sparse features that is left out."""
    mask: Singles
    """The dense features' dropout: a random row of factors, much longer than a token's values."""
    margins: Floats
    """[tags] where it is right, what training adds to each wrong tag's score (Gimpel and Smith 2010)."""


class Squares(NamedTuple):
    """For each of a field's weights, the sum of its squared gradients so far."""

    weights: Singles
    dense: Singles
    moves: Singles


@kernel
def _new_lattice(field: Field, offsets: Longs) -> Lattice:
    longest, states = 0, len(field.moves)
    for sentence in range(len(offsets) - 1):
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    shape = longest + 3, min(states, _MAX_BEAM + 1)
    return Lattice(
        np.ones(shape[0], np.int32),
        np.full(shape, states - 1, np.int32),
        np.ones(shape),
        np.ones(shape),
        np.ones(shape),
        np.empty(states - 1, np.float32),
        np.empty(states),
        np.empty((shape[0], field.dense.shape[1]), np.float32),
    )


# Indices are unsigned where it counts: numba tests each signed one for counting from the end.
@step
def _score(scores: Singles, weights: Singles, features: Ints, token: int) -> None:
    tags = np.uint64(len(scores))
    for tag in range(tags):
        scores[tag] = 0.0
    for kind in range(features.shape[1]):
        row = features[token, kind]
        if row >= 0:
            for tag in range(tags):
                scores[tag] += weights[np.uint64(row), tag]


@step
def _gather(values: Singles, inputs: Inputs, start: int, length: int) -> None:
    """Lay out a sentence's dense features."""
    size = np.uint64(inputs.vectors.shape[1])
    for index in range(length):
        own = np.uint64(inputs.words[start + index])
        before = np.uint64(inputs.words[start + max(index - 1, 0)])
        after = np.uint64(inputs.words[start + min(index + 1, length - 1)])
        before_scale = np.float32(NEIGHBOUR_SCALE * (index > 0))
        after_scale = np.float32(NEIGHBOUR_SCALE * (index < length - 1))
        row, token, unit = np.uint64(index), np.uint64(start + index), np.float32(inputs.encoding_unit)
        for at in range(size):
            values[row, at] = inputs.vectors[own, at]
        for at in range(size):
            values[row, size + at] = before_scale * inputs.vectors[before, at]
        for at in range(size):
            values[row, size + size + at] = after_scale * inputs.vectors[after, at]
        for at in range(np.uint64(inputs.encodings.shape[1])):
            values[row, size + size + size + at] = unit * inputs.encodings[token, at]


@summing_step
def _add_dense(scores: Singles, dense: Singles, values: Singles, index: int) -> None:
    for tag in range(np.uint64(len(scores))):
        total = np.float32(0.0)
        for at in range(np.uint64(dense.shape[1])):
            total += dense[tag, at] * values[np.uint64(index), at]
        scores[tag] += total


@step
def _sum_incoming(lattice: Lattice, moves: Floats, column: int, best: bool) -> None:
    """The sum, or the best, of the paths into each state."""
    masses = lattice.masses
    masses[:] = 0.0
    for before in range(lattice.widths[column - 1]):
        source, value = np.uint64(lattice.states[column - 1, before]), lattice.forward[column - 1, before]
        for state in range(np.uint64(len(masses))):
            path = value * moves[source, state]
            masses[state] = max(masses[state], path) if best else masses[state] + path


@step
def _emit(lattice: Lattice) -> float:
    """Turn the scores into potentials, and weigh the masses by them. Returns the greatest mass."""
    scores, masses = lattice.scores, lattice.masses
    top, greatest = scores[0], 0.0
    for score in scores:
        top = max(top, score)
    for tag in range(np.uint64(len(scores))):
        scores[tag] = np.exp(max(scores[tag] - top, np.float32(_LOWEST_SCORE)))
        masses[tag] *= scores[tag]
        greatest = max(greatest, masses[tag])
    return greatest


@step
def _prune(lattice: Lattice, column: int, greatest: float, share: float, gold: int) -> None:
    """Enter the likeliest states into the column, and the gold one whatever its mass."""
    masses, least, width = lattice.masses, share * greatest, 0
    for tag in range(len(lattice.scores)):
        if masses[tag] > least and tag != gold:
            lattice.states[column, width] = tag
            width += 1
            if width > _MAX_BEAM:
                width, weakest = _MAX_BEAM, _weakest(lattice, column)
                least = masses[lattice.states[column, weakest]]
                lattice.states[column, weakest] = tag
    if gold >= 0:
        lattice.states[column, width] = gold
        width += 1
    lattice.widths[column] = width
    for here in range(width):
        state = lattice.states[column, here]
        lattice.forward[column, here] = masses[state] / greatest
        lattice.entering[column, here] = lattice.scores[state] / greatest


@step
def _weakest(lattice: Lattice, column: int) -> int:
    weakest = 0
    for here in range(_MAX_BEAM + 1):
        if lattice.masses[lattice.states[column, here]] < lattice.masses[lattice.states[column, weakest]]:
            weakest = here
    return weakest


@step
def _close(lattice: Lattice, moves: Floats, column: int) -> None:
    _sum_incoming(lattice, moves, column, False)
    lattice.widths[column], lattice.states[column, 0] = 1, len(moves) - 1
    lattice.backward[column, 0], lattice.entering[column, 0] = 1.0, 1 / lattice.masses[-1]


@step
def _forward(lattice: Lattice, field: Field, inputs: Inputs, start: int, length: int, best: bool) -> None:
    _gather(lattice.values, inputs, start, length)
    for index in range(length):
        _score(lattice.scores, field.weights, inputs.features, start + index)
        _add_dense(lattice.scores, field.dense, lattice.values, index)
        _sum_incoming(lattice, field.moves, index + 2, best)
        _prune(lattice, index + 2, _emit(lattice), field.share, -1)
    _close(lattice, field.moves, length + 2)


@step
def _move(lattice: Lattice, moves: Floats, column: int, before: int, here: int) -> float:
    return float(
        moves[np.uint64(lattice.states[column - 1, before]), np.uint64(lattice.states[column, here])]
    )


@step
def _onward(lattice: Lattice, moves: Floats, column: int, before: int, here: int) -> float:
    """The weight of a transition into a column, and of all that follows it."""
    rest: float = lattice.entering[column, here] * lattice.backward[column, here]
    return _move(lattice, moves, column, before, here) * rest


@step
def _backward(lattice: Lattice, moves: Floats, length: int) -> None:
    for column in range(length + 2, 1, -1):
        for before in range(lattice.widths[column - 1]):
            total = 0.0
            for here in range(lattice.widths[column]):
                total += _onward(lattice, moves, column, before, here)
            lattice.backward[column - 1, before] = total


@step
def _best_before(lattice: Lattice, moves: Floats, column: int, here: int) -> int:
    winner, greatest = 0, 0.0
    for before in range(lattice.widths[column - 1]):
        value = lattice.forward[column - 1, before] * _move(lattice, moves, column, before, here)
        if value > greatest:
            winner, greatest = before, value
    return winner


@kernel
def viterbi(field: Field, inputs: Inputs) -> Ints:
    """[tokens] the tags of each sentence's best path."""
    offsets = inputs.offsets
    lattice, path = _new_lattice(field, offsets), np.empty(offsets[-1], np.int32)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _forward(lattice, field, inputs, start, length, True)
        here = 0
        for column in range(length + 2, 2, -1):
            here = _best_before(lattice, field.moves, column, here)
            path[start + column - 3] = lattice.states[column - 1, here]
    return path


@step
def _seen_trigrams(lattice: Lattice, field: Field, trigrams: Rows, column: int) -> float:
    """The probability that the trigram which ends in a column was seen."""
    rests, seen = lattice.masses, 0.0
    rests[:] = 0.0
    for here in range(lattice.widths[column]):
        rests[lattice.states[column, here]] = lattice.entering[column, here] * lattice.backward[column, here]
    for earlier in range(lattice.widths[column - 2]):
        for before in range(lattice.widths[column - 1]):
            first, second = lattice.states[column - 2, earlier], lattice.states[column - 1, before]
            value = lattice.forward[column - 2, earlier] * field.moves[first, second]
            value *= lattice.entering[column - 1, before]
            if value * lattice.backward[column - 1, before] > field.share:
                pair = first * len(rests) + second
                for entry in range(trigrams.starts[pair], trigrams.starts[pair + 1]):
                    third = np.uint64(trigrams.states[np.uint64(entry)])
                    seen += value * field.moves[np.uint64(second), third] * rests[third]
    return seen


@kernel
def forward_backward(field: Field, trigrams: Rows, inputs: Inputs) -> tuple[Rows, Floats]:
    """[tokens, tags] marginals, and [sentences] expected unseen trigrams.

    `trigrams` has a row for each pair of states, with the states that were seen to follow it.
    """
    offsets = inputs.offsets
    lattice, unseen = _new_lattice(field, offsets), np.empty(len(offsets) - 1)
    room, end = offsets[-1] * lattice.states.shape[1], 0
    starts, tags, values = np.zeros(offsets[-1] + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _forward(lattice, field, inputs, start, length, False)
        _backward(lattice, field.moves, length)
        seen = 0.0
        for column in range(2, length + 3 if len(trigrams.states) else 0):
            seen += _seen_trigrams(lattice, field, trigrams, column)
        for column in range(2, length + 2):
            for here in range(lattice.widths[column]):
                tags[end] = lattice.states[column, here]
                values[end] = lattice.forward[column, here] * lattice.backward[column, here]
                end += 1
            starts[start + column - 1] = end
        unseen[sentence] = max(length + 1 - seen, 0.0)
    return Rows(starts, tags[:end], values[:end]), unseen


@step
def next_draw(draw: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator."""
    return draw * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@step
def _drop_out(kept: Ints, features: Ints, start: int, length: int, chance: float, draw: np.uint64) -> None:
    """Copy a sentence's features, but for a random share."""
    limit = np.uint64(chance * 2.0**32)
    for index in range(length):
        for kind in range(features.shape[1]):
            draw = next_draw(draw)
            kept[index, kind] = features[start + index, kind] | -np.int32(draw >> np.uint64(32) < limit)


@step
def _drop_dense(values: Singles, length: int, mask: Singles, draw: np.uint64) -> None:
    """Each token takes a random stretch of a mask that was drawn beforehand."""
    size = np.uint64(values.shape[1])
    for index in range(np.uint64(length)):
        draw = next_draw(draw)
        first = (draw >> np.uint64(32)) % (np.uint64(len(mask)) - size)
        for at in range(size):
            values[index, at] *= mask[first + at]


@step
def _adagrad(squares: Singles, row: int, column: int, error: float, rate: float) -> float:
    """The change of one weight, by AdaGrad (Duchi et al. 2011)."""
    squares[row, column] += error * error
    return float(-rate * error / np.sqrt(squares[row, column] + _INITIAL_SQUARES))


@summing_step
def _learn_dense(
    dense: Singles, squares: Singles, values: Singles, index: int, tag: int, error: float, rate: float
) -> None:
    for at in range(np.uint64(dense.shape[1])):
        slope = np.float32(error) * values[np.uint64(index), at]
        squares[np.uint64(tag), at] += slope * slope
        size = np.sqrt(squares[np.uint64(tag), at] + np.float32(_INITIAL_SQUARES))
        dense[np.uint64(tag), at] -= np.float32(rate) * slope / size


@step
def _learn_token(
    lattice: Lattice, field: Field, squares: Squares, kept: Ints, index: int, rate: float, dense_rate: float
) -> None:
    column, weights = index + 2, field.weights
    for here in range(lattice.widths[column]):
        error = lattice.forward[column, here] * lattice.backward[column, here]
        error -= here == lattice.widths[column] - 1
        if abs(error) > _NEGLIGIBLE:
            tag = lattice.states[column, here]
            _learn_dense(field.dense, squares.dense, lattice.values, index, tag, error, dense_rate)
            for kind in range(kept.shape[1]):
                row = kept[index, kind]
                if row >= 0:
                    weights[row, tag] += _adagrad(squares.weights, row, tag, error, rate)


@step
def _add_move_errors(lattice: Lattice, moves: Floats, errors: Floats, column: int) -> None:
    """The gold state is the last of each column."""
    last_before, last = lattice.widths[column - 1] - 1, lattice.widths[column] - 1
    for before in range(last_before + 1):
        for here in range(last + 1):
            error = lattice.forward[column - 1, before] * _onward(lattice, moves, column, before, here)
            error -= before == last_before and here == last
            if abs(error) > _NEGLIGIBLE:
                errors[lattice.states[column - 1, before], lattice.states[column, here]] += error


@step
def _learn_moves(
    lattice: Lattice, moves: Floats, squares: Singles, errors: Floats, column: int, rate: float
) -> None:
    for before in range(lattice.widths[column - 1]):
        for here in range(lattice.widths[column]):
            first, second = lattice.states[column - 1, before], lattice.states[column, here]
            if errors[first, second] != 0:
                moves[first, second] *= np.exp(_adagrad(squares, first, second, errors[first, second], rate))
                errors[first, second] = 0.0


@kernel
def train(field: Field, squares: Squares, inputs: Inputs, gold: Ints, schedule: Schedule) -> None:
    """Improve the field in place, by a step of stochastic gradient descent for each sentence."""
    offsets, features, moves = inputs.offsets, inputs.features, field.moves
    lattice, errors = _new_lattice(field, offsets), np.zeros_like(moves)
    kept = np.empty((len(lattice.widths), features.shape[1]), np.int32)
    for turn, sentence in enumerate(schedule.orders):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        decay = min(1.0, 2 * (1 - turn / len(schedule.orders)))
        rate = decay * schedule.rate
        _drop_out(kept, features, start, length, schedule.dropout, np.uint64(turn))
        _gather(lattice.values, inputs, start, length)
        _drop_dense(lattice.values, length, schedule.mask, np.uint64(turn))
        for index in range(length):
            _score(lattice.scores, field.weights, kept, index)
            _add_dense(lattice.scores, field.dense, lattice.values, index)
            lattice.scores[gold[start + index]] -= schedule.margins[gold[start + index]]
            _sum_incoming(lattice, moves, index + 2, False)
            _prune(lattice, index + 2, _emit(lattice), field.share, gold[start + index])
        _close(lattice, moves, length + 2)
        _backward(lattice, moves, length)
        for index in range(length):
            _learn_token(lattice, field, squares, kept, index, rate, decay * schedule.dense_rate)
        for column in range(2, length + 3):
            _add_move_errors(lattice, moves, errors, column)
        for column in range(2, length + 3):
            _learn_moves(lattice, moves, squares.moves, errors, column, rate)
