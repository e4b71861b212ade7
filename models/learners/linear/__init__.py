"""Classes of whole texts, by a linear model over words, pairs of words and character n-grams."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from skimcoat.models.capabilities import ClassChances, Rated
from skimcoat.models.corpus import Corpus
from skimcoat.models.encoders import encoded
from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Floats, Longs, Singles
from skimcoat.models.learners.classifying import class_suggestions, decide, expected_scores, membership
from skimcoat.models.learners.rating import familiarity
from skimcoat.models.learners.stored import used_words
from skimcoat.models.protocols import EncoderLearner, LiveModel, Model, ModelState, Task
from skimcoat.models.structures import Label, Suggestion
from skimcoat.models.tasks.task import TextTask

if TYPE_CHECKING:
    from skimcoat.models.learners.linear.training import Weights


@dataclass(frozen=True, eq=False)
class LinearModel:
    task: TextTask
    encoder: str
    names: Sequence[str]
    weights: "Weights"
    calibration: Floats
    texts: int
    """How many it was trained on."""
    class_counts: Longs
    words: Mapping[str, int]
    """Their counts in those texts, as they are spelt."""

    def class_chances(self, corpus: Corpus) -> ClassChances:
        return self.chances_from(self.weights.scores(self.prepared(corpus)))

    def chances_from(self, scores: Singles) -> ClassChances:
        """Some probability is kept back for a class that no labelled text has had, by Laplace's rule."""
        from skimcoat.models.learners.linear.calibration import probabilities

        exclusive = self.task.codec.exclusive
        chances = probabilities(scores, self.calibration, exclusive)
        return ClassChances(self.names, chances * (self.texts / (self.texts + exclusive)), exclusive)

    def prepared(self, corpus: Corpus) -> Corpus:
        return _with_encodings(self.task, self.encoder if len(corpus) else "", corpus)

    def labelled_counts(self) -> Longs:
        return self.class_counts

    def word_counts(self, corpus: Corpus) -> Longs:
        from skimcoat.models.learners.linear.terms import plain

        counts = Counter[str]()
        for word, count in self.words.items():
            counts[plain(word)] += count
        words, indices = used_words(corpus.vocabulary, corpus.ids)
        return np.array([counts.get(plain(word), 0) for word in words], np.int64)[indices]

    def predict(self, corpus: Corpus) -> list[Label | None]:
        return [*decide(self.class_chances(corpus), corpus)]

    def suggest(self, corpus: Corpus) -> list[Suggestion]:
        return class_suggestions(self.class_chances(corpus), corpus)

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        if not len(corpus):
            return Rated([], np.zeros(0))
        found = self.class_chances(corpus)
        labels = decide(found, corpus) if labels is None else labels
        return Rated(
            labels, expected_scores(found, labels) * familiarity(corpus, self.word_counts(corpus) == 0)
        )

    def state(self) -> ModelState:
        from skimcoat.models.learners.linear.storage import write_model

        return write_model(self)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> "LinearModel":
        from skimcoat.models.learners.linear.storage import read_model

        return read_model(cast(TextTask, task), learner.encoder, state)


class Linear(EncoderLearner):
    name = "linear"
    summary = "Weighs words, pairs of words and the letters inside words, in any language."
    tasks = ("classes", "multiple-classes")
    model_class = LinearModel
    window = 200_000
    most_tags = 1000
    proven_advice: ClassVar = {"classes": ("go_on",)}

    pool: bool = True
    """With one class for each text and no encoder, learn from its own guesses for unlabelled texts too."""

    @property
    def uses_pool(self) -> bool:
        return self.pool and not self.encoder

    def without_encoder(self, task: Task) -> Self:
        return self.model_copy(update={"encoder": ""})

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> LinearModel:
        from skimcoat.models.learners.linear.self_training import self_trained
        from skimcoat.models.learners.linear.training import train

        task, names = cast(TextTask, task), sorted({name for label in labels for name in label.names})
        if len(names) > self.most_tags:
            raise InputError(
                f"The labels have {len(names):,} different classes, and the model {self.name} can learn "
                f"{self.most_tags:,}. Were they read from the right column?"
            )
        members = membership(labels, names)
        trained = train(_with_encodings(task, self.encoder, corpus), members, task.codec.exclusive)
        if self._summary and self.uses_pool and task.codec.exclusive:
            trained = self_trained(*trained, corpus, members, self._summary.sample)
        words, indices = used_words(corpus.vocabulary, corpus.ids)
        counts = dict(sorted(zip(words, np.bincount(indices).tolist(), strict=True)))
        return LinearModel(task, self.encoder, names, *trained, len(corpus), members.sum(axis=0), counts)

    def live(self, task: Task, model: Model, corpus: Corpus, labels: Sequence[Label]) -> LiveModel:
        from skimcoat.models.learners.linear.live import LiveLinear

        assert isinstance(model, LinearModel)
        return LiveLinear(model, corpus, labels)


def _with_encodings(task: Task, encoder: str, corpus: Corpus) -> Corpus:
    return encoded(corpus, encoder, pooling=task.pooling) if encoder else replace(corpus, encodings=None)
