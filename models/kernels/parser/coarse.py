"""The pruning pass: inside-outside with a PCFG that knows no words, head tags or frames.

Its states are groups of (parent, head child) pairs. A span has one vector over the groups for each of the
eight roles below, so that the work at a split point is a few element-wise products.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Floats, Ints, Longs
from skimcoat.models.kernels.compiled import kernel, step
from skimcoat.models.kernels.parser.grammar import Words
from skimcoat.models.kernels.parser.search import BARRED, NO_PHRASE, Mask

FIRST_RIGHT, LATER_RIGHT, FIRST_LEFT, LATER_LEFT = range(4)
"""The span as a modifier: its inside probability times that of being chosen in this slot."""
BARE_RIGHT, USED_RIGHT, BARE_LEFT, USED_LEFT = range(4, 8)
"""The span as an open phrase, which awaits a modifier in the slot that is numbered four less."""
ROLES = 8


class Pcfg(NamedTuple):
    parents: Longs
    """[groups] as phrases."""
    uses: Floats
    """[labels, (FIRST_RIGHT to BARE_RIGHT) * groups] a label as a modifier in each slot, and as a head."""
    phrase_uses: Floats
    """The phrases' rows of `uses`, transposed."""
    stops: Floats
    """[slots, groups]"""
    unaries: Floats
    """[labels, phrases] the probability that the phrase has the label as its only child."""
    roots: Floats
    """[phrases]"""


class Sums(NamedTuple):
    roles: Floats
    """[spans, ROLES, groups]"""
    phrases: Floats
    """[spans, phrases]"""


@step
def _span(start: int, end: int) -> int:
    return end * (end - 1) // 2 + start


@step
def _add_scaled(target: Floats, source: Floats, factor: float) -> None:
    for index in range(len(source)):
        target[index] += factor * source[index]


@step
def _add_product(target: Floats, first: Floats, second: Floats) -> None:
    for index in range(len(target)):
        target[index] += first[index] * second[index]


@step
def _add_products(target: Floats, hosts: Floats, modifiers: Floats, slot: int) -> None:
    bare, used, first, later = hosts[4 + slot], hosts[5 + slot], modifiers[slot], modifiers[slot + 1]
    for group in range(len(target)):
        target[group] += bare[group] * first[group] + used[group] * later[group]


@step
def _use(pcfg: Pcfg, flat: Floats, phrases: Floats, label: int, mass: float) -> None:
    _add_scaled(flat, pcfg.uses[label], mass)
    _add_scaled(phrases, pcfg.unaries[label], mass)


@step
def _add_leaves(pcfg: Pcfg, words: Words, token: int, flat: Floats, phrases: Floats) -> None:
    """Dividing by the word's own probability keeps the sums of long sentences within range."""
    scale = 0.0
    for leaf in words.leaves[words.starts[token] : words.starts[token + 1]]:
        scale += words.entries[leaf["entry"]]["share"] * leaf["weight"]
    for leaf in words.leaves[words.starts[token] : words.starts[token + 1]]:
        entry = words.entries[leaf["entry"]]
        _use(pcfg, flat, phrases, entry["tag"], entry["emission"] * leaf["weight"] / scale)


@step
def _finish(pcfg: Pcfg, roles: Floats, flat: Floats, phrases: Floats) -> None:
    stops, tag_count = pcfg.stops, len(pcfg.uses) - len(phrases)
    for group in range(len(pcfg.parents)):
        turned = roles[USED_RIGHT, group] * stops[LATER_RIGHT, group] * stops[FIRST_LEFT, group]
        phrases[pcfg.parents[group]] += turned + roles[USED_LEFT, group] * stops[LATER_LEFT, group]
    for phrase in range(len(phrases)):
        if phrases[phrase]:
            _use(pcfg, flat, phrases, tag_count + phrase, phrases[phrase])


@step
def _modifies(rows: Ints, start: int, end: int) -> bool:
    return bool(end - start == 1 or rows[start, end] != NO_PHRASE)


@kernel
def inside(pcfg: Pcfg, words: Words, rows: Ints, sums: Sums) -> float:
    """Fills `sums`, which start at 0, and returns the sentence's mass. `rows` are those of `Limits`."""
    length = len(words.starts) - 1
    flats = sums.roles.reshape((len(sums.roles), -1))
    for end in range(1, length + 1):
        for start in range(end - 1, -1, -1):
            span = _span(start, end)
            roles = sums.roles[span]
            for split in range(start + 1, end):
                left, right = sums.roles[_span(start, split)], sums.roles[_span(split, end)]
                if _modifies(rows, split, end):
                    _add_products(roles[USED_RIGHT], left, right, FIRST_RIGHT)
                if _modifies(rows, start, split):
                    _add_products(roles[USED_LEFT], right, left, FIRST_LEFT)
            if end - start == 1:
                _add_leaves(pcfg, words, start, flats[span], sums.phrases[span])
            if rows[start, end] != NO_PHRASE:
                _finish(pcfg, roles, flats[span], sums.phrases[span])
            _add_product(roles[BARE_LEFT], roles[BARE_RIGHT], pcfg.stops[FIRST_RIGHT])
            _add_product(roles[BARE_LEFT], roles[USED_RIGHT], pcfg.stops[LATER_RIGHT])
    total = 0.0
    for phrase in range(len(pcfg.roots)):
        total += pcfg.roots[phrase] * sums.phrases[_span(0, length), phrase]
    return total


@step
def _any_above(inner: Floats, outer: Floats, least: float) -> bool:
    found = 0
    for index in range(len(inner)):
        found += inner[index] * outer[index] > least
    return found > 0


@step
def _finish_backward(pcfg: Pcfg, roles: Floats, flat: Floats, phrases: Floats) -> None:
    """`_finish` backwards, over outside sums."""
    stops, tag_count = pcfg.stops, len(pcfg.uses) - len(phrases)
    for index in range(len(pcfg.phrase_uses)):
        if flat[index]:
            _add_scaled(phrases, pcfg.phrase_uses[index], flat[index])
    for child in range(len(phrases) - 1, -1, -1):
        for parent in range(child + 1, len(phrases)):
            phrases[child] += pcfg.unaries[tag_count + child, parent] * phrases[parent]
    for group in range(len(pcfg.parents)):
        finished = phrases[pcfg.parents[group]]
        turned = finished * stops[FIRST_LEFT, group]
        roles[USED_LEFT, group] += finished * stops[LATER_LEFT, group]
        roles[BARE_LEFT, group] += turned
        roles[USED_RIGHT, group] += turned * stops[LATER_RIGHT, group]
        roles[BARE_RIGHT, group] += turned * stops[FIRST_RIGHT, group]


@step
def _mark(kept: NDArray[np.bool_], inner: Floats, outer: Floats, least: float) -> None:
    for index in range(len(kept)):
        kept[index] = inner[index] * outer[index] > least


@step
def _pass_outside(inner: Floats, outer: Floats, above: Floats, host: int, modifier: int, side: int) -> None:
    for index in (side, side + 1):
        _add_product(outer[host, 4 + index], above, inner[modifier, index])
        _add_product(outer[modifier, index], above, inner[host, 4 + index])


@kernel
def outside(pcfg: Pcfg, rows: Ints, inner: Sums, outer: Sums, least: float, mask: Mask) -> None:
    """Fills `mask` with what has more mass than `least`. `outer` starts at 0."""
    length = len(rows) - 1
    inner_flats = inner.roles.reshape((len(inner.roles), -1))
    outer_flats = outer.roles.reshape((len(outer.roles), -1))
    _add_scaled(outer.phrases[_span(0, length)], pcfg.roots, 1.0)
    for end in range(length, 0, -1):
        for start in range(end):
            span = _span(start, end)
            if 1 < end - start < length and not _any_above(inner_flats[span], outer_flats[span], least):
                mask.rows[start, end] = BARRED
                continue
            mask.rows[start, end], roles = span, outer.roles[span]
            _add_product(roles[BARE_RIGHT], roles[BARE_LEFT], pcfg.stops[FIRST_RIGHT])
            _add_product(roles[USED_RIGHT], roles[BARE_LEFT], pcfg.stops[LATER_RIGHT])
            if rows[start, end] != NO_PHRASE:
                _finish_backward(pcfg, roles, outer_flats[span], outer.phrases[span])
            _mark(mask.phrases[span], inner.phrases[span], outer.phrases[span], least)
            for index in range(4):
                _mark(mask.opens[span, index], inner.roles[span, 4 + index], roles[4 + index], least)
            for split in range(start + 1, end):
                left, right = _span(start, split), _span(split, end)
                if _modifies(rows, split, end):
                    _pass_outside(inner.roles, outer.roles, roles[USED_RIGHT], left, right, FIRST_RIGHT)
                if _modifies(rows, start, split):
                    _pass_outside(inner.roles, outer.roles, roles[USED_LEFT], right, left, FIRST_LEFT)
