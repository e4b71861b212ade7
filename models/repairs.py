"""Moving where tokens and sentences end. The characters stay, and a task says what becomes of its labels."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skimcoat.models.structures import Label

LINE_SPACE = re.compile(r"[\t\n\r]")
"""White space that a text may hold, but no token."""


class Recut(NamedTuple):
    """The tokens from `start` to `end` become `tokens`: one becomes two, or two become one."""

    start: int
    end: int
    tokens: tuple[str, ...]

    @property
    def growth(self) -> int:
        return len(self.tokens) - (self.end - self.start)

    def applied(self, tokens: Sequence[str]) -> tuple[str, ...]:
        return *tokens[: self.start], *self.tokens, *tokens[self.end :]

    def spread(self, tags: Sequence[str]) -> tuple[str, ...]:
        """The new tokens take the tag of the first that they replace."""
        return *tags[: self.start], *[tags[self.start]] * len(self.tokens), *tags[self.end :]


class Carried(NamedTuple):
    label: Label
    guessed: bool
    """Whether the old label left open what the new one should be."""
