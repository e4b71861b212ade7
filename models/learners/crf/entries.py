"""A lead's lexicon or gazetteer, as text: on each line, one or more words and then their label."""

from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.tasks.names import read_name

_MAX_WORDS = 20


class Entry(NamedTuple):
    words: tuple[str, ...]
    name: str


def read_entries(text: str) -> list[Entry]:
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        if fields := line.split():
            try:
                entries.append(_entry(fields))
            except InputError as error:
                raise InputError(f"The lexicon, line {number}: {error}") from None
    return entries


def _entry(fields: list[str]) -> Entry:
    *words, name = fields
    if not words or name == "_":
        raise InputError(f"{quoted(fields[0])} has no label. Write the words and then their label: Oslo LOC")
    if len(words) > _MAX_WORDS:
        raise InputError(f"{len(words)} words, where an entry has {_MAX_WORDS} at most. Give each a line.")
    return Entry(tuple(words), read_name(name, "label"))
