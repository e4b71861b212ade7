"""Count what the model has never seen, which smoothing hides from its uncertainty (Becker 2008, §5.4)."""

import numpy as np

from skimcoat.models.capabilities import TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import round_scores, row_entropies, sentence_means, sentence_sums, shares
from skimcoat.selection.reasons import SentenceFacts, counted
from skimcoat.selection.selector import Floats, Measures, Ranking
from skimcoat.selection.selectors.bases import TokenSelector


class Count(TokenSelector):
    """The mean of a sentence's shares of the pool's unknown words and of its expected unseen trigrams."""

    name = "count"
    summary = "Sentences with the most unseen words and unseen runs of tags."

    def measure(self, judge: TagsTokens, shard: Corpus, rng: np.random.Generator) -> Measures:
        _, marginals, unseen_trigrams = judge.posterior(shard)
        return {
            "seen": judge.word_counts(shard),
            "entropy": row_entropies(marginals),
            "trigrams": round_scores(unseen_trigrams),
        }

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        words = sentence_sums(pool, measures["seen"] == 0)
        return Ranking((shares(words) + shares(measures["trigrams"])) / 2)

    def reasons(self, item: SentenceFacts) -> list[str]:
        runs = round(item.value("trigrams"))
        novel = [f"probably {counted(runs, 'unseen run')} of three tags"] if runs else []
        return item.unseen() + novel + item.unsure()


class CountUncertainty(Count):
    """The mean of the ranks under `count` and under `uncertainty` (§5.4.1)."""

    name = "count-uncertainty"
    summary = "Sentences that rank high both for unseen events and for the model's doubt."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        by_count = super().rank(pool, measures).scores
        return Ranking((_ranks(by_count) + _ranks(sentence_means(pool, measures["entropy"]))) / 2)


def _ranks(scores: Floats) -> Floats:
    """From 1 for the lowest. Ties share the mean of their ranks."""
    _, indices, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(ties, dtype=np.float64) - (ties - 1) / 2)[indices]
