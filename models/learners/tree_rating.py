"""How far a tree can be relied on, by any parser's marginals. `rating` has the principle."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from skimcoat.models import trees
from skimcoat.models.capabilities import Rated
from skimcoat.models.corpus import Corpus
from skimcoat.models.learners.rating import familiarity
from skimcoat.models.structures import Constituent, Sentence, Tree

Marginals = Mapping[Constituent, float]

_NEAR_MISSES = 0.05
"""The weight of overlap, which tells apart two trees whose differences both lie outside the forest."""


def rate_trees(
    corpus: Corpus,
    labels: Sequence[Tree] | None,
    weigh: Callable[[Sentence], tuple[Tree | None, Marginals]],
    word_counts: NDArray[np.int64],
    known_tags: Container[str],
    punctuation: Container[str],
) -> Rated:
    """`weigh` gives a sentence's prediction, and its marginals, which are empty if no search succeeded."""
    rated: list[Tree | None] = []
    expected, unseen = np.zeros(len(corpus)), word_counts == 0
    for item, sentence in enumerate(corpus):
        best, marginals = weigh(sentence)
        rated.append(tree := best if labels is None else labels[item])
        if tree is not None and marginals:
            tags = trees.tags(tree)
            expected[item] = expected_f1(tree, marginals, [tag not in punctuation for tag in tags])
            unseen[corpus.offsets[item] : corpus.offsets[item + 1]] |= [tag not in known_tags for tag in tags]
    return Rated(rated, np.clip(expected * familiarity(corpus, unseen), 0, 1))


def expected_f1(tree: Tree, marginals: Marginals, counted: Sequence[bool]) -> float:
    """Twice the expected matches, over the tree's brackets and the expected number of true ones.

    Only the `counted` tokens decide whether two brackets match. A parser without categories ignores them.
    """
    own = trees.constituents(tree)
    if not own:
        return 0.0
    places, named = [0, *accumulate(counted)], any(each.category for each in marginals)
    chances: dict[tuple[int, int, str | None], float] = defaultdict(float)
    for (start, end, category), chance in marginals.items():
        chances[places[start], places[end], category or ""] += chance
    found = Counter((places[start], places[end], name if named else "") for start, end, name in own)
    matches = sum(min(chances.get(bracket, 0.0), times) for bracket, times in found.items())
    credit = (1 - _NEAR_MISSES) * matches + _NEAR_MISSES * min(_overlap(own, marginals), len(own))
    return 2 * credit / (len(own) + sum(marginals.values()))


def _overlap(own: Sequence[Constituent], marginals: Marginals) -> float:
    """The expected sum, over the true brackets, of each one's greatest Jaccard index with one of these."""
    ours, theirs = (np.array([each[:2] for each in brackets]).T for brackets in (own, marginals))
    (start, end), (first, last) = ours[:, :, None], theirs
    shared = np.maximum(np.minimum(end, last) - np.maximum(start, first), 0)
    return float((shared / (end - start + last - first - shared)).max(axis=0) @ list(marginals.values()))
