"""A linear-chain conditional random field (Lafferty et al. 2001) over words, shapes and affixes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from skimcoat.models.corpus import Corpus
from skimcoat.models.encoders import encoded
from skimcoat.models.learners.crf.entries import read_entries
from skimcoat.models.learners.tagging import Tagger
from skimcoat.models.protocols import EncoderLearner, LiveModel, Model, ModelState, Task, TokenTask
from skimcoat.models.structures import Label

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from skimcoat.models.learners.crf.decoding import Decoder
    from skimcoat.models.learners.crf.weights import Weights

MOST_TAGS = 2000


@dataclass(frozen=True, eq=False)
class CrfModel(Tagger):
    weights: "Weights"
    encoder: str = ""

    def state(self) -> ModelState:
        from skimcoat.models.learners.crf.weights import write_weights

        return write_weights(self.weights)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        from skimcoat.models.learners.crf.weights import read_weights

        task = cast(TokenTask, task)
        return cls(task, read_weights(task, state, bool(learner.encoder)), learner.encoder)

    @cached_property
    def decoder(self) -> "Decoder":
        from skimcoat.models.learners.crf.decoding import Decoder

        return Decoder(self.task, self.weights, self.encoder)

    def marginals(self, corpus: Corpus) -> "csr_array":
        return self.decoder.marginals(corpus)


class Crf(EncoderLearner):
    name = "crf"
    summary = "The most accurate. Learns from spellings, neighbours and the pool, and can use a lexicon."
    tasks = ("tags", "spans")
    model_class = CrfModel
    window = 200_000
    most_tags = MOST_TAGS
    proven_advice: ClassVar = {"tags": ("go_on", "stop", "out_of_reach"), "spans": ("go_on",)}
    least_tokens_to_continue = 300_000
    resource_help = "A lexicon. On each line, one or more words and then their label, as in “New York LOC”."

    pool: bool = True
    """Learn from the unlabelled text as well."""

    _previous: CrfModel | None = None

    @property
    def uses_pool(self) -> bool:
        return self.pool

    def without_encoder(self, task: Task) -> Self:
        return self.model_copy(update={"encoder": ""})

    @property
    def continues(self) -> bool:
        return not self.encoder

    def continuing(self, model: Model) -> Self:
        learner = self.model_copy()
        learner._previous = model if isinstance(model, CrfModel) else None
        return learner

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
        encoder = self.encoder if len(corpus) else ""
        corpus = encoded(corpus, encoder) if encoder else replace(corpus, encodings=None)
        is_large = len(corpus.ids) >= self.least_tokens_to_continue
        earlier = self._previous.weights if self._previous and is_large else None
        return CrfModel(task, learn(task, corpus, labels, self._resource, self._summary, earlier), encoder)

    def live(self, task: Task, model: Model, corpus: Corpus, labels: Sequence[Label]) -> LiveModel:
        from skimcoat.models.learners.crf.live import LiveCrf

        assert isinstance(model, CrfModel)
        return LiveCrf.of(model.task, model.weights, model.encoder, corpus, labels)
