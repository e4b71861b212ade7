"""What a format may offer beyond `Format`: a signature, reading without writing, and schemes of tags."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Protocol, runtime_checkable

from skimcoat.models.errors import InputError
from skimcoat.models.formats.lines import Source
from skimcoat.models.protocols import Format, Holds, ReadOptions, Task
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from skimcoat.models.tasks.task import writes_tags


class Match(IntEnum):
    """How well a file fits a format. The best match is read, and equal ones are a question."""

    NONE = 0
    POSSIBLE = 1
    """Nothing speaks against it."""
    LAYOUT = 2
    """Its lines are laid out in this way."""
    SYNTAX = 3
    """It has this format's own punctuation or header."""
    DECLARED = 4
    """Its suffix or its first bytes say so. No further format is asked."""


@runtime_checkable
class Recognisable(Protocol):
    title: str
    """What such a file holds, for a question."""

    def recognises(self, source: Source, task: Task, options: ReadOptions) -> Match: ...


@runtime_checkable
class WritesSchemes(Protocol):
    def with_scheme(self, scheme: str) -> Format: ...


def takes_unread(writer: Format) -> bool:
    """Whether it can write the labels of `Codec.unread`."""
    return getattr(writer, "takes_unread", False)


def reads_tags(task: Task) -> bool:
    """Whether tagged or raw sentences can be this task's items, as they are or by way of another task."""
    return any(map(writes_tags, (task, *(TASKS[name] for name in task.sources))))


class ReadOnly:
    """The base of a format that is never written, and so is in no task's `formats`."""

    name: str
    holds = Holds.NO_MORE

    def reads(self, task: Task) -> bool:
        return writes_tags(task)

    def lacks(self, task: Task) -> str:
        return f"The format {self.name} is only read."

    def write(self, records: Iterable[Record], task: Task) -> Iterator[str]:
        raise InputError(self.lacks(task))
