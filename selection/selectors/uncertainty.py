"""Uncertainty sampling (Lewis and Gale 1994): label what the model is least sure of."""

from typing import Literal

import numpy as np

from skimcoat.models.capabilities import BacksOff
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import round_scores, sentence_means
from skimcoat.selection.selector import Measures, Ranking
from skimcoat.selection.selectors.bases import (
    DependencySelector,
    EntropySelector,
    QuadSelector,
    TokenSelector,
    TreeSelector,
    rank_in_tiers,
    unparsable,
)


class QuadUncertainty(QuadSelector):
    """Nearness of the probability to one half (Becker 2008, §4.1)."""

    name = "uncertainty"
    summary = "Items that the model is least sure of, and unknown prepositions."

    unknown: Literal["prefer", "ignore"] = "prefer"
    """An unknown preposition counts as 0.5 (the thesis's ALT) or as 1 (its STD)."""

    def measure(self, judge: BacksOff, shard: Corpus, rng: np.random.Generator) -> Measures:
        return {"chance": judge.noun_chances(shard), **judge.tuple_counts(shard)._asdict()}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        probabilities = np.nan_to_num(measures["chance"], nan=0.5 if self.unknown == "prefer" else 1.0)
        return Ranking(round_scores(np.minimum(probabilities, 1 - probabilities)))


class TokenUncertainty(TokenSelector):
    """The mean entropy of the tokens' marginals (Becker 2008, §5.2)."""

    name = "uncertainty"
    summary = "Sentences whose words the model is least sure of."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(sentence_means(pool, measures["entropy"]))


class TreeUncertainty(EntropySelector):
    """Becker 2008, §6.2. Relaxed, it is UNC-SM. Unrelaxed, it is UNC-NSM, which puts failures last."""

    name = "uncertainty"
    summary = "Sentences whose trees the parser is least sure of."

    relax: bool = True

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return rank_in_tiers(measures, unparsable(measures) * (1 if self.relax else -1), measures["entropy"])


class DependencyUncertainty(DependencySelector):
    """The mean entropy of the words' head marginals: Becker 2008, §5.2, with heads for tags."""

    name = "uncertainty"
    summary = "Sentences whose heads the parser is least sure of."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(sentence_means(pool, measures["entropy"]))


class TreeEntropy(TreeSelector):
    """Entropy as a share of the most that so many parses could have (Hwa 2004)."""

    name = "tree-entropy"
    summary = "Sentences that the grammar cannot parse, then those whose parses are most evenly matched."

    unparsable_first: bool = True
    """Hwa's formula has no such rule. Without it, a sentence with no parse scores 0, like one with one."""

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        most = measures["log_count"]
        shares = np.divide(measures["entropy"], most, out=np.zeros(len(pool)), where=most > np.log(1.5))
        return rank_in_tiers(measures, unparsable(measures) & self.unparsable_first, round_scores(shares))
