"""Searching by words, by the name of a unit, by structure, or by several of these."""

from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, field_validator
from sqlalchemy import Connection

from skimcoat.app.services.corpus.arrays import Numbers, joined
from skimcoat.app.services.corpus.items import Item, Status, items_by_id
from skimcoat.app.services.corpus.word_index import Matches, find_words
from skimcoat.app.services.projects.label_sets import check_is_category
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.review.previews import NamedUnit, Snippet
from skimcoat.app.services.review.structure import Structure, Words, check_has_trees
from skimcoat.app.services.review.unit_index import Units, current_units
from skimcoat.app.services.text import Text
from skimcoat.models.errors import InputError, unknown
from skimcoat.models.protocols import Task
from skimcoat.models.structures import FUNCTION_TAGS, Json, Unit


class Scope(StrEnum):
    LABELLED = "labelled"
    ALL = "all"


class Search(Structure):
    words: Text = Field("", max_length=2000, description="A word, or words in a row with spaces between.")
    name: Text = Field("", description="A member of the label set, or ( ) for unlabelled phrases.")
    function_tag: Text = Field(
        "", max_length=200, description="In trees: one that the phrase has, such as SBJ."
    )
    scope: Scope = Scope.LABELLED
    match_case: bool = False
    patterns: bool = Field(False, description="In words, * stands for any characters, and \\* for a star.")

    @field_validator("function_tag")
    @classmethod
    def _bare(cls, tag: str) -> str:
        return tag.strip().removeprefix("-")

    @property
    def empty(self) -> bool:
        return not (self.words.strip() or self.name or self.function_tag or self.by_structure)

    def takes_function_tags(self, tags: str) -> bool:
        return not self.function_tag or self.function_tag.casefold() in tags.casefold().split()

    def takes(self, unit: Unit) -> bool:
        tags = dict(unit.attributes).get(FUNCTION_TAGS, "")
        return self.name in ("", unit.name) and self.takes_function_tags(tags)


class PagedSearch(Search):
    offset: int = Field(0, ge=0, le=10**12)
    limit: int = Field(50, ge=1, le=500)


class Hit(Snippet):
    status: Status
    label: Json = Field(exclude=True)
    unit: NamedUnit | None = Field(description="What a fix would rename: the smallest unit around the hit.")


class Concordance(BaseModel):
    total: int
    items: int
    names: dict[str, int] = Field(description="The hits that the same words have with each name.")
    hits: list[Hit]


class Found(NamedTuple):
    places: Numbers
    """[hits, 3] item, start and end, in import order."""
    names: dict[str, int]


def concordance(connection: Connection, project: Project, search: PagedSearch) -> Concordance:
    places, names = find_hits(connection, project, search)
    shown = places[search.offset : search.offset + search.limit].tolist()
    rows = items_by_id(connection, (item for item, _, _ in shown))
    units = {item: units_of(project.task, row) for item, row in rows.items()}
    hits = [
        Hit.of(
            rows[item],
            start,
            end,
            status=rows[item].status,
            label=rows[item].label,
            unit=NamedUnit.of(unit) if (unit := unit_at(units[item], start, end, search)) else None,
        )
        for item, start, end in shown
    ]
    return Concordance(
        total=len(places),
        items=np.count_nonzero(np.diff(places[:, 0], prepend=-1)),
        names=names,
        hits=hits,
    )


def units_of(task: Task, item: Item) -> list[Unit]:
    return [] if item.label is None else task.codec.searched_units(task.codec.read(item.label, item.tokens))


def unit_at(units: Iterable[Unit], start: int, end: int, search: Search) -> Unit | None:
    """The innermost unit that covers a hit."""
    around = [unit for unit in units if unit.start <= start and end <= unit.end and search.takes(unit)]
    return min(reversed(around), key=lambda unit: unit.end - unit.start, default=None)


def find_hits(connection: Connection, project: Project, search: Search) -> Found:
    """With a name, the hits are the units of that name which hold the words, or lie within them."""
    if search.empty:
        raise InputError("Give words to search for, a name from the label set, or both.")
    if search.name and search.name not in project.unit_names:
        check_is_category(project.task, search.name, project.labels)
        raise unknown("label", search.name, project.labels)
    check_has_trees(project, search)
    find = partial(find_words, connection, project, match_case=search.match_case)
    matches = find(search.words, patterns=search.patterns)
    units = current_units(connection, project)
    chosen = np.flatnonzero(np.isin(units.items, matches.items))
    if search.by_structure:
        words = Words(project, units, search.match_case, partial(find, patterns=True))
        chosen = chosen[words.units_of(search)[chosen]]
    if search.function_tag:
        chosen = _with_function_tag(project, units, chosen, search)
    if matches.starts:
        chosen = _at_words(units, chosen, matches)
    counts = np.bincount(units.codes[chosen], minlength=len(units.names)).tolist()
    names = {name: n for name, n in sorted(zip(units.names, counts, strict=True), key=lambda e: -e[1]) if n}
    if search.name:
        chosen = chosen[np.array([name == search.name for name in units.names], bool)[units.codes[chosen]]]
        places = _places_of(units, chosen)
    elif search.by_structure or search.function_tag:
        places = _places_of(units, chosen)
        places = places[np.diff(places, axis=0, prepend=-1).any(axis=1)]  # A word has several units.
    else:
        places = _places(matches)
        if search.scope is Scope.LABELLED:
            places = places[np.isin(places[:, 0], units.labelled)]
    return Found(places[np.lexsort((places[:, 1], places[:, 0]))], names)


def _with_function_tag(project: Project, units: Units, chosen: Numbers, search: Search) -> Numbers:
    if not project.task.codec.has_function_tags:
        raise InputError(f"A project for {project.task.public_name} has no function tags. Leave it out.")
    values, codes = units.attribute(FUNCTION_TAGS)
    taken = np.flatnonzero(list(map(search.takes_function_tags, values)))
    return chosen[np.isin(codes[chosen], taken)]


def _at_words(units: Units, chosen: Numbers, matches: Matches) -> Numbers:
    firsts = matches.offsets[np.searchsorted(matches.items, units.items[chosen])]
    starts, ends = firsts + units.starts[chosen], firsts + units.ends[chosen]
    touched = np.zeros(len(chosen), bool)
    for length, found in matches.starts.items():
        # One holds the other just when the words start between these two.
        low, high = np.minimum(starts, ends - length), np.maximum(starts, ends - length)
        touched |= np.searchsorted(found, low) < np.searchsorted(found, high, "right")
    return chosen[touched]


def _places_of(units: Units, chosen: Numbers) -> Numbers:
    return np.column_stack([column[chosen] for column in (units.items, units.starts, units.ends)])


def _places(matches: Matches) -> Numbers:
    firsts = joined(matches.starts.values())
    lengths = joined(np.full(len(found), length) for length, found in matches.starts.items())
    owners = np.searchsorted(matches.offsets, firsts, "right") - 1
    starts = firsts - matches.offsets[owners]
    return np.column_stack((matches.items[owners], starts, starts + lengths))
