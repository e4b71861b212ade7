"""Trigram hidden Markov taggers: TnT (Brants 2000), and a variant that trusts rare events less."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from skimcoat.models.capabilities import Posterior, Rated, Tagging
from skimcoat.models.corpus import Corpus
from skimcoat.models.learners.rating import rate_tags
from skimcoat.models.learners.tagging import labels, suggestions
from skimcoat.models.learners.tnt.counts import Counts, count_events, read_counts, write_counts
from skimcoat.models.protocols import Learner, ModelState, Task, TokenTask
from skimcoat.models.structures import Label, Suggestion

if TYPE_CHECKING:
    from skimcoat.models.learners.tnt.estimates import Estimates


@dataclass(frozen=True, eq=False)
class TntModel:
    task: TokenTask
    learner: "Tnt"
    counts: Counts
    perturbation: int | None = None
    """The seed of a Dirichlet draw."""

    def tagging(self, corpus: Corpus) -> Tagging:
        return Tagging(self.counts.tags, self.estimates.best_tags(corpus))

    def posterior(self, corpus: Corpus) -> Posterior:
        return Posterior(self.counts.tags, *self.estimates.marginals(corpus))

    def word_counts(self, corpus: Corpus) -> NDArray[np.int64]:
        return self.estimates.word_counts(corpus)

    def predict(self, corpus: Corpus) -> list[Label | None]:
        return labels(self.task, corpus, self.tagging(corpus))

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        return rate_tags(self.task, self, corpus, self.predict(corpus) if labels is None else labels)

    def suggest(self, corpus: Corpus) -> list[Suggestion]:
        return suggestions(self.task, self, corpus)

    def perturbed(self, rng: np.random.Generator) -> Self:
        return replace(self, perturbation=int(rng.integers(2**63)))

    def state(self) -> ModelState:
        return write_counts(self.counts)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        task = cast(TokenTask, task)
        return cls(task, learner, read_counts(task, state))

    @cached_property
    def estimates(self) -> "Estimates":
        from skimcoat.models.learners.tnt.estimates import Estimates, Settings

        learner = self.learner
        settings = Settings(learner.beam, learner.suffix_pseudocounts, learner.word_pseudocounts)
        rng = None if self.perturbation is None else np.random.default_rng(self.perturbation)
        return Estimates(self.task, self.counts, settings, rng)

    def __getstate__(self) -> dict[str, Any]:
        """The estimates are larger than the counts, and quicker to make again than to send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Tnt(Learner):
    name = "tnt"
    summary = "The classic trigram tagger, which guesses new words from their endings."
    tasks = ("tags", "spans")
    model_class = TntModel
    window = 200_000
    suffix_pseudocounts: ClassVar[float] = 0.0
    word_pseudocounts: ClassVar[float] = 0.0

    beam: Annotated[float, Field(allow_inf_nan=False)] = 1000.0
    """Drop what is this many times less likely than the best. 0 drops nothing."""

    @field_validator("beam")
    @classmethod
    def _keeps_the_best(cls, beam: float) -> float:
        if beam != 0 and beam < 2:
            raise ValueError("use 2 or more, or 0 for no beam")
        return beam

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> TntModel:
        task = cast(TokenTask, task)
        return TntModel(task, self, count_events(task, corpus, labels))


class TntSmooth(Tnt):
    name = "tnt-smooth"
    summary = "The trigram tagger with more caution about rare words and endings. Better on few labels."
    suffix_pseudocounts = 5.0
    word_pseudocounts = 0.5
