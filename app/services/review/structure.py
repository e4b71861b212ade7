"""Searching trees by structure: a word, its head, and a dependent that it has or lacks."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from skimcoat.app.services.corpus.arrays import Numbers
from skimcoat.app.services.corpus.word_index import Matches
from skimcoat.app.services.corpus.word_patterns import WILDCARD, Flags, matching
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.review.unit_index import Places, Units
from skimcoat.app.services.text import Text
from skimcoat.models.errors import InputError, unknown
from skimcoat.models.tasks.word_columns import NO_VALUE

ROLES = ("", "head_", "dependent_")
"""The prefixes of the fields about the word itself, its head and its dependent."""
_NOT = "!"

_Condition = Annotated[Text, Field(max_length=200)]


class Structure(BaseModel):
    form: _Condition = Field("", description="Of the word. In all of these, * stands for any characters.")
    lemma: _Condition = Field("", description="_ for none.")
    upos: _Condition = Field("", description="NOUN, or either of NOUN|PROPN, or any but !PUNCT.")
    feats: _Condition = Field("", description="All of Case=Nom|Number, and none of !Poss. _ for none.")
    relation: _Condition = Field("", description="As upos. nsubj* takes in its subtypes.")
    head_form: _Condition = ""
    head_lemma: _Condition = ""
    head_upos: _Condition = ""
    head_feats: _Condition = ""
    head_relation: _Condition = ""
    head_side: Literal["", "before", "after"] = Field("", description="Where the head stands.")
    dependent_form: _Condition = ""
    dependent_lemma: _Condition = ""
    dependent_upos: _Condition = ""
    dependent_feats: _Condition = ""
    dependent_relation: _Condition = ""
    dependent: Literal["has", "lacks"] = Field("has", description="Whether the word has such a dependent.")

    @property
    def by_structure(self) -> bool:
        return any(
            getattr(self, name).strip() != each.default for name, each in Structure.model_fields.items()
        )

    def conditions(self, role: str) -> dict[str, str]:
        """By column."""
        columns = ("form", "lemma", "upos", "feats", "relation")
        return {column: text for column in columns if (text := getattr(self, role + column).strip())}


def check_has_trees(project: Project, wanted: Structure) -> None:
    if wanted.by_structure and not project.task.word_columns.titles:
        raise InputError(
            f"A project for {project.task.public_name} has no dependency trees to search by structure. "
            "Give words, which may be patterns, or a name."
        )


class Words:
    """The words of all labelled items, in the order of their units."""

    def __init__(
        self, project: Project, units: Units, match_case: bool, find_form: Callable[[str], Matches]
    ) -> None:
        self._project, self._units, self._match_case, self._find_form = project, units, match_case, find_form
        opens = (np.diff(units.items, prepend=-1) != 0) | (np.diff(units.starts, prepend=-1) != 0)
        self._firsts = np.flatnonzero(opens)
        self._of_unit = np.cumsum(opens) - 1
        arcs = np.flatnonzero(units.targets)
        self._dependents: Numbers = self._of_unit[arcs]
        self._heads: Numbers = self._dependents + units.targets[arcs] - 1 - units.starts[arcs]

    def units_of(self, wanted: Structure) -> Flags:
        """[units] whether each is of a word that has the structure."""
        word, head, dependent = map(wanted.conditions, ROLES)
        found = self._meeting(word)
        if head or wanted.head_side:
            arcs = self._meeting(head)[self._heads]
            if wanted.head_side:
                arcs &= (self._heads < self._dependents) == (wanted.head_side == "before")
            found &= self._flags(self._dependents[arcs])
        if dependent or wanted.dependent == "lacks":
            has = self._flags(self._heads[self._meeting(dependent)[self._dependents]])
            found &= has if wanted.dependent == "has" else ~has
        return np.asarray(found[self._of_unit])

    def _flags(self, words: Numbers) -> Flags:
        flags = np.zeros(len(self._firsts), bool)
        flags[words] = True
        return flags

    def _meeting(self, conditions: dict[str, str]) -> Flags:
        found = np.ones(len(self._firsts), bool)
        for column, text in conditions.items():
            if column == "form":
                found &= self._with_form(text)
            elif column == "lemma":
                found &= self._with_lemma(text)
            elif column == "feats":
                for flags in self._with_features(text):
                    found &= flags
            else:
                found &= self._with_name(column, text)
        return found

    def _with_form(self, text: str) -> Flags:
        matches, item_ids = self._find_form(text), self._units.items[self._firsts]
        # An item that has been deleted gets another's place, and is left out by the caller.
        offsets = np.append(matches.offsets, 0)[np.searchsorted(matches.items, item_ids)]
        return np.isin(offsets + self._units.starts[self._firsts], matches.starts[1])

    def _with_name(self, column: str, text: str) -> Flags:
        columns, names = self._project.task.word_columns, self._units.names
        known, listed = columns.names_in(column, self._project.labels), np.zeros(len(names), bool)
        for name in _parts(text.removeprefix(_NOT)):
            if WILDCARD not in name and not matching(known, name).any():
                raise unknown(columns.titles[column].lower(), name, known)
            listed |= matching(names, name)
        in_column = np.array([columns.column_of(name) == column for name in names], bool)
        return self._having((listed != text.startswith(_NOT)) & in_column, self._units.codes)

    def _with_lemma(self, text: str) -> Flags:
        values, codes = self._units.attribute("lemma")
        if text == NO_VALUE:
            return ~self._flags(self._of_unit[codes > 0])
        return self._having(matching(values, text, self._match_case), codes)

    def _with_features(self, text: str) -> Iterator[Flags]:
        sets, codes = self._units.attribute("feats")
        pairs = [(code, feature) for code, each in enumerate(sets) for feature in _spellings(each)]
        owners, features = np.array([code for code, _ in pairs], np.int64), [each for _, each in pairs]
        for part in dict.fromkeys(_parts(text)):
            wanted, absent = part.removeprefix(_NOT), part.startswith(_NOT)
            if wanted == NO_VALUE:
                wanted, absent = WILDCARD, not absent
            chosen = owners[matching(features, wanted if "=" in wanted else f"{wanted}={WILDCARD}")]
            yield self._having(np.isin(np.arange(len(sets)), chosen), codes) != absent

    def _having(self, chosen: Flags, codes: Places) -> Flags:
        """The words with a unit whose code is one of the chosen."""
        return self._flags(self._of_unit[chosen[codes]])


def _parts(text: str) -> list[str]:
    return re.findall(r"[^|\s]+", text)


def _spellings(feats: str) -> Sequence[str]:
    """PronType=Int,Rel is found as it is, and by each of its values."""
    features = [feature.partition("=") for feature in _parts(feats)]
    return [f"{name}={each}" for name, _, values in features for each in {values, *values.split(",")}]
