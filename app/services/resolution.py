"""The one rule for which of an item's annotations is its label."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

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


class Opinion(NamedTuple):
    user_id: int | None
    kind: str
    label: Json


def resolve(history: Iterable[Opinion]) -> tuple[Status, Json]:
    """From an item's annotations, oldest first.

    Only the weightiest kind counts, and of that only each person's latest. The latest
    ruling stands. Otherwise the labels must all agree, or the item is disputed and has no label.
    """
    latest: dict[tuple[int | None, str], Opinion] = {}
    for opinion in history:
        latest.pop(opinion[:2], None)
        latest[opinion[:2]] = opinion
    for kind in Kind:
        if labels := [opinion.label for opinion in latest.values() if opinion.kind == kind]:
            if kind is Kind.RULING or all(label == labels[-1] for label in labels):
                return Status.LABELLED, labels[-1]
            return Status.DISPUTED, None
    return Status.UNLABELLED, None
