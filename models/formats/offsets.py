"""Where tokens stand in their text. Offsets count code points, and are worked out rather than stored."""

from collections.abc import Sequence
from difflib import SequenceMatcher

Range = tuple[int, int]
"""A start and an excluded end."""


def token_offsets(text: str, tokens: Sequence[str]) -> list[Range] | None:
    """None unless the text is the tokens, in order, and white space."""
    offsets = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start != end and (start < 0 or not text[end:start].isspace()):
            return None
        end = start + len(token)
        offsets.append((start, end))
    return None if text[end:].strip() else offsets


def old_indices(old: Sequence[str], new: Sequence[str]) -> list[int | None]:
    """For each token after splitting or merging, its index before, or None if it is new."""
    indices: list[int | None] = [None] * len(new)
    for before, after, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        indices[after : after + size] = range(before, before + size)
    return indices
