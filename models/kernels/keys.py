"""64-bit keys that stand for words, suffixes and tuples, and a hash table that numbers them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.kernels.arrays import Ints, Keys, Longs
from skimcoat.models.kernels.compiled import kernel, step

_FIRST_SLOTS = 2**19


class Table(NamedTuple):
    keys: Keys
    """[distinct] in order of first appearance. A key's index here is its number."""
    slots: Ints
    """[a power of two] numbers, or -1, by open addressing."""


@step
def _extended(key: np.uint64, value: np.uint64) -> np.uint64:
    """The key of a sequence that is one value longer, by SplitMix64's mixing function."""
    key = (key ^ value) + np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def spell(
    letters: NDArray[np.uint32], lengths: Longs, capitalised: NDArray[np.bool_], longest: int
) -> tuple[Keys, Keys]:
    """Keys for words that lie end to end in `letters`: [words], and [words, longest] for their suffixes.

    A suffix's key includes the word's capitalisation, and is 0 where the word is too short.
    """
    words = np.empty(len(lengths), np.uint64)
    suffixes = np.zeros((len(lengths), longest), np.uint64)
    end = 0
    for word, length in enumerate(lengths):
        end += length
        key = _extended(np.uint64(0), np.uint64(capitalised[word]))
        for back in range(length):
            key = _extended(key, np.uint64(letters[end - 1 - back]))
            if back < longest:
                suffixes[word, back] = key
        words[word] = key
    return words, suffixes


@kernel
def combine(words: Keys, members: NDArray[np.bool_]) -> Keys:
    """[items, columns] words and [tuples, columns] membership -> [items, tuples]."""
    keys = np.empty((len(words), len(members)), np.uint64)
    for item in range(len(words)):
        for kind in range(len(members)):
            key = np.uint64(kind)
            for index in range(members.shape[1]):
                if members[kind, index]:
                    key = _extended(key, words[item, index])
            keys[item, kind] = key
    return keys


def row_keys(rows: NDArray[np.integer]) -> Keys:
    """[rows, columns] -> [rows] keys that are equal where the rows are."""
    return combine(np.ascontiguousarray(rows, np.uint64), np.ones((1, rows.shape[1]), np.bool_)).ravel()


@step
def _slot(keys: Keys, slots: Ints, key: np.uint64) -> int:
    """Where the key is, or would go."""
    mask = len(slots) - 1
    slot = np.int64(key) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@step
def _enter(keys: Keys, numbers: Ints, done: int, distinct: Keys, slots: Ints, count: int) -> tuple[int, int]:
    """Numbers keys until the slots are half full. Returns how many are done, and how many are distinct."""
    while done < len(keys) and 2 * count < len(slots):
        slot = _slot(distinct, slots, keys[done])
        if slots[slot] < 0:
            slots[slot], distinct[count] = count, keys[done]
            count += 1
        numbers[done] = slots[slot]
        done += 1
    return done, count


@kernel
def number(keys: Keys) -> tuple[Table, Ints]:
    """A table of the distinct keys, and each key's number in it, in the shape of `keys`.

    The table grows as it fills: one with room for every key would outgrow the processor's cache.
    """
    size = 2
    while size < min(2 * keys.size, _FIRST_SLOTS):
        size *= 2
    flat, distinct, numbers = keys.ravel(), np.empty(keys.size, np.uint64), np.empty(keys.size, np.int32)
    done = count = 0
    while True:
        slots = np.full(size, -1, np.int32)
        for known in range(count):
            slots[_slot(distinct, slots, distinct[known])] = known
        done, count = _enter(flat, numbers, done, distinct, slots, count)
        if done == keys.size:
            return Table(distinct[:count], slots), numbers.reshape(keys.shape)
        size *= 4


@kernel
def look_up(table: Table, keys: Keys) -> Ints:
    """Each key's number, or -1, in the shape of `keys`."""
    distinct, slots = table
    numbers = np.empty(keys.size, np.int32)
    for index, key in enumerate(keys.ravel()):
        numbers[index] = slots[_slot(distinct, slots, key)]
    return numbers.reshape(keys.shape)
