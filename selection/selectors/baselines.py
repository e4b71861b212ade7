"""Selectors that ask the model nothing."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.selection.selector import Measures, Ranking, Selector


class _Baseline(Selector):
    reason: ClassVar[str]

    balance: bool = False

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        return [[self.reason] for _ in picks]


class Random(_Baseline):
    name = "random"
    summary = "Any item is as likely as any other. The baseline that savings are measured against."
    reason = "chosen at random"

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(np.zeros(len(pool)))


class Unguided(Random):
    """Stands in for a selector that has no model to ask yet."""

    reason = "chosen at random, as there were no labels to learn from yet"


class Sequential(_Baseline):
    name = "sequential"
    summary = "Items come in the order of their files."
    reason = "next in order"
    in_order = True

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(-np.arange(len(pool), dtype=np.float64))
