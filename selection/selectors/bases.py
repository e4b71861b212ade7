"""What the selectors for quads, tokens, trees and dependencies measure, and how they explain a pick."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from skimcoat.models.capabilities import (
    Analysis,
    BacksOff,
    Forest,
    LeavesUnparsed,
    Outcome,
    Parses,
    ParsesDependencies,
    TagsTokens,
    marginals_of,
)
from skimcoat.models.corpus import Corpus
from skimcoat.models.learners.parsing import forests
from skimcoat.models.structures import Sentence
from skimcoat.selection.measures import dense_entropies, n_best_entropy, round_scores, row_entropies
from skimcoat.selection.reasons import QuadFacts, SentenceFacts, listed
from skimcoat.selection.selector import Ensemble, Floats, Measures, Ranking, Selector, Training

_TIER_GAP = 1e6
"""Between the scores of two tiers: more than any sentence's entropy."""
_MAX_EVENTS = 2
_AMBIGUOUS_ENTROPY = np.log(2)
_DOUBTFUL_ARC = 0.2
_MAX_DOUBTFUL = 3
TOO_LONG = "too long for the parser"


class QuadSelector(Selector):
    """Measures the labelled counts of an item's eight tuples."""

    needs: ClassVar[tuple[type, ...]] = (BacksOff,)

    def measure(self, judge: Any, shard: Corpus, rng: np.random.Generator) -> Measures:
        return dict(judge.tuple_counts(shard)._asdict())

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        return [self.reasons(QuadFacts(pool, measures, pick)) for pick in picks]

    def reasons(self, item: QuadFacts) -> list[str]:
        return item.unseen() + item.conflicting() or item.rarest()


class _SentenceSelector(Selector):
    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        items = (SentenceFacts(pool, measures, pick) for pick in picks)
        return [self.reasons(item) or item.rarest() for item in items]

    def reasons(self, item: SentenceFacts) -> list[str]:
        return item.unsure() + item.unseen()


class TokenSelector(_SentenceSelector):
    """Measures each token's entropy, and the labelled count of its word."""

    needs: ClassVar[tuple[type, ...]] = (TagsTokens,)

    def measure(self, judge: Any, shard: Corpus, rng: np.random.Generator) -> Measures:
        return {"entropy": row_entropies(marginals_of(judge, shard)), "seen": judge.word_counts(shard)}


class TreeSelector(_SentenceSelector):
    """Measures each sentence's parse forest. Its ensemble has no members unless a subclass adds some."""

    needs: ClassVar[tuple[type, ...]] = (Parses,)
    diagnoses = True

    relax: bool = False
    """Parse with zero probabilities raised (Becker 2008, §6.1)."""

    def prepare(self, training: Training, rng: np.random.Generator) -> Ensemble:
        return Ensemble(training.model, ())

    def measure(self, judge: Ensemble, shard: Corpus, rng: np.random.Generator) -> Measures:
        outcome, entropy, log_count = np.array(
            [
                (each.outcome, self.entropy(each), each.log_count)
                for each in forests(judge.model, shard, relax=self.relax)
            ]
        ).T
        return {
            "outcome": outcome,
            "entropy": round_scores(entropy),
            "log_count": log_count,
            "seen": judge.model.word_counts(shard),
        }

    def entropy(self, forest: Forest) -> float:
        return forest.entropy

    def reasons(self, item: SentenceFacts) -> list[str]:
        return self.parse_reasons(item) + item.unseen()

    def parse_reasons(self, item: SentenceFacts) -> list[str]:
        if item.value("outcome") == Outcome.TOO_LONG:
            return [TOO_LONG]
        if item.value("outcome") == Outcome.UNPARSABLE:
            return ["the grammar cannot parse it"]
        return ambiguity_reason(item.value("entropy"))

    def diagnose(self, judge: Ensemble, sentence: Sentence) -> list[str]:
        if not isinstance(judge.model, LeavesUnparsed):
            return []
        return events_reason("no labelled tree has", judge.model.lacks(sentence))


class EntropySelector(TreeSelector):
    """A selector for trees that ranks by their entropy."""

    n_best: Annotated[int, Field(ge=0, le=100)] = 0
    """Take the entropy over so many of the likeliest trees, as Becker (2008, §6.2) did. 0 means all."""

    def entropy(self, forest: Forest) -> float:
        return n_best_entropy(forest, self.n_best) if self.n_best else forest.entropy


class DependencySelector(_SentenceSelector):
    """Measures how sure the parser is of each word's arc, and the labelled count of the word."""

    needs: ClassVar[tuple[type, ...]] = (ParsesDependencies,)

    def measure(self, judge: Any, shard: Corpus, rng: np.random.Generator) -> Measures:
        return arc_measures(judge, shard, judge.analyse(shard))

    def reasons(self, item: SentenceFacts) -> list[str]:
        words = item.words_over(item.measures["doubt"][item.tokens], _DOUBTFUL_ARC)[:_MAX_DOUBTFUL]
        return ([f"the parser is unsure how to attach {listed(words)}"] if words else []) + item.unseen()


def arc_measures(model: ParsesDependencies, shard: Corpus, analyses: Sequence[Analysis]) -> Measures:
    """A word's `doubt` is the chance that its head or relation is wrong, and `entropy` that of its heads."""
    head, relation = np.concatenate([each.chances[:, :2] for each in analyses]).T
    return {
        "doubt": round_scores(1 - head * relation),
        "entropy": round_scores(np.concatenate([dense_entropies(each.heads) for each in analyses])),
        "seen": model.word_counts(shard),
    }


def ambiguity_reason(entropy: float) -> list[str]:
    if entropy < _AMBIGUOUS_ENTROPY:
        return []
    # Perplexity: as many equally likely parses would have the same entropy.
    return [f"the parser is torn between about {float(f'{np.exp(min(entropy, 20)):.2g}'):,.0f} parses"]


def events_reason(opening: str, missing: Sequence[str]) -> list[str]:
    return [f"{opening} {', or '.join(missing[:_MAX_EVENTS])}"] if missing else []


def unparsable(measures: Measures) -> NDArray[np.bool_]:
    return np.asarray(measures["outcome"] == Outcome.UNPARSABLE)


def rank_in_tiers(measures: Measures, tiers: NDArray[np.generic], scores: Floats) -> Ranking:
    """By tier, then by score. Of a sentence that is too long nothing is known, so it comes last."""
    levels = np.where(measures["outcome"] == Outcome.TOO_LONG, -2.0, tiers.astype(np.float64))
    return Ranking(levels * _TIER_GAP + scores)
