"""A stretch of an item in its context, as searches, previews of changes and likely mistakes show it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import BaseModel, Field

from skimcoat.app.services.corpus.items import Item, Side
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label, Unit
from skimcoat.models.text.direction import Direction, direction_of

EXAMPLES = 10


def is_none(value: object) -> bool:
    return value is None


class NamedUnit(BaseModel):
    start: int
    end: int
    name: str
    target: int | None = Field(
        None, exclude_if=is_none, description="The index of an arc's head. The root has none."
    )
    attributes: dict[str, str] | None = Field(
        None, exclude_if=is_none, description="A word's lemma and feats, or a phrase's function_tags."
    )

    @classmethod
    def of(cls, unit: Unit) -> "NamedUnit":
        return cls(**unit._asdict(), target=unit.target, attributes=dict(unit.attributes) or None)


def covered_words(units: Iterable[NamedUnit]) -> list[int]:
    """Arcs that change together need not be next to each other."""
    return sorted({index for unit in units for index in range(unit.start, unit.end)})


class Snippet(BaseModel):
    item: int
    role: Side
    tokens: list[str]
    start: int
    end: int = Field(description="Token positions, the end excluded.")

    @classmethod
    def of(cls, item: Item, start: int, end: int, **more: Any) -> Self:
        return cls(item=item.id, role=Side(item.role), tokens=item.tokens, start=start, end=end, **more)

    @property
    def direction(self) -> Direction:
        return direction_of(self.tokens)


class Example(Snippet):
    name: str


class Preview(BaseModel):
    items: int
    units: int
    evaluation_items: int
    examples: list[Example]
    as_of: int = Field(description="Send it with the change, so that later work is not overwritten.")

    @classmethod
    def of(cls, targets: Iterable[tuple[Item, Sequence[Unit]]], as_of: int, **more: Any) -> Self:
        """Of a change to these units."""
        preview = cls(items=0, units=0, evaluation_items=0, examples=[], as_of=as_of, **more)
        for item, units in targets:
            preview.items += 1
            preview.units += len(units)
            preview.evaluation_items += item.role == Side.EVALUATION
            for unit in units[: EXAMPLES - len(preview.examples)]:
                preview.examples.append(Example.of(item, unit.start, unit.end, name=unit.name))
        return preview


def check_replaces(task: Task, label: Label, tokens: Sequence[str], unit: Unit, name: str) -> None:
    """Refuses a name of another sort than the unit's, such as a tag for a phrase."""
    codec = task.codec
    try:
        result = codec.read(codec.write(codec.renamed(label, {unit: name})), tokens)
        fits = set(codec.units(result)) == {
            unit.named(name) if each == unit else each for each in codec.units(label)
        }
    except InputError:
        fits = False
    if not fits:
        raise InputError(
            f"{quoted(name)} cannot take the place of {quoted(unit.name)}. Choose a label of the same kind."
        )
