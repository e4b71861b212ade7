"""What a task, a model and a format provide. A model's optional abilities are in `capabilities`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from numpy.typing import NDArray
from pydantic import PrivateAttr

from skimcoat.models.capabilities import Rates
from skimcoat.models.corpus import Corpus
from skimcoat.models.errors import InputError
from skimcoat.models.options import Configurable
from skimcoat.models.structures import Json, Label, Record, Suggestion, Unit

if TYPE_CHECKING:
    from skimcoat.models.formats.lines import Source


class Task(Protocol):
    """A kind of label: how to check one, what it costs and how a prediction of it is scored."""

    name: str
    title: str
    summary: str
    cost_unit: str
    score_name: str
    default_model: str
    default_selector: str
    presets: Mapping[str, Sequence[str]]
    """Well-known label sets, by title."""
    formats: Sequence[str]
    """The formats that hold this task's labels, the customary one first."""
    partial: bool
    """Whether this is the form of the task in which a label may leave things open."""
    fixed_units: bool
    """Whether all labels of an item have their units in the same places, and differ only in the names."""
    nested_units: bool
    """Whether a unit may lie within another."""
    key_token: tuple[str, int] | None
    """The name and place of the token by which a study describes the picks, if one stands out."""
    plateau: float
    """How far below the score on all the data a study's reference lies, where curves end flat."""
    sources: Mapping[str, str]
    """The tasks whose items can become this task's, each with a line that tells a lead what they get."""

    def check_tokens(self, tokens: Sequence[str]) -> None:
        """Refuse tokens that cannot be an item of this task."""

    def read_label(self, value: Json, tokens: Sequence[str]) -> Label:
        """Check a label in its JSON form. Labels that mean the same come out equal."""

    def check_complete(self, label: Label) -> None:
        """Refuse a label that only the task's partial form takes. The caller's message adds the fix."""

    def write_label(self, label: Label) -> Json: ...

    def names(self, label: Label) -> Iterable[str]:
        """The members of the label set that a label uses."""

    def units(self, label: Label) -> list[Unit]:
        """The decisions that make up a label."""

    def exact_units(self, label: Label) -> list[Unit]:
        """The units, outermost first, with whatever a name carries beyond the label set: NP-SBJ for NP."""

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> Label:
        """The label that has these exact units, given from left to right and outermost first."""

    def renamed(self, label: Label, names: Mapping[Unit, str]) -> Label:
        """The label with other names for some of its units."""

    def with_names(self, label: Label, names: Mapping[str, str]) -> Label:
        """The label with some names replaced wherever they stand, even outside its units."""

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        """Check a project's label set. An empty result leaves the set to be learned."""

    def cost(self, label: Label, tokens: Sequence[str]) -> int: ...

    def tally(self, gold: Label, predicted: Label | None) -> tuple[int, ...]:
        """Counts that add up over items. The score is the first total as a percentage of the second."""

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        """The task's figures, besides the score, from summed tallies."""

    def derive(self, source: "Task", record: Record) -> Iterable[Record]:
        """This task's items, if any, in a labelled or unlabelled item of one of its `sources`."""


@runtime_checkable
class TokenTask(Task, Protocol):
    """A task whose label can be written as one tag for each token."""

    def to_tags(self, label: Label, length: int) -> Sequence[str]: ...

    def from_tags(self, tags: Sequence[str]) -> Label: ...

    def opener(self, tag: str) -> str:
        """The tag itself, unless it only continues something: then the tag that opens that.

        A continuing tag may follow only its opener or itself.
        """


class PartialTask(Task, Protocol):
    """A task that is `partial`."""

    def units_against(self, gold: Label, predicted: Label) -> list[Unit]:
        """A prediction's units as far as a label that leaves things open can judge them, under its names."""

    def is_optional(self, name: str) -> bool:
        """Whether this name of the label set is one that people need not give, and the model ignores."""

    def naming(self, labels: Iterable[Label | None]) -> tuple[int, int]:
        """Of the units that may do without a name, how many have one and how many do not."""


class ModelState(NamedTuple):
    """A model as plain data, which is all that a model file holds."""

    facts: Mapping[str, Json]
    arrays: Mapping[str, NDArray[Any]]


class Model(Rates, Protocol):
    def predict(self, corpus: Corpus) -> list[Label | None]:
        """The best label for each sentence, or None where the model has none."""

    def suggest(self, corpus: Corpus) -> list[Suggestion]: ...

    def state(self) -> ModelState: ...

    @classmethod
    def restore(cls, task: Task, learner: Any, state: ModelState) -> Self:
        """The model that `state` came from. The state may come from a stranger's file."""


class Learner(Configurable):
    """A way to train a model, with its options."""

    tasks: ClassVar[tuple[str, ...]]
    model_class: ClassVar[type[Model]]
    """What `fit` returns. Selectors ask it for capabilities before anything is trained."""
    window: ClassVar[int]
    """How many pool items a round scores at most."""
    lookahead: ClassVar[int] = 500
    """How many items a round ranks at least, and prepares suggestions for."""

    partial: ClassVar[bool] = False
    """Whether it learns from partial labels and predicts them, so that the task's partial form judges it."""

    formerly: ClassVar[tuple[tuple[str, Json], ...]] = ()
    """Options that are newer than some model files, each with the value that those were made with."""

    resource_help: ClassVar[str | None] = None
    """What a user's own text can tell this learner, such as head rules. None if it takes no such text."""

    _resource: str = PrivateAttr("")

    def with_resource(self, text: str) -> Self:
        """This learner with the user's text, checked. A model keeps what it needs of it."""
        if not text.strip():
            return self
        self.check_resource(text)
        learner = self.model_copy()
        learner._resource = text
        return learner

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


class Format(Protocol):
    name: str
    suffixes: Sequence[str]
    """The first is given to exports."""

    def read(self, source: "Source", task: Task, options: ReadOptions) -> Iterator[Record]: ...

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]: ...

    def lacks(self, task: Task) -> str:
        """One sentence on what a written file cannot hold, or nothing if it holds everything."""
