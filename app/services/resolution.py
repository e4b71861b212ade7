"""The one rule for which of an item's annotations is its label."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from skimcoat.app.services.items import Status
from skimcoat.models.structures import Json


class Kind(StrEnum):
    """Kinds of annotation, the weightiest first."""

    RULING = "ruling"
    """A reviewer's or lead's label that settles an item."""
    ANSWER = "answer"
    EXTRA = "extra"
    """An answer that came after its lease had gone to someone else."""
    IMPORT = "import"


OWN_KINDS = (Kind.ANSWER, Kind.EXTRA)
"""What a person gives without having seen other people's labels."""


class Opinion(NamedTuple):
    user_id: int | None
    kind: str
    label: Json
    guessed: bool = False
    """A repair had to guess at part of the label."""


def opinions_of(annotations: Iterable[Any]) -> list[Opinion]:
    return [Opinion(row.user_id, row.kind, row.label, row.guessed) for row in annotations]


def counting(history: Sequence[Opinion]) -> list[int]:
    """The places of the annotations that count, among an item's, oldest first.

    Only the weightiest kind counts, and of that only each person's latest. Of rulings, only the latest.
    """
    for kind in Kind:
        latest = {opinion.user_id: place for place, opinion in enumerate(history) if opinion.kind == kind}
        if places := sorted(latest.values()):
            return places[-1:] if kind is Kind.RULING else places
    return []


def resolve(history: Sequence[Opinion]) -> tuple[Status, Json]:
    """The labels that count must all agree, and not all be guesses, or the item is disputed and has none."""
    decisive = [history[place] for place in counting(history)]
    labels = [opinion.label for opinion in decisive]
    if not labels:
        return Status.UNLABELLED, None
    if any(label != labels[0] for label in labels) or all(opinion.guessed for opinion in decisive):
        return Status.DISPUTED, None
    return Status.LABELLED, labels[0]
