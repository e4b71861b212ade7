"""A linear-chain conditional random field (Lafferty et al. 2001) over words, shapes and affixes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

from skimcoat.models.corpus import Corpus
from skimcoat.models.learners.crf.entries import read_entries
from skimcoat.models.learners.tagging import Tagger
from skimcoat.models.protocols import Learner, ModelState, Task, TokenTask
from skimcoat.models.structures import Label

if TYPE_CHECKING:
    from skimcoat.models.learners.crf.decoding import Decoder
    from skimcoat.models.learners.crf.weights import Weights

MOST_TAGS = 2000


@dataclass(frozen=True, eq=False)
class CrfModel(Tagger):
    weights: "Weights"

    def state(self) -> ModelState:
        from skimcoat.models.learners.crf.weights import write_weights

        return write_weights(self.weights)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        from skimcoat.models.learners.crf.weights import read_weights

        task = cast(TokenTask, task)
        return cls(task, read_weights(task, state))

    @cached_property
    def decoder(self) -> "Decoder":
        from skimcoat.models.learners.crf.decoding import Decoder

        return Decoder(self.task, self.weights)


class Crf(Learner):
    name = "crf"
    summary = "Weighs each word's spelling and its neighbours. The most accurate, and it can use a lexicon."
    tasks = ("tags", "spans")
    model_class = CrfModel
    window = 200_000
    most_tags = MOST_TAGS
    resource_help = "A lexicon. On each line, one or more words and then their label, as in “New York LOC”."

    @property
    def needs_labels(self) -> bool:
        return not self._resource

    def resource_names(self) -> set[str]:
        return {entry.name for entry in read_entries(self._resource)}

    def check_resource(self, text: str) -> None:
        read_entries(text)

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> CrfModel:
        from skimcoat.models.learners.crf.training import learn

        task = cast(TokenTask, task)
        return CrfModel(task, learn(task, corpus, labels, self._resource))
