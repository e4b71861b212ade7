"""Query by committee (Seung et al. 1992; Becker 2008, §2.4.2): label what variants of the model dispute."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from skimcoat.models.capabilities import BacksOff, Perturbable, Posterior, TagsTokens
from skimcoat.models.corpus import Corpus
from skimcoat.selection.measures import binary_entropy, denoised, row_entropies, sentence_means
from skimcoat.selection.reasons import QuadFacts, SentenceFacts, listed
from skimcoat.selection.selector import Floats, Measures, Panel, Ranking, Selector, Training

DISPUTED = 0.05
"""Nats of divergence, below which no reason speaks of a dispute."""


class Committee(Selector):
    name = "committee"
    summary = "Items on which several variants of the model disagree."

    ensemble: Literal["bagging", "dirichlet"] = "bagging"
    divergence: Literal["vote", "js"] = "vote"
    size: Annotated[int, Field(ge=2, le=100)] = 10

    def needs_as_set(self) -> tuple[type, ...]:
        return (*self.needs, Perturbable) if self.ensemble == "dirichlet" else self.needs

    def prepare(self, training: Training, rng: np.random.Generator) -> Panel:
        draw = training.bagged if self.ensemble == "bagging" else cast(Perturbable, training.model).perturbed
        return Panel(training.model, [draw(rng) for _ in range(self.size)])


class QuadCommittee(Committee):
    """Becker 2008, §4.2."""

    needs = (BacksOff,)

    unknown: Literal["prefer", "ignore"] = "prefer"
    """For an unknown preposition each member draws from U(0, 1) (the thesis's ALT) or says 1 (its STD)."""

    def measure(self, judge: Panel, shard: Corpus, rng: np.random.Generator) -> Measures:
        chances = np.array([member.noun_chances(shard) for member in judge.members])
        unknown = np.isnan(chances)
        chances[unknown] = rng.random(unknown.sum()) if self.unknown == "prefer" else 1.0
        if self.divergence == "vote":
            divergence = binary_entropy((chances >= 0.5).mean(axis=0))
        else:
            divergence = binary_entropy(chances.mean(axis=0)) - binary_entropy(chances).mean(axis=0)
        return {"divergence": denoised(divergence), **judge.model.tuple_counts(shard)._asdict()}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(measures["divergence"])

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        reasons = []
        for pick in picks:
            item = QuadFacts(pool, measures, pick)
            disputed = ["variants of the model disagree"] if measures["divergence"][pick] > DISPUTED else []
            reasons.append((item.unseen() + item.divided() or item.rarest()) + disputed)
        return reasons


class TokenCommittee(Committee):
    """The mean divergence for each token (Becker 2008, §5.3)."""

    needs = (TagsTokens,)

    def measure(self, judge: Panel, shard: Corpus, rng: np.random.Generator) -> Measures:
        if self.divergence == "vote":
            numbers: dict[str, int] = {}
            taggings = (member.tagging(shard) for member in judge.members)
            divergence = vote_entropy(np.array([_renumber(tags, numbers)[best] for tags, best in taggings]))
        else:
            divergence = jensen_shannon(member.posterior(shard) for member in judge.members)
        return {"divergence": denoised(divergence), "seen": judge.model.word_counts(shard)}

    def rank(self, pool: Corpus, measures: Measures) -> Ranking:
        return Ranking(sentence_means(pool, measures["divergence"]))

    def explain(self, pool: Corpus, measures: Measures, picks: Sequence[int]) -> list[list[str]]:
        reasons = []
        for pick in picks:
            item = SentenceFacts(pool, measures, pick)
            words = item.words_over(measures["divergence"][item.tokens], DISPUTED)
            disputed = [f"variants of the model disagree on {listed(words)}"] if words else []
            reasons.append(disputed + item.unseen() or item.rarest())
        return reasons


def vote_entropy(votes: NDArray[np.int32]) -> Floats:
    """[members, cases] -> [cases], as the mean over members of -log(the share that votes as it does)."""
    entropies = np.zeros(votes.shape[1])
    split = (votes != votes[0]).any(axis=0)
    disputed = votes[:, split]
    entropies[split] = -np.mean([np.log((disputed == vote).mean(axis=0)) for vote in disputed], axis=0)
    return entropies


def jensen_shannon(posteriors: Iterable[Posterior]) -> Floats:
    """[tokens] the entropy of the members' mean less the mean of their entropies."""
    from scipy.sparse import csr_array

    numbers: dict[str, int] = {}
    total, entropies = None, []
    for tags, marginals, _ in posteriors:
        entropies.append(row_entropies(marginals))
        columns = _renumber(tags, numbers)[marginals.indices]
        shape = marginals.shape[0], len(numbers)
        aligned = csr_array((marginals.data, columns, marginals.indptr), shape)
        if total is not None:
            aligned += csr_array((total.data, total.indices, total.indptr), shape)
        total = aligned
    return row_entropies(cast(csr_array, total) / len(entropies)) - sum(entropies) / len(entropies)


def _renumber(tags: Sequence[str], numbers: dict[str, int]) -> NDArray[np.int32]:
    """A member's tags in a numbering that all share, since a bag may lack some."""
    return np.array([numbers.setdefault(tag, len(numbers)) for tag in tags], np.int32)
