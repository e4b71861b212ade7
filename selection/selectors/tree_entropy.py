"""Uncertainty sampling for parsers: the entropy of a sentence's distribution over trees."""

import numpy as np

from skimcoat.models.corpus import Corpus
from skimcoat.selection.forests import TreeSelector, in_tiers, unparsable
from skimcoat.selection.measures import denoised
from skimcoat.selection.selector import Measures, Ranking


class TreeUncertainty(TreeSelector):
    """Becker 2008, §6.2. Relaxed, it is UNC-SM. Unrelaxed, it is UNC-NSM, which puts failures last."""

    name = "uncertainty"
    summary = "Sentences whose trees the parser is least sure of."

    relax: bool = True

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return in_tiers(measures, unparsable(measures) * (1 if self.relax else -1), measures["entropy"])


class TreeEntropy(TreeSelector):
    """Entropy as a share of the most that so many parses could have (Hwa 2004)."""

    name = "tree-entropy"
    summary = "Sentences that the grammar cannot parse, then those whose parses are most evenly matched."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        most = measures["log_count"]
        shares = np.divide(measures["entropy"], most, out=np.zeros(len(pool)), where=most > np.log(1.5))
        return in_tiers(measures, unparsable(measures), denoised(shares))
