"""A graph-based dependency parser (McDonald et al. 2005) that also gives tags, features and lemmas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr

from skimcoat.models.capabilities import Analysis, Rated
from skimcoat.models.corpus import Corpus
from skimcoat.models.kernels.arrays import Longs
from skimcoat.models.learners.graph.network import Ensemble
from skimcoat.models.learners.neural.bonuses import TagBonuses
from skimcoat.models.learners.neural.rounds import Effort, Options, Size
from skimcoat.models.learners.neural.schedule import USUAL_SIZE
from skimcoat.models.learners.neural.weights import MOST_MEMBERS
from skimcoat.models.learners.rating import familiarity
from skimcoat.models.protocols import EncoderLearner, LiveModel, Model, ModelState, Task
from skimcoat.models.structures import GivenCells, Label, Suggestion

if TYPE_CHECKING:
    from skimcoat.models.learners.graph.analysis import Parse
    from skimcoat.models.learners.graph.parser import Parser

GivenLabels = Sequence[Sequence[GivenCells] | None] | None

MOST_TAGS, MOST_RELATIONS = 5000, 500


@dataclass(frozen=True, eq=False)
class GraphModel:
    parser: "Parser"
    ensemble: Ensemble | None = field(default=None, kw_only=True)
    """Only a model with an encoder has one."""

    def _parses(self, corpus: Corpus, given: GivenLabels = None) -> Iterator["Parse"]:
        if self.ensemble:
            from skimcoat.models.learners.graph.network import joint

            return joint.parses(self.parser, self.ensemble, corpus, given, TagBonuses())
        from skimcoat.models.learners.graph.analysis import parses

        return parses(self.parser, corpus, given)

    def predict(self, corpus: Corpus) -> list[Label | None]:
        return [label for parse in self._parses(corpus) for label in parse.labels()]

    def analyse(self, corpus: Corpus, given: GivenLabels = None) -> list[Analysis]:
        return [analysis for parse in self._parses(corpus, given) for analysis in parse.analyses()]

    def suggest(self, corpus: Corpus, given: GivenLabels = None) -> list[Suggestion]:
        from skimcoat.models.learners.graph.hints import suggestions

        return [suggestion for parse in self._parses(corpus, given) for suggestion in suggestions(parse)]

    def word_counts(self, corpus: Corpus) -> Longs:
        used, positions = np.unique(corpus.ids, return_inverse=True)
        counts = [self.parser.words.get(corpus.vocabulary.words[word], 0) for word in used.tolist()]
        return np.array(counts, np.int64)[positions]

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        rated: list[Label] = []
        expected: list[float] = []
        for parse in self._parses(corpus):
            own = parse.labels() if labels is None else labels[len(rated) : len(rated) + len(parse.corpus)]
            rated += own
            expected += parse.expected_scores(own).tolist()
        trust = familiarity(corpus, self.word_counts(corpus) == 0) if len(corpus) else 1.0
        return Rated(rated, np.clip(np.array(expected) * trust, 0, 1))

    def state(self) -> ModelState:
        from skimcoat.models.learners.graph.storage import write_parser

        linear = write_parser(self.parser)
        network = self.ensemble.state() if self.ensemble else ModelState({}, {})
        return ModelState({**linear.facts, **network.facts}, {**linear.arrays, **network.arrays})

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        from skimcoat.models.learners.graph.storage import read_parser

        ensemble = Ensemble.restore(learner.encoder, learner.size, state) if learner.encoder else None
        return cls(read_parser(state), ensemble=ensemble)


class Graph(EncoderLearner):
    name = "graph"
    summary = "Tags, lemmatises and parses, crossing arcs included. Learns from the pool and from each label."
    tasks = ("dependencies",)
    model_class = GraphModel
    window = 10_000
    lookahead = 200
    most_tags = MOST_RELATIONS
    proven_advice: ClassVar = {"dependencies": ("go_on",)}

    pool: bool = True
    """Learn from the unlabelled text as well."""
    size: Size = USUAL_SIZE
    effort: Effort = 1.0
    seed: Annotated[int, Field(ge=0)] = 0
    networks: Annotated[int, Field(ge=1, le=MOST_MEMBERS)] = 1
    """These four are for the network, which only a model with an encoder has."""

    _previous: Ensemble | None = PrivateAttr(None)

    @property
    def uses_pool(self) -> bool:
        return self.pool

    def without_encoder(self, task: Task) -> Self:
        return self.model_copy(update={"encoder": ""})

    @property
    def continues(self) -> bool:
        return bool(self.encoder)

    def continuing(self, model: Model) -> Self:
        """The network goes on. The linear parser is quick to train afresh."""
        learner = self.model_copy()
        learner._previous = model.ensemble if isinstance(model, GraphModel) else None
        return learner

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> GraphModel:
        from skimcoat.models.learners.graph.training import train

        labels, options = (
            list(map(task.trimmed, labels)),
            Options(self.size, self.effort, self.seed, self.networks),
        )
        parser = train(corpus, labels, self._summary)
        ensemble = (
            Ensemble.train(self.encoder, corpus, labels, options, self._previous) if self.encoder else None
        )
        return GraphModel(parser, ensemble=ensemble)

    def live(self, task: Task, model: Model, corpus: Corpus, labels: Sequence[Label]) -> LiveModel:
        from skimcoat.models.learners.graph.live import LiveGraph

        assert isinstance(model, GraphModel)
        linear = LiveGraph.of(task, model.parser, corpus, labels)
        if not model.ensemble:
            return linear
        from skimcoat.models.learners.graph.network.live import LiveJoint

        return LiveJoint.of(task, linear, model.ensemble, corpus, labels)
