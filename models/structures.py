"""The frozen values that tasks, models and formats pass around."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = Any
Label: TypeAlias = Any
"""A task's own form of a label: "noun" or "verb", a tuple of tags, a tuple of `Span`, a `Tree`."""


class Outside(NamedTuple):
    """A label that another model or a file suggests."""

    source: str
    label: Label
    confidence: float | None = None
    partial: bool = False
    """Whether it leaves cells open. Those that it fills are taken as given. See `Codec.read_partial`."""


class Sentence(NamedTuple):
    """What a model is shown. An attachment item is a sentence of four tokens: see `Quad`."""

    tokens: tuple[str, ...]
    tags: tuple[str, ...] | None = None
    """Part-of-speech tags supplied with the words, for models that take them as input."""
    outside: tuple[Outside, ...] = ()
    """One for each source, the newest first."""


class Quad(NamedTuple):
    verb: str
    noun: str
    preposition: str
    object: str


class Span(NamedTuple):
    """An entity over token positions, `end` excluded."""

    start: int
    end: int
    type: str


class TextLabel(NamedTuple):
    """The classes of a whole text."""

    names: tuple[str, ...]
    """Sorted, and each once."""
    length: int
    """The text's tokens, all of which each class covers."""

    @classmethod
    def of(cls, names: Iterable[str], length: int) -> "TextLabel":
        return cls(tuple(sorted(set(names))), length)


class Unit(NamedTuple):
    """One decision within a label, over token positions: an attachment, a token's tag, a span or a phrase."""

    start: int
    end: int
    name: str
    """A member of the label set."""

    @property
    def target(self) -> int | None:
        """The token that it points to, as an arc does to its head. See `DetailedUnit`."""
        return None

    @property
    def attributes(self) -> tuple[tuple[str, str], ...]:
        """Further keys and values, such as a lemma, sorted by key. See `DetailedUnit`."""
        return ()

    def named(self, name: str) -> "Unit":
        return tuple.__new__(type(self), (self.start, self.end, name, *self[3:]))

    @staticmethod
    def from_json(value: Json) -> "Unit":
        """From the list that `json.dumps` makes of a unit."""
        return Unit(*value) if len(value) == len(Unit._fields) else DetailedUnit(*value)


class DetailedUnit(Unit):
    """A unit with a target or attributes. It is a tuple of five, so these count in equality and in JSON."""

    __slots__ = ()

    def __new__(
        cls, start: int, end: int, name: str, target: int | None = None, attributes: Json = ()
    ) -> "DetailedUnit":
        """`attributes` is a mapping, or pairs."""
        return tuple.__new__(cls, (start, end, name, target, tuple(sorted(dict(attributes).items()))))

    target = property(itemgetter(3))
    attributes = property(itemgetter(4))

    def __repr__(self) -> str:
        return f"DetailedUnit{tuple(self)!r}"


FUNCTION_TAGS = "function_tags"
"""The attribute that has a phrase's function tags, with spaces between."""
UNLABELLED = "( )"
"""The name of a unit that a partial label leaves without one. No label can be spelt so."""


class Tree(NamedTuple):
    """A phrase over its children, or a leaf: a tag over a word. Labels keep their function tags."""

    label: str
    """Empty for an unlabelled phrase."""
    children: tuple["Tree", ...] = ()
    word: str | None = None
    """Set on leaves alone, with no escapes."""
    silent: bool = False
    """Marks a leaf that holds no token: an empty element, or an ID or CODE node."""


class Constituent(NamedTuple):
    """A phrase over token positions, `end` excluded."""

    start: int
    end: int
    category: str | None
    """A label without its function tags. In a constraint, None stands for any."""


class WordLabel(NamedTuple):
    """What a dependency tree says of one word."""

    head: int
    """Counts from 1. 0 is the root."""
    relation: str
    upos: str
    lemma: str | None = None
    feats: str | None = None
    """Sorted as UD sorts them. None for a word without any."""
    xpos: str | None = None


class GivenCells(NamedTuple):
    """The cells of a `WordLabel` that a person or a file has set. None leaves one open."""

    head: int | None = None
    relation: str | None = None
    upos: str | None = None
    lemma: str | None = None
    feats: str | None = None
    """Empty for a word that is known to have none."""


NEWLINE = "newline"
"""The key of a record that begins a line within its paragraph."""
PLACE_KEYS = ("text", "offset", "paragraph", NEWLINE, "document")
"""A record's text, and where that stands."""


@dataclass(frozen=True, slots=True)
class Record:
    """One item of a file."""

    tokens: tuple[str, ...]
    label: Label | None = None
    id: str | int | None = None
    extra: Mapping[str, Json] = field(default_factory=dict)
    """Whatever else the file held, as the further keys of a JSONL record: text, document, tags, role…"""
    line: int = field(default=0, compare=False)
    """Where the item starts in its file, for messages."""

    @property
    def sentence(self) -> Sentence:
        tags = self.extra.get("tags")
        return Sentence(self.tokens, tuple(tags) if tags else None)

    def kept(self, *keys: str) -> dict[str, Json]:
        """Those of these further keys that the record has."""
        return {key: self.extra[key] for key in keys if key in self.extra}


class Suggestion(NamedTuple):
    """A model's label for an annotator to correct, with what the task's editor needs to guide them."""

    label: Label | None
    hints: Mapping[str, Json]
