"""A project's label set, and who may add to it."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from skimcoat.models.errors import InputError, unknown


class LabelsFrom(StrEnum):
    LEAD = "lead"
    """The lead gave the set, and nothing else adds to it."""
    FILES = "files"
    """Imported files add to the set. Annotators keep to it."""
    ANNOTATORS = "annotators"
    """Neither the lead nor a file has given a set, so it is whatever annotators have used."""


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    allowed = set(known)
    for name in names:
        if name not in allowed:
            raise InputError(
                f"{unknown('label', name, known)} A lead can add labels in the project's settings."
            )


def extended(known: Sequence[str], names: Iterable[str]) -> list[str]:
    return [*known, *sorted(set(names).difference(known))]
