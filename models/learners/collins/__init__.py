"""Collins' (1997) Model 2, a lexicalised parser, with the details of Bikel (2004)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from skimcoat.models import trees
from skimcoat.models.capabilities import Constraints, Event, Forest, Outcome, Rated, Variance
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.kernels.arrays import Longs
from skimcoat.models.learners.collins.induction import are_penn, learn_rules
from skimcoat.models.learners.collins.rules import Rules, penn_rules, read_rules
from skimcoat.models.learners.crf import Crf, CrfModel
from skimcoat.models.learners.function_tags import FunctionTagger
from skimcoat.models.learners.mixins import PicklesFieldsOnly, Resampled
from skimcoat.models.learners.parsing import LeafTags, suggestions
from skimcoat.models.learners.tnt import TntModel, TntSmooth
from skimcoat.models.options import Beam
from skimcoat.models.protocols import Learner, LiveModel, Model, ModelState, Task
from skimcoat.models.structures import Label, Sentence, Suggestion, Tree

if TYPE_CHECKING:
    from skimcoat.models.learners.collins.counts import Counts
    from skimcoat.models.learners.collins.parser import Parser

_CRF = "crf_"
"""Begins the names of the CRF's parts in a model file."""


@dataclass(frozen=True, eq=False)
class CollinsModel(Resampled, PicklesFieldsOnly):
    learner: "Collins"
    counts: "Counts"
    function_tagger: FunctionTagger
    crf: CrfModel | None
    """Guesses tags in the place of the counts' own tagger, where there was a pool to learn from."""
    min_count: int = 1
    """Events that were seen less often are ignored."""

    def parse(self, sentence: Sentence, *, relax: bool, constraints: Constraints | None = None) -> Forest:
        return self._parser.parse(sentence, relax=relax, constraints=constraints)

    def propose(self, forest: Forest, count: int) -> list[tuple[Tree, float]]:
        return self._parser.propose(forest, count)

    def lacks(self, sentence: Sentence) -> list[str]:
        return self._parser.lacks(sentence) if 0 < len(sentence.tokens) <= self.learner.max_length else []

    def variance(self, sentence: Sentence, *, relax: bool) -> Variance:
        return self._parser.variance(self.parse(sentence, relax=relax))

    def word_counts(self, corpus: Corpus) -> Longs:
        return self._tagger.word_counts(corpus)

    def events(self, tree: Tree) -> list[Event]:
        from skimcoat.models.learners.collins.dependencies import events_in

        return events_in(tree, self._rules)

    def event_counts(self) -> Counter[Event]:
        from skimcoat.models.learners.collins.dependencies import count_labelled

        return count_labelled(self.counts)

    def unseen_steps(self, forest: Forest) -> int:
        from skimcoat.models.learners.collins.forest import PackedForest

        if not isinstance(forest, PackedForest):
            return 0
        return int(forest.packed.arcs["unseen"][forest.best_path()].sum())

    def predict(self, corpus: Corpus) -> list[Label | None]:
        return [self._parser.prediction(self.parse(each, relax=self.learner.relax)) for each in corpus]

    def predict_after(self, sentence: Sentence, unrelaxed: Forest) -> Tree | None:
        again = self.learner.relax and (self.learner.smooth or unrelaxed.outcome != Outcome.PARSED)
        return self._parser.prediction(self.parse(sentence, relax=True) if again else unrelaxed)

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        from skimcoat.models.learners.collins.rating import rate_trees

        forests = (self.parse(sentence, relax=self.learner.relax) for sentence in corpus)
        pairs = (
            (self._parser.prediction(forest) if labels is None else labels[item], forest)
            for item, forest in enumerate(forests)
        )
        return rate_trees(corpus, pairs, self.word_counts(corpus), self.counts.tagger.tags, self._rules)

    def suggest(self, corpus: Corpus) -> list[Suggestion]:
        return suggestions(self, corpus)

    def without_singletons(self) -> Self:
        return replace(self, min_count=2)

    def state(self) -> ModelState:
        from skimcoat.models.learners.collins.counts import write_counts

        facts, arrays = self.function_tagger.added_to(write_counts(self.counts))
        if self.crf:
            crf = self.crf.state()
            facts = {**facts, **{_CRF + name: fact for name, fact in crf.facts.items()}}
            arrays = {**arrays, **{_CRF + name: array for name, array in crf.arrays.items()}}
        return ModelState(facts, arrays)

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        from skimcoat.models.learners.collins.counts import read_counts

        counts, crf_state = read_counts(state), ModelState(_crf_parts(state.facts), _crf_parts(state.arrays))
        crf = CrfModel.restore(LeafTags(), Crf(), crf_state) if crf_state.facts else None
        if crf and set(crf.weights.tags) != set(counts.tagger.tags):
            raise InputError("its tagger and its grammar do not agree on the tags")
        return cls(learner, counts, FunctionTagger.restore(state), crf)

    @cached_property
    def _rules(self) -> Rules:
        return read_rules(self.counts.rules)

    @cached_property
    def _tagger(self) -> TntModel:
        return TntModel(LeafTags(), TntSmooth(), self.counts.tagger)

    @cached_property
    def _parser(self) -> "Parser":
        from skimcoat.models.learners.collins.estimates import Estimator
        from skimcoat.models.learners.collins.evidence import weigh_events
        from skimcoat.models.learners.collins.lexicon import word_forms
        from skimcoat.models.learners.collins.parser import Parser

        counts, estimator = self.counts, Estimator(self.counts, self._rules)
        evidence = weigh_events(counts.tables, word_forms(counts.tagger), self.min_count, self._rng())
        estimator.add(evidence)
        estimates = estimator.estimates(evidence)
        return Parser(self.learner, counts, estimates, self.crf or self._tagger, self.function_tagger)


def _crf_parts(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(_CRF): part for name, part in parts.items() if name.startswith(_CRF)}


class Collins(Learner):
    name = "collins"
    summary = "Collins' lexicalised parser, which knows when its grammar lacks what a sentence needs."
    tasks = ("brackets",)
    model_class = CollinsModel
    window = 1000
    lookahead = 100
    proven_advice: ClassVar = {"brackets": ("go_on",)}
    formerly = (("smooth", False), ("decode", "derivation"), ("pool", False))
    resource_help = (
        "Head and argument rules, one to a line, such as “head VP left VBD VB” or “arguments VP NP S”. "
        "Left empty, they are the Penn Treebank's for its labels, and learned from the trees for any others."
    )

    relax: bool = True
    """Predict a tree even for a sentence that needs events which were never seen."""
    smooth: bool = True
    """Relaxation lets unseen events compete in every sentence, not only in one with no other parse."""
    unseen_probability: Annotated[float, Field(ge=1e-20, le=0.1)] = 0.01
    """What relaxation gives an unseen event, times a rough estimate. In Becker's thesis it is vanishing."""
    decode: Literal["marginals", "derivation"] = "marginals"
    """Predict the brackets that are likeliest one by one, or the tree of the likeliest derivation."""
    beam: Beam = 10_000.0
    """Among the items over the same words."""
    heads: Literal["auto", "penn", "learned"] = "auto"
    """Whose rules to use, unless the user gives their own."""
    max_length: Annotated[int, Field(ge=1, le=200)] = 100
    """In tokens."""
    pool: bool = True
    """Guess tags with a CRF that learns from the unlabelled text as well."""

    @property
    def uses_pool(self) -> bool:
        return self.pool

    def check_resource(self, text: str) -> None:
        read_rules(text)

    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> CollinsModel:
        from skimcoat.models.learners.collins.counts import count_events

        counts, crf = count_events(corpus, labels, self._rules(labels)), None
        if self.pool_summary and len(counts.tagger.tags) <= Crf.most_tags:
            crf = Crf().with_pool(self.pool_summary).fit(LeafTags(), corpus, list(map(trees.tags, labels)))
        return CollinsModel(self, counts, FunctionTagger.train(labels), crf)

    def live(self, task: Task, model: Model, corpus: Corpus, labels: Sequence[Label]) -> LiveModel:
        from skimcoat.models.learners.collins.live import LiveCollins

        assert isinstance(model, CollinsModel)
        return LiveCollins(model, corpus, labels)

    def _rules(self, labels: Sequence[Label]) -> Rules:
        if self._resource:
            return read_rules(self._resource)
        penn = are_penn(labels) if self.heads == "auto" else self.heads == "penn"
        return penn_rules() if penn else learn_rules(labels)
