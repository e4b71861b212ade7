"""Fixes: patches to some units of many items, which leave the rest of each sentence open."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import Item, items_by_id
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.changes import (
    Change,
    ChangeKind,
    append_entries,
    get_change,
    record_change,
    set_live,
)
from skimcoat.app.services.ledger.entries import Kind, annotated_since, last_entry, new_entry
from skimcoat.app.services.projects.holds import Hold, LongWrite, long_write
from skimcoat.app.services.projects.label_sets import check_is_category, check_names
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Held, Project, load_project
from skimcoat.app.services.review.previews import Preview, check_replaces
from skimcoat.app.services.review.search import PagedSearch, Scope, Search, find_hits, unit_at
from skimcoat.app.services.review.settling import settle_in_parts
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import Database, in_parts, rows_among
from skimcoat.app.store.tables import items
from skimcoat.models.errors import quoted, unknown
from skimcoat.models.patches import Patch
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label, Unit
from skimcoat.models.tasks.word_columns import Setter
from skimcoat.selection.reasons import counted

_MOST_NAMED = 12


class HitPosition(BaseModel):
    model_config = ConfigDict(frozen=True)

    item: int
    start: int
    end: int


class Fix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    search: Search
    to: Text = Field(
        max_length=1000,
        description="A member of the label set, or the column's value. For feats, Number=Plur sets one "
        "feature and Number= removes it. _ empties a lemma or all features.",
    )
    column: Text = Field(
        "",
        description="For dependencies: relation, upos, lemma or feats. "
        "Needed for a lemma, or to empty a cell.",
    )
    only: list[HitPosition] | None = Field(
        None, description="Some of the search's hits. Left out, all of them."
    )
    as_of: int | None = Field(
        None, ge=0, lt=2**63, description="From the preview. Items annotated since then are left alone."
    )

    @field_validator("search", mode="before")
    @classmethod
    def _no_unknown_condition(cls, search: object) -> object:
        """A misspelt one would be ignored, and the fix would change too much."""
        for key in search if isinstance(search, dict) else ():
            if key not in PagedSearch.model_fields:
                raise unknown("condition", key, Search.model_fields)
        return search


class _Target(NamedTuple):
    item: Item
    patches: list[Patch]
    replaced: list[Unit]
    """Where each patch is, under the name or value that it replaces."""


class _Planned(NamedTuple):
    """What is kept of a target. A fix can have as many as the project has items."""

    label_revision: int
    patches: tuple[Patch, ...]
    names: tuple[str, ...]


def _planned(targets: Iterable[_Target]) -> dict[int, _Planned]:
    """By item. Most patches recur, and are held once."""
    known: dict[Patch, Patch] = {}
    return {
        item.id: _Planned(
            item.label_revision,
            tuple(map(known.setdefault, patches, patches)),
            tuple(sys.intern(unit.name) for unit in replaced),
        )
        for item, patches, replaced in targets
    }


def preview_fix(database: Database, project: Project, fix: Fix) -> Preview:
    with database.read() as connection:
        project = load_project(connection, project.id)
        targets = ((each.item, each.replaced) for each in _targets(connection, project, fix))
        return Preview.of(targets, last_entry(connection, project))


def apply_fix(database: Database, member: Member, fix: Fix) -> Change:
    """The hits are found before the lock is taken. Whatever has changed meanwhile is left alone."""
    with database.read() as connection:
        planned = load_project(connection, member.project.id)
        as_of = last_entry(connection, planned)
        targets = _planned(_targets(connection, planned, fix))
    if not targets:
        nothing = f"No hit has a name other than {quoted(fix.to)}, so there is nothing to change."
        if _column(planned, fix):
            nothing = f"No hit can be changed to {quoted(fix.to)}. {planned.task.word_columns.note}"
        raise Conflict(nothing)
    with long_write(database) as write:
        connection, member = write.connection, replace(member, project=write.lock(planned.id))
        _check_name(member.project, fix)
        skipped = annotated_since(connection, planned, as_of if fix.as_of is None else min(fix.as_of, as_of))
        stamps = select(items.c.id, items.c.label_revision)
        kept = {
            item: targets[item]
            for item, revision in rows_among(connection, stamps, items.c.id, targets)
            if item not in skipped and revision == targets[item].label_revision
        }
        if not kept:
            raise Conflict("Every hit has been changed since the preview. Search again.")
        return record_fix(
            write,
            member,
            {item: each.patches for item, each in kept.items()},
            _summary(planned, fix, [name for each in kept.values() for name in each.names]),
            skipped=sorted(targets.keys() - kept.keys()),
        )


def _summary(project: Project, fix: Fix, replaced: Sequence[str]) -> str:
    words = fix.search.words.strip() or fix.search.form.strip()
    hits = counted(len(replaced), "hit") + (f" of {quoted(words)}" if words else "")
    if fix.column:
        hits = f"{project.task.word_columns.titles[fix.column]} of {hits}"
    names = sorted(set(replaced))
    old = ", ".join(names[:_MOST_NAMED]) + (" and others" if names[_MOST_NAMED:] else "")
    return f"{hits} changed from {old} to {fix.to}"


def record_fix(
    write: LongWrite,
    member: Member,
    patched: Mapping[int, Sequence[Patch]],
    summary: str,
    skipped: Sequence[int] = (),
) -> Change:
    """Its entries are staged under a change that is not live yet, so that they all count from one moment."""
    connection, project, user = write.connection, member.project, member.user.id
    facts = {"changed": len(patched), "skipped": skipped, "live": False}
    change_id = record_change(connection, project, ChangeKind.FIX, user, summary, **facts)
    for part in write.parts(patched, Hold(Held.PREPARING, {"staged_change": change_id})):
        for ids in in_parts(part):
            entries = [
                new_entry(project, item, Kind.FIX, user_id=user, patches=patched[item.id])
                for item in items_by_id(connection, ids).values()
            ]
            append_entries(connection, project, change_id, entries)
    set_live(connection, change_id, True)
    settle_in_parts(write, patched.keys())
    return get_change(connection, project, change_id)


def _column(project: Project, fix: Fix) -> str | None:
    return fix.column or project.task.word_columns.column_to_set(fix.search.name, fix.to)


def _check_name(project: Project, fix: Fix) -> None:
    """A lemma or a feature is no member of the label set."""
    if _column(project, fix) == project.task.word_columns.column_of(fix.to):
        check_is_category(project.task, fix.to, project.labels)
        check_names([fix.to], project.labels)


def _targets(connection: Connection, project: Project, fix: Fix) -> Iterator[_Target]:
    column = _column(project, fix)
    setter = project.task.word_columns.setter(column, fix.to) if column else None
    _check_name(project, fix)
    ticked = None if fix.only is None else {(hit.item, hit.start, hit.end) for hit in fix.only}
    search, checked = fix.search.model_copy(update={"scope": Scope.LABELLED}), set[str]()
    places = find_hits(connection, project, search).places
    if ticked is not None:
        places = places[np.array([tuple(place) in ticked for place in places.tolist()], bool)]
    # Hits come in the order of their items.
    owners = places[:, 0].copy()
    for part in in_parts(owners.tolist()):
        for item in items_by_id(connection, part).values():
            first, end = owners.searchsorted([item.id, item.id + 1])
            hits, label = places[first:end, 1:].tolist(), project.task.codec.read(item.label, item.tokens)
            if setter:
                target = _setting(setter, item, label, hits)
            else:
                target = _renaming(project.task, fix, item, label, hits, checked)
            if target.patches:
                yield target


def _setting(setter: Setter, item: Item, label: Label, hits: Sequence[tuple[int, int]]) -> _Target:
    """Only a hit of one word has a cell to set."""
    words = sorted({start for start, end in hits if end == start + 1})
    changes = {word: change for word in words if (change := setter(label, word))}
    replaced = [Unit(word, word + 1, change.old) for word, change in changes.items()]
    return _Target(item, [change.patch for change in changes.values()], replaced)


def _renaming(
    task: Task, fix: Fix, item: Item, label: Label, hits: Sequence[tuple[int, int]], checked: set[str]
) -> _Target:
    """`checked` gathers the names that are known to be of the new name's sort."""
    units = task.codec.searched_units(label)
    around = {unit[:3] for start, end in hits if (unit := unit_at(units, start, end, fix.search))}
    chosen = sorted({unit for unit in task.codec.units(label) if unit[:3] in around and unit.name != fix.to})
    for unit in chosen:
        if unit.name not in checked:
            check_replaces(task, label, item.tokens, unit, fix.to)
            checked.add(unit.name)
    return _Target(item, [Patch((unit,), (unit.named(fix.to),)) for unit in chosen], chosen)
