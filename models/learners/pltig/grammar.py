"""The grammar's parameters, as tables with a row for each outcome and a column for each site.

An outcome is the anchor whose tree adjoins, or, in the last row, nothing. The columns are the auxiliary
trees' [site, anchor, side], and then the initial tree's left and right site.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Floats, Ints
from skimcoat.models.learners.mixins import PicklesFieldsOnly
from skimcoat.models.learners.stored import COUNTS, read_names
from skimcoat.models.protocols import ModelState
from skimcoat.models.trees import NO_TAG

SITES = {"L1R2": (1, 1, 0), "L2R1": (1, 0, 0), "L2R2": (1, 0, 1, 0)}
"""The side of each of an auxiliary tree's sites, from the anchor outwards: 0 is left and 1 right."""
MOST_TAGS = 255
"""That anchor trees of their own. The tables grow with the square of this."""
STRENGTHS = 0.1, 1000.0


def table_shape(tags: Sequence[str], sites: str) -> tuple[int, int]:
    anchors = len(tags) + 1
    return anchors + 1, len(SITES[sites]) * anchors * 2 + 2


@dataclass(frozen=True, eq=False)
class Grammar(PicklesFieldsOnly):
    tags: Sequence[str]
    """The anchors. One more, numbered last, stands for every other tag."""
    sites: str
    counts: Floats
    """Expected uses in the labelled sentences."""
    strength: float
    """A site that was visited c times trusts its own counts by c / (c + strength)."""

    @cached_property
    def sides(self) -> Ints:
        return np.array(SITES[self.sites], np.int32)

    @cached_property
    def visits(self) -> Floats:
        """[columns] with the pseudo-counts."""
        return np.asarray(self.counts.sum(axis=0) + self.strength)

    @cached_property
    def backoff(self) -> Floats:
        """What adjoins at the same site of any tree of the same side, with one pseudo-count for each."""
        outcomes = len(self.counts)
        by_anchor = self.counts[:, :-2].reshape(outcomes, len(self.sides), -1, 2)
        pooled = np.broadcast_to(by_anchor.sum(axis=2, keepdims=True), by_anchor.shape)
        anywhere = self.counts.sum(axis=1)
        table = np.column_stack([pooled.reshape(outcomes, -1), anywhere, anywhere]) + 1
        return np.asarray(table / table.sum(axis=0))

    @cached_property
    def chances(self) -> Floats:
        return (self.counts + self.strength * self.backoff) / self.visits

    @cached_property
    def log_chances(self) -> Floats:
        return np.log(self.chances)

    @cached_property
    def variances(self) -> Floats:
        return self.chances * (1 - self.chances) / self.visits

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {tag: number for number, tag in enumerate(self.tags)}

    def anchors(self, tags: Sequence[str]) -> Ints:
        return np.array([self._numbers.get(tag, len(self.tags)) for tag in tags], np.int32)


def anchor_names(words: Sequence[str], tags: Sequence[str]) -> list[str]:
    """A word without a tag anchors trees of its own."""
    return [word.lower() if tag == NO_TAG else tag for word, tag in zip(words, tags, strict=True)]


def write_grammar(grammar: Grammar) -> ModelState:
    facts = {"anchors": list(grammar.tags), "strength": grammar.strength}
    return ModelState(facts, {"adjunctions": grammar.counts})


def read_grammar(state: ModelState, sites: str) -> Grammar:
    tags, strength = read_names(state, "anchors"), state.facts.get("strength")
    if len(tags) > MOST_TAGS:
        raise InputError(f"it has more than {MOST_TAGS} anchors")
    if not isinstance(strength, float) or not STRENGTHS[0] <= strength <= STRENGTHS[1]:
        raise InputError("its strength is not a number from {} to {}".format(*STRENGTHS))
    counts, shape = state.arrays.get("adjunctions"), table_shape(tags, sites)
    if counts is None or counts.dtype.kind != "f" or counts.shape != shape:
        raise InputError("its adjunctions table is not {} rows of {} numbers".format(*shape))
    if not ((counts >= 0) & (counts < np.float64(COUNTS.stop))).all():
        raise InputError("its adjunctions table holds a number out of range")
    return Grammar(tags, sites, np.ascontiguousarray(counts, np.float64), strength)
