"""The part of a task that reads, writes and takes apart its labels."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence

from skimcoat.models.patches import Patch
from skimcoat.models.structures import Json, Label, Unit
from skimcoat.models.tasks.names import read_name


class Codec(ABC):
    completion_advice = ""
    """What someone in a project can do about a label that `check_complete` refuses."""
    word_keys: Mapping[str, type] = {}
    """Where `write` gives an object for each word: its keys, and the types of their values."""
    has_function_tags = False
    name_separator: str | None = None
    """Between the names that a lead types. None is white space, which no name can then hold."""

    @abstractmethod
    def read(self, value: Json, tokens: Sequence[str]) -> Label:
        """Check a label in its JSON form. Labels that mean the same come out equal."""

    def unread(self, value: Json, tokens: Sequence[str]) -> Label:
        """For a value of `write`'s that is only going to be written again. Reading it may be put off."""
        return self.read(value, tokens)

    @abstractmethod
    def write(self, label: Label) -> Json: ...

    @abstractmethod
    def units(self, label: Label) -> list[Unit]:
        """The decisions that make up a label."""

    @abstractmethod
    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> Label:
        """The label that has these exact units, given from left to right and outermost first."""

    def read_partial(self, value: Json, tokens: Sequence[str]) -> Label:
        """As `read`, with null cells where the task allows them. `names` and `with_names` take it too."""
        return self.read(value, tokens)

    def write_partial(self, partial: Label) -> Json:
        return self.write(partial)

    def completed(self, partial: Label, label: Label) -> Label:
        """The label, with the partial one's cells in place of its own."""
        return partial

    def restricted(self, label: Label, names: Container[str]) -> Label | None:
        """A suggestion, complete or partial, without any other names. None if nothing is left to offer."""
        return label if all(name is None or name in names for name in self.names(label)) else None

    def check_tokens(self, tokens: Sequence[str]) -> None:
        """Refuse tokens that cannot be an item of this task."""
        return

    def check_complete(self, label: Label, tokens: Sequence[str] = ()) -> None:
        """Refuse a label that `read` takes, but that a project must not store.

        It leaves too much open, or breaks its scheme's rules. With the tokens, a message can quote them.
        """
        return

    def names(self, label: Label) -> Iterable[str]:
        """The members of the label set that a label uses."""
        return (unit.name for unit in self.units(label))

    def naming(self, labels: Iterable[Label | None]) -> tuple[int, int]:
        """Of the units that can be written without a name, how many have one and how many do not."""
        return 0, 0

    def exact_units(self, label: Label) -> list[Unit]:
        """The units, outermost first, with whatever a name carries beyond the label set: NP-SBJ for NP."""
        return self.units(label)

    def searched_units(self, label: Label) -> list[Unit]:
        """The units, outermost first, with any further attributes that a search can ask for."""
        return self.units(label)

    def clash(self, earlier: tuple[int, int], later: tuple[int, int]) -> bool:
        """Whether a label cannot have units over both of these ranges of tokens, which are sorted."""
        return later[0] < earlier[1]

    def renamed(self, label: Label, names: Mapping[Unit, str]) -> Label:
        """The label with other names for some of its units. Override it if `from_units` needs the tokens."""
        return self.from_units([unit.named(names.get(unit, unit.name)) for unit in self.units(label)], ())

    def with_names(self, label: Label, names: Mapping[str, str]) -> Label:
        """The label with some names replaced wherever they stand, even outside its units."""
        return self.renamed(label, {unit: names.get(unit.name, unit.name) for unit in self.units(label)})

    def patched(self, label: Label, tokens: Sequence[str], patch: Patch) -> Label | None:
        """None unless the label has what the patch found, and can take exactly what it proposes."""
        units = self.units(label)
        if not patch.fits(units):
            return None
        wanted = set(units).difference(patch.found).union(patch.proposed)
        try:
            if patch.only_renames:
                result = self.renamed(label, {old: new.name for old, new in zip(*patch, strict=True)})
            elif self.from_units(units, tokens) == label:
                result = self.from_units(sorted(wanted), tokens)
            else:
                return None  # The label holds more than its units say, which rebuilding it would lose.
            result = self.read(self.write(result), tokens)
        except (ValueError, LookupError):
            return None
        return result if set(self.units(result)) == wanted else None

    def keeps(self, label: Label, patches: Iterable[Patch]) -> bool:
        """Whether the label has all that these patches, one after another, have put there."""
        required: set[Unit] = set()
        for patch in patches:
            required = required.difference(patch.found).union(patch.proposed)
        return required.issubset(self.units(label))

    def check_rename(self, old: str, new: str) -> None:
        """Refuse a rename or merge that the two names alone show to be wrong."""
        return

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        """Check a project's label set. An empty result leaves the set to be learned."""
        return list(dict.fromkeys(read_name(name, "label") for name in names))

    def searchable_names(self, label_set: Sequence[str]) -> list[str]:
        """The names that a unit can have."""
        return list(label_set)


class TagCodec(Codec):
    """The capability of a label to be written as one tag for each token."""

    @abstractmethod
    def to_tags(self, label: Label, length: int) -> Sequence[str]: ...

    @abstractmethod
    def from_tags(self, tags: Sequence[str]) -> Label: ...

    def opener(self, tag: str) -> str:
        """The tag itself, unless it only continues something: then the tag that opens that.

        A continuing tag may follow only its opener or itself.
        """
        return tag


class ChunkCodec(TagCodec):
    """Its tags are IOB2: a unit may cover several tokens, and a token may lie in no unit."""

    def opener(self, tag: str) -> str:
        return f"B-{tag[2:]}" if tag.startswith("I-") else tag


class TextCodec(Codec):
    """The capability of a label to be names for a whole text, which is never cut. It is a `TextLabel`."""

    exclusive: bool
    """Whether a text has exactly one name."""
