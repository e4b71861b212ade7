"""Hwa's selectors from the problem space (Hwa 2004). They need no label, so they rescore within a batch."""

import numpy as np

from skimcoat.models.capabilities import LEVELS, PREPOSITION, TUPLES
from skimcoat.models.corpus import Corpus
from skimcoat.selection.redundancy import number_keys
from skimcoat.selection.selector import Floats, Measures, Ranking
from skimcoat.selection.selectors.bases import QuadSelector

_CONSULTED = np.array([level.stop for level in LEVELS for _ in TUPLES[level]])
"""[8] how many tuples the model consults for an item, when this one is its finest with a count."""


class Novelty(QuadSelector):
    """How many of the item's tuples have no count."""

    name = "novelty"
    summary = "Items with the most combinations of words that were never labelled."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return _NoveltyRanking(measures)


class _NoveltyRanking(Ranking):
    def __init__(self, measures: Measures) -> None:
        self._tuples = number_keys(measures["keys"])
        self._novel = np.empty(self._tuples.max() + 1)
        self._novel[self._tuples] = measures["seen"] == 0
        super().__init__(self._novel[self._tuples].sum(axis=1))

    def rescore(self, item: int) -> float:
        return float(sum(self._novel.take(self._tuples[item]).tolist()))

    def pick(self, item: int) -> None:
        self._novel[self._tuples[item]] = 0


class BackoffGain(QuadSelector):
    """How many tuples, over the whole pool, the model would no longer consult if the item were labelled."""

    name = "backoff-gain"
    summary = "Items whose label lets the model back off least for the rest of the pool."

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return _GainRanking(measures)


class _GainRanking(Ranking):
    """Each pool item's saving is spread over its tuples, so that a score is a sum of seven totals."""

    def __init__(self, measures: Measures) -> None:
        from scipy.sparse import csr_array

        self._tuples = number_keys(measures["keys"][:, : PREPOSITION.start].copy())
        self._consulted = np.where(measures["seen"] > 0, _CONSULTED, len(TUPLES)).min(axis=1)
        self._totals = np.bincount(self._tuples.ravel(), _SHARES[self._consulted].ravel())
        starts = np.arange(0, self._tuples.size + 1, PREPOSITION.start)
        holders = csr_array((np.ones(self._tuples.size, np.bool_), self._tuples.ravel(), starts)).tocsc()
        self._holders, self._starts = holders.indices, holders.indptr
        super().__init__(self._totals[self._tuples].sum(axis=1))

    def rescore(self, item: int) -> float:
        return float(sum(self._totals.take(self._tuples[item]).tolist()))

    def pick(self, item: int) -> None:
        for shared, consulted in zip(self._tuples[item], _CONSULTED, strict=False):
            holders = self._holders[self._starts[shared] : self._starts[shared + 1]]
            if len(helped := holders[self._consulted[holders] > consulted]):
                change = _SHARES[consulted] - _SHARES[self._consulted[helped]]
                np.add.at(self._totals, self._tuples[helped], change)
                self._consulted[helped] = consulted


def _shares(consulted: int) -> Floats:
    """[7] by inclusion and exclusion: whoever shares a triple also shares two pairs, and so on."""
    quadruple, triple, pair = (max(consulted - level.stop, 0) for level in LEVELS[:3])
    return np.array([quadruple - 3 * triple + 3 * pair, *[triple - 2 * pair] * 3, *[pair] * 3], np.float64)


_SHARES = np.array([_shares(consulted) for consulted in range(len(TUPLES) + 1)])
