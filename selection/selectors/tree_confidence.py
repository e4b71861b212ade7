"""Hwa's selector from a parser's parameters: label where the estimates could be far off."""

import numpy as np

from skimcoat.models.capabilities import EstimatesVariance, Outcome, Parses
from skimcoat.models.corpus import Corpus
from skimcoat.selection.forests import TreeSelector, in_tiers, unparsable
from skimcoat.selection.measures import denoised
from skimcoat.selection.selector import Measures, Panel, Ranking


class TreeConfidence(TreeSelector):
    """Σ over parameters of expected uses * p(1 - p) / context count, divided by the length.

    Hwa's slides describe it in words alone, so the formula is our reading of them.
    """

    name = "confidence"
    summary = "Sentences that the grammar cannot parse, then those whose parses rest on the fewest labels."
    needs = (Parses, EstimatesVariance)

    def measure(self, judge: Panel, shard: Corpus, rng: np.random.Generator) -> Measures:
        outcome, variance = np.array([judge.model.variance(each, relax=self.relax) for each in shard]).T
        return {"outcome": outcome, "variance": variance, "seen": judge.model.word_counts(shard)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return in_tiers(measures, unparsable(measures), denoised(measures["variance"] / pool.lengths))

    def verdict(self, measures: Measures, item: int) -> list[str]:
        if measures["outcome"][item] != Outcome.PARSED:
            return super().verdict(measures, item)
        return ["its parses rest on few labelled examples"] if measures["variance"][item] else []
