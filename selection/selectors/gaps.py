"""Fill the gaps in the model's counts that the pool runs into most, and each gap once in a batch."""

from collections.abc import Sequence

import numpy as np

from skimcoat.models.capabilities import LEVELS, PAIRS, TRIPLES, BacksOff, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import row_entropies, sentence_sums, shares
from skimcoat.selection.reasons import QuadFacts, SentenceFacts, cited, counted
from skimcoat.selection.selector import Floats, Measures, Ranking, Selector

_FEATURES = slice(TRIPLES.start, PAIRS.stop)
_FEATURE_DECAY = 1.5
_WORD_DECAY = 2
_WORD_WEIGHT = 0.7
_FEW = 3
"""A reason calls something a gap when it was labelled at most this often, and the pool has it more often."""


class QuadGaps(Selector):
    name = "gaps"
    summary = "Doubtful items whose words would settle the most other doubtful items."
    needs = (BacksOff,)

    def measure(self, judge: BacksOff, shard: Corpus, rng: np.random.Generator) -> Measures:
        return judge.tuple_counts(shard)._asdict()

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return _FeatureRanking(measures)

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        from skimcoat.models.kernels.keys import number

        _, features = number(measures["keys"])
        in_pool = np.bincount(features.ravel())
        reasons = []
        for pick in picks:
            item = QuadFacts(pool, measures, pick)
            needed, seen = in_pool[features[pick, _FEATURES]], measures["seen"][pick, _FEATURES]
            widest = int(np.argmax(needed / (1 + seen) ** _FEATURE_DECAY))
            kind, gap = _FEATURES.start + widest, []
            if seen[widest] <= _FEW and needed[widest] > max(seen[widest], 1):
                waiting = counted(needed[widest], "pool item")
                gap = [f"{item.phrase(kind)} is in {waiting} and {item.labelled(kind)}"]
            missing = item.unknown_preposition() + gap or item.unseen()
            reasons.append(missing + item.divided() or item.rarest())
        return reasons


class _FeatureRanking(Ranking):
    """sqrt(risk) × Σ over triples and pairs of (the pool's risk with it) / (1 + its labelled count)^1.5"""

    def __init__(self, measures: Measures) -> None:
        from skimcoat.models.kernels.keys import number

        risks = _risks(measures["seen"], measures["nouns"])
        table, self._features = number(measures["keys"][:, _FEATURES].copy())
        self._weights = np.sqrt(risks)
        self._at_stake = np.bincount(self._features.ravel(), np.repeat(risks, self._features.shape[1]))
        self._seen = np.empty(len(table.keys))
        self._seen[self._features] = measures["seen"][:, _FEATURES]
        self._gains = self._at_stake / (1 + self._seen) ** _FEATURE_DECAY
        super().__init__(self._weights * self._gains[self._features].sum(axis=1))

    def rescore(self, item: int) -> float:
        return float(self._weights[item] * sum(self._gains.take(self._features[item]).tolist()))

    def pick(self, item: int) -> None:
        features = self._features[item]
        self._seen[features] += 1
        self._gains[features] = self._at_stake[features] / (1 + self._seen[features]) ** _FEATURE_DECAY


def _risks(seen: Floats, nouns: Floats) -> Floats:
    """[items] the chance of error, when each level has one pseudo-count from the coarser one."""
    chances: Floats = np.full(len(seen), 0.5)
    for level in reversed(LEVELS):
        chances = (sum(nouns.T[level]) + chances) / (sum(seen.T[level]) + 1)
    return np.minimum(chances, 1 - chances)


class TokenGaps(Selector):
    name = "gaps"
    summary = "Doubtful sentences with words that are common in the pool and rare among the labels."
    needs = (TagsTokens,)

    def measure(self, judge: TagsTokens, shard: Corpus, rng: np.random.Generator) -> Measures:
        return {"entropy": row_entropies(judge.posterior(shard).marginals), "seen": judge.word_counts(shard)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return _WordRanking(pool, measures)

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        in_pool = np.bincount(pool.ids)
        reasons = []
        for pick in picks:
            item = SentenceFacts(pool, measures, pick)
            needed, seen = in_pool[pool.ids[item.tokens]], measures["seen"][item.tokens]
            widest = int(np.argmax(needed / (1 + seen) ** _WORD_DECAY))
            gap = []
            if seen[widest] <= _FEW and needed[widest] > max(seen[widest], 1):
                word, times = cited(item.words[widest]), counted(needed[widest], "time")
                labelled = f"labelled {counted(seen[widest], 'time')}" if seen[widest] else "never labelled"
                gap = [f"{word} is in the pool {times}, {labelled}"]
            reasons.append(item.unseen() + gap + item.unsure() or item.rarest())
        return reasons


class _WordRanking(Ranking):
    """(0.7 × the gains of the sentence's distinct words + its entropy) / length, as shares of the pool's.

    A word's gain is its count in the pool / (1 + its labelled count)², and 0 once a pick has it.
    """

    def __init__(self, pool: Corpus, measures: Measures) -> None:
        from scipy.sparse import csr_array

        size = len(pool.vocabulary)
        gains = np.bincount(pool.ids, (1.0 + measures["seen"]) ** -_WORD_DECAY, size)
        has_word = csr_array(
            (np.ones(len(pool.ids), np.bool_), pool.ids, pool.offsets), (len(pool), size), copy=True
        )
        has_word.sum_duplicates()
        self._starts, self._words, self._lengths = has_word.indptr, has_word.indices, pool.lengths
        self._gains = _WORD_WEIGHT * gains / (has_word @ gains).sum()
        self._doubts = shares(sentence_sums(pool, measures["entropy"]))
        super().__init__((has_word @ self._gains + self._doubts) / self._lengths)

    def rescore(self, item: int) -> float:
        gain = sum(self._gains.take(self._words[self._starts[item] : self._starts[item + 1]]).tolist())
        return float((gain + self._doubts[item]) / self._lengths[item])

    def pick(self, item: int) -> None:
        self._gains[self._words[self._starts[item] : self._starts[item + 1]]] = 0.0
