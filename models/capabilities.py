"""What a model may offer besides predicting. A selector asks for these, never for a learner by name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from skimcoat.models.corpus import Corpus
from skimcoat.models.structures import Constituent, GivenCells, Label, Sentence, Suggestion, Tree, WordLabel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TUPLES = ((0, 1, 2, 3), (0, 2, 3), (1, 2, 3), (0, 1, 2), (0, 2), (1, 2), (2, 3), (2,))
"""The indices in a `Quad` that make up each of its eight tuples, finest first (Becker 2008, table 2.1)."""
QUADRUPLE, TRIPLES, PAIRS, PREPOSITION = LEVELS = (slice(0, 1), slice(1, 4), slice(4, 7), slice(7, 8))


class TupleCounts(NamedTuple):
    """Each array is [items, 8], in the order of `TUPLES`."""

    keys: NDArray[np.uint64]
    """Equal where two items share a tuple."""
    seen: NDArray[np.float64]
    """How many labelled items have the tuple."""
    nouns: NDArray[np.float64]
    """How many of those attach to the noun."""


@runtime_checkable
class BacksOff(Protocol):
    """Decides an attachment from the counts of its tuples."""

    def tuple_counts(self, corpus: Corpus) -> TupleCounts: ...

    def noun_chances(self, corpus: Corpus) -> NDArray[np.float64]:
        """[items] the probability of noun attachment, or NaN where the preposition is unknown."""

    def smooth_chances(self, corpus: Corpus) -> NDArray[np.float64]:
        """[items] the same, but never NaN, and no surer than the labels warrant."""


class Tagging(NamedTuple):
    tags: Sequence[str]
    best: NDArray[np.int32]
    """[tokens] indices in `tags`."""


class Posterior(NamedTuple):
    tags: Sequence[str]
    marginals: "csr_array"
    """[tokens, tags] each row sums to 1."""
    unseen_trigrams: NDArray[np.float64]
    """[sentences] the expected number of tag trigrams that no labelled sentence has."""


@runtime_checkable
class TagsTokens(Protocol):
    """Weighs every sequence of tags for a sentence, and knows which words it was trained on."""

    def tagging(self, corpus: Corpus) -> Tagging: ...

    def posterior(self, corpus: Corpus) -> Posterior: ...

    def word_counts(self, corpus: Corpus) -> NDArray[np.int64]:
        """[tokens] how often the token's word occurs in the labelled sentences."""


@runtime_checkable
class GivesMarginals(Protocol):
    def marginals(self, corpus: Corpus) -> "csr_array":
        """Those of `TagsTokens.posterior`, where they are much quicker alone."""


def marginals_of(model: TagsTokens, corpus: Corpus) -> "csr_array":
    return model.marginals(corpus) if isinstance(model, GivesMarginals) else model.posterior(corpus).marginals


class Outcome(IntEnum):
    PARSED = 0
    UNPARSABLE = 1
    TOO_LONG = 2


class Constraints(NamedTuple):
    required: Sequence[Constituent] = ()
    forbidden: Sequence[Constituent] = ()
    tags: Sequence[str | None] = ()
    """Tags that words must have: none at all, or one for each token, with None for a free choice."""


class Forest(Protocol):
    """The parses of one sentence. Unless the outcome is PARSED there are none, and the figures are 0."""

    @property
    def outcome(self) -> Outcome: ...

    @property
    def entropy(self) -> float:
        """Of the distribution over the parses, in nats."""

    @property
    def log_count(self) -> float:
        """The natural logarithm of the number of parses."""

    def best(self, count: int) -> list[tuple[Tree, float]]:
        """Up to `count` distinct trees, likeliest first, each with its probability given the sentence."""

    def marginals(self) -> dict[Constituent, float]: ...


@runtime_checkable
class Parses(Protocol):
    """Weighs every tree of a sentence."""

    def parse(self, sentence: Sentence, *, relax: bool, constraints: Constraints | None = None) -> Forest:
        """With `relax`, zero probabilities are raised, at the latest once the sentence has failed."""

    def word_counts(self, corpus: Corpus) -> NDArray[np.int64]:
        """[tokens] how often the token's word occurs in the labelled sentences."""


@runtime_checkable
class ParsesEncoded(Parses, Protocol):
    """A parser that reads encodings, which a corpus can hold and a sentence cannot. See `parsing.forests`."""

    def forests(self, corpus: Corpus, constraints: Constraints | None = None) -> Iterator[Forest]: ...


@runtime_checkable
class Proposes(Parses, Protocol):
    """A parser that makes more of a forest than its likeliest trees. See `parsing.proposals`."""

    def propose(self, forest: Forest, count: int) -> list[tuple[Tree, float]]:
        """As `best`, for one of its own forests, but with function tags, and with its prediction first."""


@runtime_checkable
class LeavesUnparsed(Parses, Protocol):
    """A parser whose smoothing leaves some events impossible, so that a failure shows what is unseen."""

    def lacks(self, sentence: Sentence) -> list[str]:
        """In words, the events that the sentence's relaxed parse needs and no labelled tree has."""


@runtime_checkable
class ReusesParses(Parses, Protocol):
    """A parser that need not always parse a sentence twice to give both its coverage and its prediction."""

    def predict_after(self, sentence: Sentence, unrelaxed: Forest) -> Tree | None:
        """What `predict` gives for a sentence, whose forest without relaxation is at hand."""


class Analysis(NamedTuple):
    """A sentence's best dependency tree, and how sure the model is of it."""

    label: tuple[WordLabel, ...]
    heads: NDArray[np.float64]
    """[words, words + 1] the marginal of each head, the root first. Each row sums to 1."""
    chances: NDArray[np.float64]
    """[words, 5] the probability of each cell of the label, in the order of `GivenCells`."""


@runtime_checkable
class ParsesDependencies(Protocol):
    """Weighs every dependency tree of a sentence, crossing arcs included."""

    def analyse(
        self, corpus: Corpus, given: Sequence[Sequence[GivenCells] | None] | None = None
    ) -> list[Analysis]:
        """`given` has, for each sentence, the cells to keep. Its heads are part of some tree."""

    def suggest(
        self, corpus: Corpus, given: Sequence[Sequence[GivenCells] | None] | None = None
    ) -> list[Suggestion]:
        """The same trees, with the editor's hints."""

    def word_counts(self, corpus: Corpus) -> NDArray[np.int64]:
        """[tokens] how often the token's word occurs in the labelled sentences."""


class ClassChances(NamedTuple):
    names: Sequence[str]
    chances: NDArray[np.float32]
    """[texts, classes]"""
    exclusive: bool
    """Whether a text has one class, so that a row sums to 1 at most. If not, each is decided alone."""


@runtime_checkable
class WeighsClasses(Protocol):
    """Has a probability for each class of a whole text."""

    def class_chances(self, corpus: Corpus) -> ClassChances: ...


@runtime_checkable
class Classifies(WeighsClasses, Protocol):
    """Also knows which classes and words it was trained on."""

    def labelled_counts(self) -> NDArray[np.int64]:
        """[classes] how many labelled texts have each."""

    def word_counts(self, corpus: Corpus) -> NDArray[np.int64]:
        """[tokens] how often the token's word occurs in the labelled texts."""


class Variance(NamedTuple):
    outcome: Outcome
    total: float = 0.0
    """Σ over parameters of expected uses * p(1 - p) / the count of the context. 0 unless PARSED."""


@runtime_checkable
class EstimatesVariance(Protocol):
    """A parser that knows how many labelled examples each of its parameters rests on."""

    def variance(self, sentence: Sentence, *, relax: bool) -> Variance:
        """The uses are expected over the forest that `parse` gives."""


class Rated(NamedTuple):
    labels: Sequence[Label | None]
    confidence: NDArray[np.float64]
    """[items] from 0 to 1: the task's score that the label can expect. 0 where there is no label."""


@runtime_checkable
class Rates(Protocol):
    """Says how far a label can be relied on. See `learners.rating`."""

    def rate(self, corpus: Corpus, labels: Sequence[Label] | None = None) -> Rated:
        """Without `labels`, it rates what `predict` gives, in the same pass."""


class Event(NamedTuple):
    """A step in generating a tree."""

    construction: str
    """In words that an annotator can read."""
    level: int = 0
    """Tells apart the levels of detail of one step, where they read alike."""


@runtime_checkable
class CountsEvents(Protocol):
    """Generates trees by events, whose counts are all that it knows."""

    def events(self, tree: Tree) -> list[Event]:
        """The tree's distinct events."""

    def event_counts(self) -> Counter[Event]:
        """How often the labelled trees have each."""

    def unseen_steps(self, forest: Forest) -> int:
        """How many steps of the best parse in one of its own forests only relaxation allows."""


@runtime_checkable
class Perturbable(Protocol):
    def perturbed(self, rng: np.random.Generator) -> Self:
        """A copy whose distributions are drawn from the Dirichlet distributions of their counts."""


@runtime_checkable
class Reducible(Protocol):
    def without_singletons(self) -> Self:
        """A copy without the events that were seen only once."""
