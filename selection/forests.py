"""What the selectors for trees share: parsing a shard, putting failures first, and saying why."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.capabilities import LeavesUnparsed, Outcome, Parses
from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Sentence
from skimcoat.selection.measures import denoised
from skimcoat.selection.reasons import SentenceFacts
from skimcoat.selection.selector import Floats, Measures, Panel, Ranking, Selector, Training

_TIER = 1e6
"""More than any sentence's entropy."""
_MOST_EVENTS = 2
_UNSURE = np.log(2)
TOO_LONG = "too long for the parser"


class TreeSelector(Selector):
    """Judges by a `Panel`, which has no members unless a subclass adds some."""

    needs: ClassVar[tuple[type, ...]] = (Parses,)
    diagnoses = True

    relax: bool = False
    """Parse with zero probabilities raised (Becker 2008, §6.1)."""

    def prepare(self, training: Training, rng: np.random.Generator) -> Panel:
        return Panel(training.model, ())

    def measure(self, judge: Panel, shard: Corpus, rng: np.random.Generator) -> Measures:
        forests = (judge.model.parse(sentence, relax=self.relax) for sentence in shard)
        outcome, entropy, log_count = np.array(
            [(each.outcome, each.entropy, each.log_count) for each in forests]
        ).T
        return {
            "outcome": outcome,
            "entropy": denoised(entropy),
            "log_count": log_count,
            "seen": judge.model.word_counts(shard),
        }

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        reasons = []
        for pick in picks:
            item = SentenceFacts(pool, measures, pick)
            reasons.append(self.verdict(measures, pick) + item.unseen() or item.rarest())
        return reasons

    def verdict(self, measures: Measures, item: int) -> list[str]:
        if measures["outcome"][item] == Outcome.TOO_LONG:
            return [TOO_LONG]
        if measures["outcome"][item] == Outcome.UNPARSABLE:
            return ["the grammar cannot parse it"]
        return torn(measures["entropy"][item])

    def diagnose(self, judge: Panel, sentence: Sentence) -> list[str]:
        if not isinstance(judge.model, LeavesUnparsed):
            return []
        return events("no labelled tree has", judge.model.lacks(sentence))


def torn(entropy: float) -> list[str]:
    if entropy < _UNSURE:
        return []
    # Perplexity: as many equally likely parses would have the same entropy.
    return [f"the parser is torn between about {float(f'{np.exp(min(entropy, 20)):.2g}'):,.0f} parses"]


def events(opening: str, missing: Sequence[str]) -> list[str]:
    return [f"{opening} {', or '.join(missing[:_MOST_EVENTS])}"] if missing else []


def unparsable(measures: Measures) -> NDArray[np.bool_]:
    return np.asarray(measures["outcome"] == Outcome.UNPARSABLE)


def in_tiers(measures: Measures, tiers: NDArray[np.generic], scores: Floats) -> Ranking:
    """By tier, then by score. Of a sentence that is too long nothing is known, so it comes last."""
    places = np.where(measures["outcome"] == Outcome.TOO_LONG, -2.0, tiers.astype(np.float64))
    return Ranking(places * _TIER + scores)
