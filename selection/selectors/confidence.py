"""Hwa's selectors from the model's parameters (Hwa 2004): label where an estimate could be far off."""

import numpy as np

from skimcoat.models.capabilities import LEVELS, EstimatesVariance, Outcome, Parses
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import round_scores
from skimcoat.selection.reasons import SentenceFacts
from skimcoat.selection.selector import Ensemble, Floats, Measures, Ranking
from skimcoat.selection.selectors.bases import QuadSelector, TreeSelector, rank_in_tiers, unparsable

_Z_90 = 1.6448536269514722
"""The normal quantile for a two-sided 90% interval."""
_BOUNDARY_DEVIATION = 0.1


class QuadConfidence(QuadSelector):
    """The mean width of the interval over the four levels."""

    name = "confidence"
    summary = "Items whose estimates rest on the fewest labels."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        low, high = _wilson_intervals(measures)
        return Ranking(round_scores((high - low).mean(axis=0)))


class Hybrid(QuadSelector):
    """The mean, over the four levels, of the mass of N(0.5, 0.1²) inside the interval."""

    name = "hybrid"
    summary = "Items whose estimates could fall on either side of one half."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        from scipy.special import ndtr

        low, high = ndtr((np.array(_wilson_intervals(measures)) - 0.5) / _BOUNDARY_DEVIATION)
        return Ranking(round_scores((high - low).mean(axis=0)))


def _wilson_intervals(measures: Measures) -> tuple[Floats, Floats]:
    """[levels, items] the bounds of the probability of noun attachment. With no count they are 0 and 1."""
    seen, nouns = (np.array([sum(measures[name].T[level]) for level in LEVELS]) for name in ("seen", "nouns"))
    centre = nouns + _Z_90**2 / 2
    margin = _Z_90 * np.sqrt(nouns * (seen - nouns) / np.maximum(seen, 1) + _Z_90**2 / 4)
    return (centre - margin) / (seen + _Z_90**2), (centre + margin) / (seen + _Z_90**2)


class TreeConfidence(TreeSelector):
    """Σ over parameters of expected uses * p(1 - p) / context count, divided by the length.

    Hwa's slides describe it in words alone, so the formula is our reading of them.
    """

    name = "confidence"
    summary = "Sentences that the grammar cannot parse, then those whose parses rest on the fewest labels."
    needs = (Parses, EstimatesVariance)

    def measure(self, judge: Ensemble, shard: Corpus, rng: np.random.Generator) -> Measures:
        outcome, variance = np.array([judge.model.variance(each, relax=self.relax) for each in shard]).T
        return {"outcome": outcome, "variance": variance, "seen": judge.model.word_counts(shard)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        per_token = round_scores(measures["variance"] / pool.lengths)
        return rank_in_tiers(measures, unparsable(measures), per_token)

    def parse_reasons(self, item: SentenceFacts) -> list[str]:
        if item.value("outcome") != Outcome.PARSED:
            return super().parse_reasons(item)
        return ["its parses rest on few labelled examples"] if item.value("variance") else []
