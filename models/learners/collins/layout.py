"""Between the user's positions and the search's, which skip the punctuation that is set aside.

By default a phrase neither starts nor ends with punctuation, and the top holds what is left. A required
constituent may, so the search sees its core, and the phrases there and above it are widened afterwards.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import Constraints
from skimcoat.models.kernels.parser.search import BARRED, FREE, NO_PHRASE, TOP, Limits
from skimcoat.models.kernels.parser.states import MET
from skimcoat.models.structures import Constituent

Range = tuple[int, int]


def matches(wanted: Constituent, found: Constituent) -> bool:
    return wanted[:2] == found[:2] and bool(found.category) and wanted.category in (None, found.category)


class Layout:
    def __init__(
        self,
        aside: Sequence[bool],
        separators: Sequence[bool],
        constraints: Constraints,
        names: Sequence[str | None],
    ) -> None:
        """`names` has the category of each of the grammar's labels, and None for its tags."""
        self.length = len(aside)
        words = [
            position for position in range(self.length) if not aside[position] and not separators[position]
        ]
        self.kept = (
            [position for position in range(words[0], words[-1] + 1) if not aside[position]] if words else []
        )
        """The tokens that the search sees."""
        self._words = [at for at, position in enumerate(self.kept) if not separators[position]]
        self._word_positions = words
        self._names = names
        self._forbidden = constraints.forbidden
        # Named categories come first, since they also satisfy a requirement of any.
        self.required = sorted(dict.fromkeys(constraints.required), key=lambda each: not each.category)
        self._cores = {each: core for each in self.required if (core := self._core(each))}

    def _core(self, bracket: Constituent) -> Range | None:
        first, last = (bisect_left(self._word_positions, edge) for edge in bracket[:2])
        return (self._words[first], self._words[last - 1] + 1) if first < last else None

    def extent(self, start: int, end: int) -> Range:
        """The tokens of a phrase, other than the top, that the search found from `start` to `end`."""
        first, last = self.kept[start], self.kept[end - 1] + 1
        if not self._cores:
            return first, last
        if here := [each[:2] for each, core in self._cores.items() if core == (start, end)]:
            return min(here, key=lambda span: span[1] - span[0])
        inner = [each for each, core in self._cores.items() if start <= core[0] and core[1] <= end]
        return min([first, *(each.start for each in inner)]), max([last, *(each.end for each in inner)])

    def limits(self) -> Limits:
        size = len(self.kept)
        rows = np.full((size + 1, size + 1), NO_PHRASE, np.int32)
        rows[np.array(self._words)[:, None], np.array(self._words) + 1] = FREE
        free = np.array([BARRED if name == "" else 0 for name in self._names], np.int8)
        marks, needs = [free, np.full_like(free, BARRED), np.zeros_like(free)], [0, 0, 0]
        if self.required or self._forbidden:
            marks[TOP] = self._top_marks()
            for core in {*self._cores.values(), *filter(None, map(self._core, self._forbidden))}:
                earned, needed = self._marks(self.extent(*core))
                rows[core] = len(marks)
                marks.append(np.where(free == BARRED, free, earned))
                needs.append(needed)
        for start, end in self._cores.values():
            rows[:start, start + 1 : end] = rows[start + 1 : end, end + 1 :] = BARRED
        return Limits(rows, np.array(marks), np.array(needs, np.int8))

    def _labels(self, category: str | None) -> NDArray[np.bool_]:
        return np.array([bool(name) and category in (None, name) for name in self._names])

    def _marks(self, span: Range) -> tuple[NDArray[np.int8], int]:
        """A category that the grammar lacks asks for any phrase, which `brackets` then renames."""
        asked = [each.category for each in self.required if each[:2] == span]
        known: list[str | None] = [name for name in asked if name and name in self._names]
        wanted = known[: MET[1]] or [None] * bool(asked)
        marks = np.zeros(len(self._names), np.int8)
        for bit, category in enumerate(wanted):
            marks[self._labels(category)] |= 1 << bit
        for ban in self._forbidden:
            if ban[:2] == span:
                marks[self._labels(ban.category)] = BARRED
        return marks, (1 << len(wanted)) - 1

    def _top_marks(self) -> NDArray[np.int8]:
        whole, inner = (0, self.length), self.extent(0, len(self.kept))
        marks, needed = self._marks(whole)
        if inner == whole:
            return marks
        allowed = marks > 0 if needed else marks == 0
        return np.where(allowed, np.maximum(self._marks(inner)[0], 0), BARRED).astype(np.int8)

    def brackets(self, found: list[Constituent]) -> list[Constituent]:
        """A derivation's phrases, outermost first, changed as little as the required ones demand."""
        found = list(found)
        for wanted in self.required:
            if any(matches(wanted, each) for each in found):
                continue
            spare = [
                at for at, each in enumerate(found) if not any(matches(it, each) for it in self.required)
            ]
            alike = [at for at in spare if found[at][:2] == wanted[:2]]
            if wanted.category and wanted.category not in self._names and alike:
                found[alike[0]] = wanted
            elif 0 in spare and self._may_narrow(found[0], wanted):
                found[0] = wanted._replace(category=found[0].category)
            else:
                found.insert(0, wanted._replace(category=wanted.category or self._any_category(wanted)))
        return [each for each in found if each.category]

    def _may_narrow(self, top: Constituent, wanted: Constituent) -> bool:
        narrowed = wanted._replace(category=top.category)
        same_words = self._cores.get(wanted) == (0, len(self.kept)) and top[:2] == (0, self.length)
        return same_words and matches(wanted, narrowed) and self._allows(narrowed)

    def _allows(self, bracket: Constituent) -> bool:
        return not any(matches(ban, bracket) for ban in self._forbidden)

    def _any_category(self, wanted: Constituent) -> str:
        name = "X"
        while not self._allows(wanted._replace(category=name)):
            name += "X"
        return name
