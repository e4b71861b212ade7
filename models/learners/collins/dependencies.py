"""Readable descriptions of the unlexicalised events that generate a tree."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skimcoat.models.capabilities import Event
from skimcoat.models.kernels.parser.states import (
    CONJUNCTION,
    LEFT,
    NOTHING,
    OTHER,
    RIGHT,
    SEPARATOR,
    VERB_BETWEEN,
)
from skimcoat.models.learners.collins.counts import Counts
from skimcoat.models.learners.collins.events import Name, events_of
from skimcoat.models.learners.collins.preparation import BASE, SUBJECTLESS, Symbol
from skimcoat.models.learners.collins.rules import Rules
from skimcoat.models.structures import Tree

SIDES = {RIGHT: "after", LEFT: "before"}
_NEIGHBOURS = {NOTHING: "", CONJUNCTION: ", beyond a conjunction", SEPARATOR: ", beyond a separator"}
EDGES = {RIGHT: "ends", LEFT: "starts"}
OUTERMOST = {NOTHING: "its head", CONJUNCTION: "a conjunction", SEPARATOR: "a separator", OTHER: "a modifier"}
DISTANCES = {
    neighbour | between: text + (", across a predicate" if between else "")
    for neighbour, text in (_NEIGHBOURS | {OTHER: ", at a distance"}).items()
    for between in (0, VERB_BETWEEN)
}


def events_in(tree: Tree, rules: Rules) -> list[Event]:
    """The distinct ones."""
    # Past the cache, which is for labelled trees.
    numbered, tables = events_of.__wrapped__(tree, rules)
    names = list(map(spelled, numbered))
    found = [_of_head(row, names) for row in tables["heads"].tolist()]
    for row in tables["modifiers"].tolist():
        found += _of_modifier(row, names)
    return list(dict.fromkeys(found))


def count_labelled(counts: Counts) -> Counter[Event]:
    labels = list(map(spelled, counts.symbols))
    seen = Counter[Event]()
    for row in counts.tables["heads"].tolist():
        seen[_of_head(row, labels)] += row[-1]
    for row in counts.tables["modifiers"].tolist():
        for event in _of_modifier(row, labels):
            seen[event] += row[-1]
    return seen


def _of_head(row: Sequence[int], labels: Sequence[str]) -> Event:
    parent, child, tag = (labels[index] for index in row[:3])
    return Event(f"{parent} headed by {with_tag(child, tag)}")


def _of_modifier(row: Sequence[int], labels: Sequence[str]) -> Iterator[Event]:
    """Frames are left out: a parse has no function tags, so its arguments cannot be told from it."""
    parent, child, label, tag = (labels[row[column]] for column in (0, 1, 7, 9))
    context = f"{SIDES[row[4]]} {child} in {parent}"
    yield Event(f"{label} {context}", level=0)
    yield Event(f"{with_tag(label, tag)} {context}{DISTANCES[row[5]]}", level=1)


def with_tag(label: str, tag: str) -> str:
    return label if label == tag else f"{label} ({tag})"


def spelled(name: Name) -> str:
    if not isinstance(name, Symbol):
        return ""
    text = name.name or "an unlabelled top"
    return f"{name.variant} {text}" if name.variant in (BASE, SUBJECTLESS) else text
