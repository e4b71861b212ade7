"""Finding a lexicon's entries in sentences."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import cast

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Ints, Keys, Longs
from skimcoat.models.kernels.keys import look_up, number, row_keys
from skimcoat.models.learners.crf.entries import Entry, read_entries
from skimcoat.models.learners.crf.features import View, views
from skimcoat.models.protocols import TokenTask
from skimcoat.models.structures import Sentence, Unit
from skimcoat.models.tasks.task import writes_chunks


class Lexicon:
    """A token's listing is the set of tags that the lexicon offers it. Listing 0 is for unlisted tokens."""

    def __init__(self, task: TokenTask, text: str) -> None:
        offers: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
        for entry in read_entries(text):
            offers[entry.words].append(_tags(task, entry))
        self.background = tuple(task.codec.to_tags(task.codec.from_units([], [""]), 1))
        """The tag of a token in no unit, if the task has such tokens."""
        self.words = [
            (words[0], tags[0]) for words, offered in offers.items() if len(words) == 1 for tags in offered
        ]
        """Each entry of one word, with its tag."""
        numbers = {self.background: 0}
        listings = [
            numbers.setdefault(tuple(sorted(set(tags))), len(numbers))
            for offered in offers.values()
            for tags in zip(*offered, strict=True)
        ]
        self.listings = list(numbers)
        self._entries = Corpus.of(map(Sentence, offers))
        self._listed = np.array(listings, np.int32)
        keys = views(self._entries.vocabulary)[self._entries.ids, View.WORD]
        starts, lengths = self._entries.offsets[:-1], self._entries.lengths
        self._openings = number(keys[starts])[0]
        self._by_length = {
            length: (number(_phrases(keys, starts[lengths == length], length))[0], starts[lengths == length])
            for length in np.unique(lengths)[::-1].tolist()
        }

    def find(self, corpus: Corpus) -> Ints:
        """[tokens] listings. Longer entries win, then exact spellings over lower case, then the leftmost."""
        found = np.zeros(len(corpus.ids), np.int32)
        room = np.repeat(corpus.offsets[1:], corpus.lengths) - np.arange(len(found))
        spellings = [views(corpus.vocabulary)[corpus.ids, view] for view in (View.WORD, View.LOWER)]
        openings = [np.flatnonzero(look_up(self._openings, keys) >= 0) for keys in spellings]
        for length, (table, sources) in self._by_length.items():
            for keys, opening in zip(spellings, openings, strict=True):
                starts = opening[room[opening] >= length]
                entries = look_up(table, _phrases(keys, starts, length))
                self._enter(found, starts[entries >= 0], sources[entries[entries >= 0]], length)
        return found

    def _enter(self, found: Ints, starts: Longs, sources: Longs, length: int) -> None:
        if length == 1:
            found[starts] = np.where(found[starts], found[starts], self._listed[sources])
            return
        for start, source in zip(starts.tolist(), sources.tolist(), strict=True):
            if not found[start : start + length].any():
                found[start : start + length] = self._listed[source : source + length]


lexicon_of = cast(Callable[[TokenTask, str], Lexicon], lru_cache(maxsize=2)(Lexicon))


def _tags(task: TokenTask, entry: Entry) -> tuple[str, ...]:
    length = len(entry.words)
    each = [Unit(index, index + 1, entry.name) for index in range(length)]
    units = [Unit(0, length, entry.name)] if writes_chunks(task) else each
    return tuple(task.codec.to_tags(task.codec.from_units(units, entry.words), length))


def _phrases(keys: Keys, starts: Longs, length: int) -> Keys:
    return row_keys(keys[starts[:, None] + np.arange(length)])
