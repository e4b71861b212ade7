"""Selection by unparsable sentences (Becker 2008, §6.2 and §6.4): their trees hold what the grammar lacks."""

from typing import Literal, cast

import numpy as np

from skimcoat.models.capabilities import LeavesUnparsed, Outcome, Reducible
from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Sentence
from skimcoat.selection.reasons import SentenceFacts
from skimcoat.selection.selector import Ensemble, Measures, Ranking, Training
from skimcoat.selection.selectors.bases import (
    EntropySelector,
    TreeSelector,
    events_reason,
    rank_in_tiers,
    unparsable,
)


class Coverage(TreeSelector):
    """The thesis's COV."""

    name = "coverage"
    summary = "Sentences that the grammar cannot parse, then random ones."
    needs = (LeavesUnparsed,)

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return rank_in_tiers(measures, unparsable(measures), np.zeros(len(pool)))

    def parse_reasons(self, item: SentenceFacts) -> list[str]:
        if item.value("outcome") == Outcome.PARSED:
            return ["chosen at random, as too few sentences of its length are unparsable"]
        return super().parse_reasons(item)


class CoverageUncertainty(EntropySelector):
    """The thesis's COV-UNC."""

    name = "coverage-uncertainty"
    summary = "Sentences that the grammar cannot parse, then those that it is least sure of."
    needs = (LeavesUnparsed,)

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return rank_in_tiers(measures, unparsable(measures), measures["entropy"])


class TwoStage(EntropySelector):
    """Unparsable by the full grammar, then by one that has lost some rare events, then entropy (eq. 6.1)."""

    name = "two-stage"
    summary = "Sentences that need what the grammar has never or seldom seen, then doubtful ones."
    needs = (LeavesUnparsed,)

    reduce: Literal["bagging", "cutoff"] = "bagging"
    """A cutoff drops every event that was seen once. It is the thesis's failing baseline."""

    def needs_as_set(self) -> tuple[type, ...]:
        return (*self.needs, Reducible) if self.reduce == "cutoff" else self.needs

    def prepare(self, training: Training, rng: np.random.Generator) -> Ensemble:
        if self.reduce == "cutoff":
            return Ensemble(training.model, [cast(Reducible, training.model).without_singletons()])
        return Ensemble(training.model, [training.bagged(rng)])

    def measure(self, judge: Ensemble, shard: Corpus, rng: np.random.Generator) -> Measures:
        measures = super().measure(judge, shard, rng)
        [reduced] = judge.members
        fragile = [
            outcome == Outcome.PARSED and reduced.parse(sentence, relax=self.relax).outcome != Outcome.PARSED
            for sentence, outcome in zip(shard, measures["outcome"], strict=True)
        ]
        return {**measures, "fragile": np.array(fragile)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        tiers = 2 * unparsable(measures) + measures["fragile"]
        return rank_in_tiers(measures, tiers, np.where(tiers, 0, measures["entropy"]))

    def parse_reasons(self, item: SentenceFacts) -> list[str]:
        if item.value("fragile"):
            return ["its parse rests on rare constructions"]
        return super().parse_reasons(item)

    def diagnose(self, judge: Ensemble, sentence: Sentence) -> list[str]:
        return super().diagnose(judge, sentence) or events_reason(
            "few labelled trees have", judge.members[0].lacks(sentence)
        )
