"""A label's units laid over its words, for a template to draw."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Unit


class Mark(NamedTuple):
    name: str
    differs: bool


class Word(NamedTuple):
    text: str
    opens: list[Mark]
    own: list[Mark]
    """The units over this word alone, innermost first."""
    closes: list[Mark]


def mark_units(
    tokens: Sequence[str], units: Iterable[Unit], start: int, end: int, unusual: Collection[Unit] = ()
) -> list[Word]:
    words = [Word(token, [], [], []) for token in tokens[start:end]]
    for unit in units:
        mark = Mark(unit.name, unit in unusual)
        first, last = words[unit.start - start], words[unit.end - 1 - start]
        if first is last:
            first.own.insert(0, mark)
        else:
            first.opens.append(mark)
            last.closes.insert(0, mark)
    return words


def mark_label(task: Task, tokens: Sequence[str], label: Json, beside: Json = None) -> list[Word]:
    """Units that the label `beside` lacks are marked as differing."""
    units = task.exact_units(task.read_label(label, tokens))
    usual = units if beside is None else task.exact_units(task.read_label(beside, tokens))
    return mark_units(tokens, units, 0, len(tokens), set(units).difference(usual))
