"""Trigram hidden Markov taggers: TnT (Brants 2000), and a variant that trusts rare events less."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from skimcoat.models.corpus import Corpus
from skimcoat.models.learners.mixins import Resampled
from skimcoat.models.learners.tagging import Tagger
from skimcoat.models.learners.tnt.counts import Counts, count_events, read_counts, write_counts
from skimcoat.models.options import Beam
from skimcoat.models.protocols import Learner, ModelState, Task, TokenTask
from skimcoat.models.structures import Label

if TYPE_CHECKING:
    from skimcoat.models.learners.tnt.estimates import Estimates


@dataclass(frozen=True, eq=False)
class TntModel(Tagger, Resampled):
    learner: "Tnt"
    counts: Counts

    def state(self) -> ModelState:
        return write_counts(self.counts)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        task = cast(TokenTask, task)
        return cls(task, learner, read_counts(task, state))

    @cached_property
    def decoder(self) -> "Estimates":
        from skimcoat.models.learners.tnt.estimates import Estimates

        return Estimates(self.task, self.counts, self.learner, self._rng())


class Tnt(Learner):
    name = "tnt"
    summary = "The classic trigram tagger, which guesses new words from their endings."
    tasks = ("tags", "spans")
    model_class = TntModel
    window = 200_000
    suffix_pseudocounts: ClassVar[float] = 0.0
    """0 weighs suffixes by Brants' theta instead."""
    word_pseudocounts: ClassVar[float] = 0.0

    beam: Beam = 1000.0

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> TntModel:
        task = cast(TokenTask, task)
        return TntModel(task, self, count_events(task, corpus, labels))


class TntSmooth(Tnt):
    name = "tnt-smooth"
    summary = "The trigram tagger with more caution about rare words and endings. Better on few labels."
    suffix_pseudocounts = 5.0
    word_pseudocounts = 0.5
    proven_advice: ClassVar = {"tags": ("go_on", "stop", "out_of_reach"), "spans": ("go_on",)}
