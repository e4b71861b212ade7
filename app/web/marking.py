"""A label's units laid over its words, for a template to draw."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skimcoat.models.protocols import Task
from skimcoat.models.structures import UNLABELLED, Json, Unit


class Mark(NamedTuple):
    name: str
    differs: bool


@dataclass
class Word:
    text: str
    differs: bool
    opens: list[Mark] = field(default_factory=list)
    tag: Mark | None = None
    closes: int = 0


def mark_units(
    task: Task,
    tokens: Sequence[str],
    units: Iterable[Unit],
    start: int,
    end: int,
    unusual: Collection[Unit] = (),
) -> list[Word]:
    """Where every word has a unit of its own, that one follows the word. All others are brackets."""
    differing = {place for unit in unusual for place in range(unit.start, unit.end)}
    words = [Word(tokens[place], place in differing) for place in range(start, end)]
    for unit in reversed(list(units)):
        mark = Mark("" if unit.name == UNLABELLED else unit.name, unit in unusual)
        first, last = words[unit.start - start], words[unit.end - 1 - start]
        if first is last and first.tag is None and (task.fixed_units or task.nested_units):
            first.tag = mark
        else:
            first.opens.insert(0, mark)
            last.closes += 1
    return words


def mark_label(task: Task, tokens: Sequence[str], label: Json, beside: Json = None) -> list[Word]:
    """Marks where it differs from the label `beside`."""
    units = task.exact_units(task.read_label(label, tokens))
    usual = units if beside is None else task.exact_units(task.read_label(beside, tokens))
    return mark_units(task, tokens, units, 0, len(tokens), set(units).symmetric_difference(usual))
