"""Junk for a pool, in equal parts: tables of numbers, another language, and near-duplicates."""

from collections.abc import Callable, Sequence

import numpy as np

from skimcoat.models.structures import Label, Record, Tree
from skimcoat.models.trees.cutting import with_tokens

KINDS = ("table", "foreign", "duplicate")
_ORIGINALS = 10

Labeller = Callable[[Sequence[str], np.random.Generator], Label]


def with_junk(
    records: Sequence[Record], share: float, foreign: Sequence[Record], label: Labeller
) -> list[Record]:
    """A share of the records is replaced by junk of the same length, whose id is its kind."""
    rng, mixed = np.random.default_rng(0), list(records)
    originals = [records[place] for place in rng.choice(len(records), _ORIGINALS)]
    text = [word for record in foreign for word in record.tokens]
    for turn, place in enumerate(rng.permutation(len(records))[: round(share * len(records))]):
        kind, length = KINDS[turn % len(KINDS)], len(records[place].tokens)
        if kind == "duplicate":
            original = originals[rng.integers(_ORIGINALS)]
            tokens, extra = list(original.tokens), original.kept("tags")
            tokens[rng.integers(len(tokens))] = str(rng.integers(10_000))
            answer = _reworded(original.label, tokens)
        else:
            start = rng.integers(len(text) - length)
            tokens = text[start : start + length] if kind == "foreign" else _row(length, rng)
            answer, extra = label(tokens, rng), {}
        mixed[place] = Record(tuple(tokens), answer, kind, extra)
    return mixed


def flat_tree(tokens: Sequence[str], rng: np.random.Generator) -> Tree:
    return Tree("X", tuple(Tree("FW", (), token) for token in tokens))


def _reworded(label: Label, tokens: Sequence[str]) -> Label:
    """A tree holds its words."""
    if not isinstance(label, Tree):
        return label
    return with_tokens(label, lambda place: [tokens[place]], lambda place: True)


def _row(length: int, rng: np.random.Generator) -> list[str]:
    cells = ("|", "{:.0f}", "{:,.2f}", "{:.1f}%")
    return [cells[rng.integers(len(cells))].format(10 ** rng.uniform(0, 5)) for _ in range(length)]
