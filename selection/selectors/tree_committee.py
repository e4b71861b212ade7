"""Query by committee for parsers (Becker 2008, §6.3)."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from math import log
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from skimcoat.models.capabilities import Forest, Outcome
from skimcoat.models.corpus import Corpus
from skimcoat.selection.forests import TOO_LONG, TreeSelector, in_tiers
from skimcoat.selection.measures import denoised
from skimcoat.selection.selector import Measures, Panel, Ranking
from skimcoat.selection.selectors.committee import DISPUTED, Committee

_LIST_LENGTH = 10


class TreeCommittee(Committee, TreeSelector):
    """Votes are best trees, and distributions k-best lists. A failure counts as an analysis of its own."""

    divergence: Literal["vote", "js"] = "js"
    size: Annotated[int, Field(ge=2, le=100)] = 5

    def measure(self, judge: Panel, shard: Corpus, rng: np.random.Generator) -> Measures:
        rows = []
        for sentence in shard:
            opinions, outcomes = [], []
            for member in judge.members:
                forest = member.parse(sentence, relax=self.relax)
                opinions.append(_opinion(forest, _LIST_LENGTH if self.divergence == "js" else 1))
                outcomes.append(forest.outcome)
            rows.append((jensen_shannon(opinions), outcomes.count(Outcome.UNPARSABLE), min(outcomes)))
        divergence, failures, outcome = np.array(rows).T
        return {
            "divergence": denoised(divergence),
            "failures": failures,
            "outcome": outcome,
            "seen": judge.model.word_counts(shard),
        }

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return in_tiers(measures, np.zeros(len(pool)), measures["divergence"])

    def verdict(self, measures: Measures, item: int) -> list[str]:
        if measures["outcome"][item] == Outcome.TOO_LONG:
            return [TOO_LONG]
        if failures := measures["failures"][item]:
            return [f"{failures:.0f} of {self.size} variants of the grammar cannot parse it"]
        return (
            ["variants of the grammar disagree on its tree"]
            if measures["divergence"][item] > DISPUTED
            else []
        )


def _opinion(forest: Forest, length: int) -> dict[Hashable, float]:
    trees = forest.best(length)
    if total := sum(chance for _, chance in trees):
        return {tree: chance / total for tree, chance in trees}
    return {object(): 1.0}


def jensen_shannon(opinions: Sequence[Mapping[Hashable, float]]) -> float:
    """Where each opinion is one tree, this is the entropy of the votes."""
    mean: dict[Hashable, float] = defaultdict(float)
    for opinion in opinions:
        for tree, chance in opinion.items():
            mean[tree] += chance / len(opinions)
    return _entropy(mean) - sum(map(_entropy, opinions)) / len(opinions)


def _entropy(opinion: Mapping[Hashable, float]) -> float:
    return -sum(chance * log(chance) for chance in opinion.values() if chance)
