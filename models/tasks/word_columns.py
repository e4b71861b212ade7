"""The part of a task whose labels say several things of each word, which are searched and fixed apart."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from skimcoat.models.errors import InputError
from skimcoat.models.patches import Patch
from skimcoat.models.structures import Label

NO_VALUE = "_"
"""Stands for an empty cell, as in CoNLL-U."""


class CellChange(NamedTuple):
    patch: Patch
    old: str
    """What it replaces, as a preview shows it."""


Setter = Callable[[Label, int], CellChange | None]
"""Sets a cell of the word with this index. None if it has the value already, or cannot take it."""


class WordColumns:
    """For labels that have no such columns.

    In those that do, every unit covers one word. A column's value is a unit's name or one of its attributes,
    and a word's head is a unit's target.
    """

    titles: Mapping[str, str] = {}
    """What the pages call each column."""
    note = ""
    """On the words that a fix leaves alone."""

    def column_of(self, name: str) -> str | None:
        """The column that a member of the label set belongs in."""
        return None

    def column_to_set(self, searched_name: str, value: str) -> str | None:
        """For a fix that names none."""
        return self.column_of(searched_name or value)

    def names_in(self, column: str, label_set: Iterable[str]) -> list[str]:
        return [name for name in label_set if self.column_of(name) == column]

    def setter(self, column: str, text: str) -> Setter:
        """Refuses a value that a fix cannot put in the column."""
        raise InputError("These labels have no columns to set. Leave out column, and give a name.")
