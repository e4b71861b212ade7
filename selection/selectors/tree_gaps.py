"""`gaps` for trees: doubtful sentences whose parses need what the labels lack and the pool often needs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skimcoat.models import trees
from skimcoat.models.capabilities import CountsEvents, Event, Outcome, Parses
from skimcoat.models.corpus import Corpus
from skimcoat.selection.forests import TOO_LONG, torn
from skimcoat.selection.measures import denoised
from skimcoat.selection.reasons import SentenceFacts, counted
from skimcoat.selection.selector import Floats, Measures, Ranking, Selector, Training

_DECAY = 1.5
_LEAST_ENTROPY = 0.1
"""Added to every entropy, since a grammar that lacks the right tree can be sure of a wrong one."""
_PASSES = 8
_TYPICAL = 0.25
"""The share of the median sentence's commonness below which a sentence starts to look like junk."""
_FEW = 3
"""A reason calls something a gap when it was labelled at most this often, and the pool has it more often."""


class _Judge(NamedTuple):
    model: Any
    seen: Counter[Event]


class _Uses(NamedTuple):
    """The distinct events of a sentence's best parse."""

    events: Sequence[Event]
    seen: Sequence[int]


class TreeGaps(Selector):
    name = "gaps"
    summary = "Doubtful sentences with constructions that are common in the pool and rare among the labels."
    needs = (Parses, CountsEvents)

    def prepare(self, training: Training, rng: np.random.Generator) -> _Judge:
        model: Any = training.model
        return _Judge(model, model.event_counts())

    def measure(self, judge: _Judge, shard: Corpus, rng: np.random.Generator) -> Measures:
        uses, figures = np.empty(len(shard), object), []
        for place, sentence in enumerate(shard):
            forest = judge.model.parse(sentence, relax=True)
            events, brackets = [], 0
            for tree, _ in forest.best(1):
                events, brackets = judge.model.events(tree), len(trees.constituents(tree))
            uses[place] = _Uses(events, [judge.seen.get(event, 0) for event in events])
            figures.append((forest.outcome, forest.entropy, max(brackets, 1)))
        outcome, entropy, costs = np.array(figures).T
        return {
            "uses": uses,
            "outcome": outcome,
            "entropy": denoised(entropy),
            "brackets": costs,
            "seen": judge.model.word_counts(shard),
        }

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return _EventRanking(pool, measures)

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        needed = Counter(event for uses in measures["uses"] for event in uses.events)
        reasons = []
        for pick in picks:
            item = SentenceFacts(pool, measures, pick)
            too_long = [TOO_LONG] if measures["outcome"][pick] == Outcome.TOO_LONG else []
            gap = _widest_gap(measures["uses"][pick], needed, len(pool))
            reasons.append(too_long + gap + torn(measures["entropy"][pick]) + item.unseen() or item.rarest())
        return reasons


def _widest_gap(uses: _Uses, needed: Counter[Event], parsed: int) -> list[str]:
    """Of the grammar alone: naming a word's part in an event would give away the model's answer."""
    gaps = [
        (needed[event] / (1 + seen) ** _DECAY, seen, event)
        for event, seen in zip(*uses, strict=True)
        if not event.word and seen <= _FEW and needed[event] > seen
    ]
    if not gaps:
        return []
    _, seen, event = max(gaps)
    labelled = f"labelled {counted(seen, 'time')}" if seen else "never labelled"
    waiting = f"{needed[event]:,} of {counted(parsed, 'pool sentence')}"
    return [f"{event.construction}: {labelled}, and {waiting} may need it"]


class _EventRanking(Ranking):
    """(entropy / brackets) × (Σ over events of need / (1 + labelled count)^1.5) / brackets

    An event's need is the number of pool sentences whose best parse has it. Junk counts for less in both.
    """

    def __init__(self, pool: Corpus, measures: Measures) -> None:
        numbers: dict[Event, int] = defaultdict(count().__next__)
        self._events = [
            np.fromiter(map(numbers.__getitem__, each.events), np.int64) for each in measures["uses"]
        ]
        used = np.concatenate(self._events)
        self._seen = np.empty(len(numbers))
        self._seen[used] = [seen for each in measures["uses"] for seen in each.seen]
        originality = _originality(pool)
        typicality = _typicality(pool, originality)
        self._needs = np.bincount(used, np.repeat(originality * typicality, list(map(len, self._events))))
        self._gains = self._needs / (1 + self._seen) ** _DECAY
        self._weights = typicality * (measures["entropy"] + _LEAST_ENTROPY) / measures["brackets"] ** 2
        super().__init__(np.array(list(map(self.rescore, range(len(pool))))))

    def rescore(self, item: int) -> float:
        return float(self._weights[item] * self._gains[self._events[item]].sum())

    def pick(self, item: int) -> None:
        events = self._events[item]
        self._seen[events] += 1
        self._gains[events] = self._needs[events] / (1 + self._seen[events]) ** _DECAY


def _sentences(pool: Corpus) -> list[NDArray[np.int32]]:
    return np.split(pool.ids, pool.offsets[1:-1])


def _originality(pool: Corpus) -> Floats:
    """[sentences] 1 / the number of its near-duplicates: how many sentences have its median word trigram."""
    padded = ([-1, *ids.tolist(), -1] for ids in _sentences(pool))
    trigrams = [set(zip(ids, ids[1:], ids[2:], strict=False)) for ids in padded]
    spread = Counter(trigram for own in trigrams for trigram in own)
    return 1 / np.array([np.median([spread[trigram] for trigram in own]) for own in trigrams], np.float64)


def _typicality(pool: Corpus, originality: Floats) -> Floats:
    """[sentences] 1, or less for a table or another language, which lack the pool's common words.

    A word is as common as the sentences that have it, and a sentence as its words. Passing that to and fro
    leaves nothing for a minority that has common words of its own. Words without a letter do not count.
    """
    words = [np.unique(ids) for ids in _sentences(pool)]
    present, places = np.unique(np.concatenate(words), return_inverse=True)
    lettered = np.array([any(map(str.isalpha, pool.vocabulary.words[word])) for word in present.tolist()])
    owners = np.repeat(np.arange(len(pool)), list(map(len, words)))
    commonness = np.ones(len(pool))
    for _ in range(_PASSES):
        spread = lettered * np.bincount(places, (originality * commonness)[owners])
        commonness = np.bincount(owners, spread[places]) / pool.lengths
        if not (usual := np.median(commonness)):
            return np.ones(len(pool))
        commonness = np.minimum(commonness / usual, 1)
    typicality: Floats = np.minimum(commonness / _TYPICAL, 1) ** 2
    return typicality
