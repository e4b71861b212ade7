"""A project's label set, and who may add to it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum

from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.protocols import Task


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


def check_is_category(task: Task, name: str, known: Sequence[str]) -> None:
    """Refuse a name such as NP-SBJ, which a label set would hold as NP, so that nobody tries to add it."""
    if name not in known:
        try:
            category = next(iter(task.codec.read_label_set([name])), name)
        except InputError:
            return
        if category in known and name.startswith(category):
            raise InputError(
                f"Give the category alone: {quoted(category)}, not {quoted(name)}. "
                "To find a function tag, use the search's field for it. To change one, use the editor."
            )


def allowed_names(task: Task, names: Iterable[str]) -> list[str]:
    """Those that a label set can hold. A file whose labels are set aside may have any."""
    allowed = []
    for name in names:
        with suppress(InputError):
            task.codec.read_label_set([name])
            allowed.append(name)
    return allowed


def extended(known: Sequence[str], names: Iterable[str]) -> list[str]:
    return [*known, *sorted(set(names).difference(known))]
