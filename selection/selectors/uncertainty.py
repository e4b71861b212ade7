"""Uncertainty sampling (Lewis and Gale 1994): label what the model is least sure of."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from skimcoat.models.capabilities import BacksOff, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import denoised, row_entropies, sentence_means
from skimcoat.selection.reasons import QuadFacts, SentenceFacts
from skimcoat.selection.selector import Measures, Ranking, Selector


class QuadUncertainty(Selector):
    """Nearness of the probability to one half (Becker 2008, §4.1)."""

    name = "uncertainty"
    summary = "Items that the model is least sure of, and unknown prepositions."
    needs = (BacksOff,)

    unknown: Literal["prefer", "ignore"] = "prefer"
    """An unknown preposition counts as 0.5 (the thesis's ALT) or as 1 (its STD)."""

    def measure(self, judge: BacksOff, shard: Corpus, rng: np.random.Generator) -> Measures:
        return {"chance": judge.noun_chances(shard), **judge.tuple_counts(shard)._asdict()}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        chances = np.nan_to_num(measures["chance"], nan=0.5 if self.unknown == "prefer" else 1.0)
        return Ranking(denoised(np.minimum(chances, 1 - chances)))

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        items = (QuadFacts(pool, measures, pick) for pick in picks)
        return [item.unseen() + item.divided() or item.rarest() for item in items]


class TokenUncertainty(Selector):
    """The mean entropy of the tokens' marginals (Becker 2008, §5.2)."""

    name = "uncertainty"
    summary = "Sentences whose words the model is least sure of."
    needs = (TagsTokens,)

    def measure(self, judge: TagsTokens, shard: Corpus, rng: np.random.Generator) -> Measures:
        return {"entropy": row_entropies(judge.posterior(shard).marginals), "seen": judge.word_counts(shard)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(sentence_means(pool, measures["entropy"]))

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        items = (SentenceFacts(pool, measures, pick) for pick in picks)
        return [item.unsure() + item.unseen() or item.rarest() for item in items]
