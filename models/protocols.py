"""What a learner, a model and a format provide. Further abilities of models are in `capabilities`."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

from numpy.typing import NDArray
from pydantic import PrivateAttr

from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.options import Configurable
from skimcoat.models.pool import PoolSummary
from skimcoat.models.reading_report import Listener, ReadingReport
from skimcoat.models.structures import Json, Label, Record, Suggestion
from skimcoat.models.tasks.task import Task as Task
from skimcoat.models.tasks.task import TokenTask as TokenTask
from skimcoat.models.text.tokeniser import DEFAULT_TOKENISER, Tokeniser

if TYPE_CHECKING:
    from skimcoat.models.formats.lines import Source


class ModelState(NamedTuple):
    """A model as plain data, which is all that a model file holds."""

    facts: Mapping[str, Json]
    arrays: Mapping[str, NDArray[Any]]


class Model(Protocol):
    """Predicting is all that a model must do. It is pickled only to be sent between our own processes."""

    def predict(self, corpus: Corpus) -> list[Label | None]:
        """The best label for each sentence, or None where the model has none."""


@runtime_checkable
class Saves(Protocol):
    """A model that can be stored as plain data. Any other is stored as its training items, and refitted."""

    def state(self) -> ModelState: ...

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Model:
        """The model that `state` came from. The state may come from a stranger's file."""


@runtime_checkable
class Suggests(Protocol):
    """A model that gives the editor hints beside its labels."""

    def suggest(self, corpus: Corpus) -> list[Suggestion]: ...


def suggest(model: Model, corpus: Corpus) -> list[Suggestion]:
    if isinstance(model, Suggests):
        return model.suggest(corpus)
    return [Suggestion(label, {}) for label in model.predict(corpus)]


class LiveModel(Protocol):
    """Learns between rounds, an item at a time. It stays in one process, and is never stored."""

    def learn(self, corpus: Corpus, labels: Sequence[Label]) -> None:
        """Take in a few more items. A sentence that it has already gets the new label in place of the old."""

    def suggest(self, corpus: Corpus) -> list[Suggestion]: ...


class Learner(Configurable):
    """A way to train a model, with its options."""

    tasks: ClassVar[tuple[str, ...]]
    """Their inside names."""
    model_class: ClassVar[type[Model]]
    """What `fit` returns. Selectors ask it for capabilities before anything is trained."""
    window: ClassVar[int]
    """How many pool items a round scores at most."""
    lookahead: ClassVar[int] = 500
    """How many items a round ranks at least, and prepares suggestions for."""

    proven_advice: ClassVar[Mapping[str, Collection[str]]] = {}
    """For each task, the verdicts on stopping that `benchmarks/stopping.py` found right 9 times in 10.

    The benchmark uses no encoder, so a model with one gets no verdict.
    """

    most_tags: ClassVar[int] = 5000
    """How many different labels it can learn. An import with more is questioned."""

    formerly: ClassVar[tuple[tuple[str, Json], ...]] = ()
    """Options that are newer than some model files, each with the value that those were made with."""

    resource_help: ClassVar[str | None] = None
    """What a user's own text can tell this learner, such as head rules. None if it takes no such text."""

    _resource: str = PrivateAttr("")
    _summary: PoolSummary | None = PrivateAttr(None)

    def with_resource(self, text: str) -> Self:
        """This learner with the user's text, checked. A model keeps what it needs of it."""
        if not text.strip():
            return self
        self.check_resource(text)
        learner = self.model_copy()
        learner._resource = text
        return learner

    @property
    def uses_pool(self) -> bool:
        """Whether it learns from unlabelled text, so that a summary of the pool is worth making."""
        return False

    def with_pool(self, summary: PoolSummary | None) -> Self:
        """This learner with unlabelled text to learn from. A model keeps what it needs of it."""
        if not self.uses_pool:
            return self
        learner = self.model_copy()
        learner._summary = summary
        return learner

    @property
    def pool_summary(self) -> PoolSummary | None:
        return self._summary

    least_tokens_to_continue: ClassVar[int] = 0
    """With fewer labelled tokens, it starts afresh."""

    @property
    def continues(self) -> bool:
        """Whether `continuing` can use a model, so that the last one is worth loading."""
        return type(self).continuing is not Learner.continuing

    def continuing(self, model: Model) -> Self:
        """This learner, set to go on from a model that it made from fewer labels, if that saves time."""
        return self

    @property
    def resource(self) -> str:
        return self._resource

    @property
    def needs_labels(self) -> bool:
        """False where the user's text is enough to make a model from."""
        return True

    def resource_names(self) -> set[str]:
        """The labels that the user's text can make a model suggest."""
        return set()

    def check_resource(self, text: str) -> None:
        raise InputError(f"The model {self.name} takes no resource. Leave it empty.")

    @abstractmethod
    def fit(self, task: Task, corpus: Corpus, labels: Sequence[Label]) -> Model:
        """Train on at least one labelled item, or on none unless it `needs_labels`."""

    def live(self, task: Task, model: Model, corpus: Corpus, labels: Sequence[Label]) -> LiveModel | None:
        """`model`, which it made from these items, ready for more. None if it can only be trained afresh."""
        return None


class EncoderLearner(Learner):
    """Can read a pretrained encoder's vectors. It and its models get them from `encoders.encoded`.

    Its model `Saves`, and takes the encoder's name from the learner that `restore` is given.
    """

    encoder: str = ""
    """A Hugging Face model's name, or a folder."""

    @abstractmethod
    def without_encoder(self, task: Task) -> Learner:
        """The cheap learner that stands in until the items are encoded, and that picks the shortlist."""


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    label_column: str | None = None
    """A number from 1, a name in the header, or `upos` or `xpos`."""
    labelled: bool | None = None
    """Whether the user says that the file's labels are meant, for files that leave it open."""
    max_tokens: int = 2000
    text_column: str | None = None
    """A number from 1, or a name in the header."""
    max_bytes: int = 500_000_000
    """For the file, and for its contents once unpacked."""
    label_names: str | None = None
    """The names of labels that the file gives as numbers: `O,B-PER,I-PER` from 0, or `7=PER,8=LOC`."""
    overlaps: Literal["longest"] | None = None
    """`longest` keeps the longest of spans that overlap."""
    offsets: Literal["trust"] | None = None
    """`trust` takes character offsets that cut words, or differ from the text that the file quotes."""
    suggested_for: Callable[[dict[str, Json]], Sequence[str] | None] | None = None
    """Set where the labels are suggestions. It finds the tokens for a record with only an id or a text."""
    on_report: Listener | None = None
    report: ReadingReport = field(default_factory=ReadingReport, compare=False)
    """Where a reader notes what it skips or changes. `read_stream` starts a new one for each file."""
    tokeniser: Tokeniser = DEFAULT_TOKENISER
    """Cuts whatever the file has not cut into tokens itself."""
    for_project: bool = False
    """Whether labels must pass `check_complete`. A reader that can keep others as suggestions does so."""
    unit: Literal["document", "sentence"] | None = None
    """What an item of raw text is. None leaves that to the format."""

    @property
    def max_text_tokens(self) -> int:
        """For a record's text as a whole. If it is to be cut, `max_tokens` holds for its sentences."""
        return sys.maxsize if self.unit == "sentence" else self.max_tokens


class Holds(Flag):
    """What a written file has a place for, beside tokens, labels and one id."""

    NO_MORE = 0
    ROLE = auto()
    """The mark of an evaluation item."""
    STANDARD_ROLE = auto()
    """That mark in a form that the format's other readers accept, so that an export can have it unasked."""
    PREDICTED_BY = auto()
    """The mark of a model's label."""
    CONFIDENCE = auto()
    """The confidence in a person's label."""
    KEYS = auto()
    """An item's id beside its file's, and further keys with plain values."""
    WHOLE_RECORDS = auto()
    """Any value under any key."""
    EVERYTHING = ROLE | STANDARD_ROLE | PREDICTED_BY | CONFIDENCE | KEYS | WHOLE_RECORDS


class Format(Protocol):
    name: str
    suffixes: Sequence[str]
    """The first is given to exports."""
    holds: Holds

    def read(self, source: "Source", task: Task, options: ReadOptions) -> Iterator[Record]: ...

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]: ...

    def lacks(self, task: Task) -> str:
        """One sentence on what a written file cannot hold, or nothing if it holds everything."""
