"""From a ranking to batches: length-balanced (Becker 2008, §3.5), and greedy where the ranking is."""

from collections import Counter
from heapq import heappop, heapreplace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from skimcoat.selection.selector import Floats, Ranking

Entry = tuple[float, int]
"""An item's score, negated for the heap, and its index in a shuffle of the pool, which breaks ties."""


def pick_batches(
    ranking: Ranking, strata: NDArray[np.int64], batch_size: int, batches: int, rng: np.random.Generator
) -> list[int]:
    """Each batch takes from each stratum as many items as a random batch would, and takes the best.

    Scores only fall, so an item need not be scored again until it comes to the top.
    """
    shuffle = rng.permutation(len(strata))
    heaps = _heaps(ranking.scores[shuffle], strata[shuffle])
    drawn = rng.choice(strata, min(batch_size * batches, len(strata)), replace=False).tolist()
    items, picks = shuffle.tolist(), []
    for start in range(0, len(drawn), batch_size):
        quotas = Counter(drawn[start : start + batch_size])
        while quotas:
            (negated, shuffled), stratum = min((heaps[stratum][0], stratum) for stratum in quotas)
            score = ranking.rescore(items[shuffled])
            if score < -negated:
                heapreplace(heaps[stratum], (-score, shuffled))
                continue
            heappop(heaps[stratum])
            ranking.pick(items[shuffled])
            picks.append(items[shuffled])
            quotas[stratum] -= 1
            if not quotas[stratum]:
                del quotas[stratum]
    return picks


def _heaps(scores: Floats, strata: NDArray[np.int64]) -> dict[int, list[Entry]]:
    """A sorted list is a heap."""
    order = np.lexsort((-scores, strata))
    entries = list(zip((-scores[order]).tolist(), order.tolist(), strict=True))
    names, starts = np.unique(strata[order], return_index=True)
    bounds = pairwise([*starts.tolist(), len(entries)])
    return {name: entries[start:end] for name, (start, end) in zip(names.tolist(), bounds, strict=True)}
