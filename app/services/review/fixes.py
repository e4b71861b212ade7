"""Fixes: patches to some units of many items, which leave the rest of each sentence open."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.items import Item, items_by_id
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.changes import Change, ChangeKind, append_entries, get_change, record_change
from skimcoat.app.services.ledger.entries import Kind, annotated_since, histories, last_entry, new_entry
from skimcoat.app.services.ledger.writer import settle
from skimcoat.app.services.projects.label_sets import check_is_category, check_names
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project, load_project, request_round
from skimcoat.app.services.review.previews import Preview, check_replaces
from skimcoat.app.services.review.search import Scope, Search, find_hits, unit_at
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import Database, rows_among
from skimcoat.app.store.tables import items
from skimcoat.models.errors import quoted
from skimcoat.models.patches import Patch
from skimcoat.models.structures import Unit
from skimcoat.selection.reasons import counted


class HitPosition(BaseModel):
    model_config = ConfigDict(frozen=True)

    item: int
    start: int
    end: int


class Fix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    search: Search
    to: Text = Field(description="A member of the label set.")
    only: list[HitPosition] | None = Field(
        None, description="Some of the search's hits. Left out, all of them."
    )
    as_of: int | None = Field(
        None, ge=0, lt=2**63, description="From the preview. Items annotated since then are left alone."
    )


def preview_fix(database: Database, project: Project, fix: Fix) -> Preview:
    with database.read() as connection:
        project = load_project(connection, project.id)
        return Preview.of(_targets(connection, project, fix), last_entry(connection, project))


def apply_fix(database: Database, member: Member, fix: Fix) -> Change:
    """The hits are found before the lock is taken. Whatever has changed meanwhile is left alone."""
    with database.read() as connection:
        planned = load_project(connection, member.project.id)
        as_of, targets = last_entry(connection, planned), list(_targets(connection, planned, fix))
    if not targets:
        raise Conflict(f"No hit has a name other than {quoted(fix.to)}, so there is nothing to change.")
    with database.write() as connection:
        member = member.reloaded(connection)
        check_names([fix.to], member.project.labels)
        skipped = annotated_since(connection, planned, as_of if fix.as_of is None else min(fix.as_of, as_of))
        stamps = select(items.c.id, items.c.label_revision)
        now = {
            tuple(row) for row in rows_among(connection, stamps, items.c.id, (item.id for item, _ in targets))
        }
        kept = [
            (item, units)
            for item, units in targets
            if item.id not in skipped and (item.id, item.label_revision) in now
        ]
        if not kept:
            raise Conflict("Every hit has been changed since the preview. Search again.")
        names = [unit.name for _, units in kept for unit in units]
        words = f" of {quoted(fix.search.words.strip())}" if fix.search.words.strip() else ""
        return record_fix(
            connection,
            member,
            [(item, [Patch((unit,), (unit.named(fix.to),)) for unit in units]) for item, units in kept],
            f"{counted(len(names), 'hit')}{words} changed from {', '.join(sorted(set(names)))} to {fix.to}",
            skipped=sorted({item.id for item, _ in targets} - {item.id for item, _ in kept}),
        )


def record_fix(
    connection: Connection,
    member: Member,
    patched: Sequence[tuple[Item, Sequence[Patch]]],
    summary: str,
    skipped: Sequence[int] = (),
) -> Change:
    project, user = member.project, member.user.id
    change_id = record_change(
        connection, project, ChangeKind.FIX, user, summary, changed=len(patched), skipped=skipped
    )
    entries = [new_entry(project, item, Kind.FIX, user_id=user, patches=patches) for item, patches in patched]
    append_entries(connection, project, change_id, entries)
    settle(connection, project, histories(connection, (item.id for item, _ in patched)), appended=True)
    request_round(connection, project.id)
    return get_change(connection, project, change_id)


def _targets(connection: Connection, project: Project, fix: Fix) -> Iterator[tuple[Item, list[Unit]]]:
    task = project.task
    check_is_category(task, fix.to, project.labels)
    check_names([fix.to], project.labels)
    ticked = None if fix.only is None else {(hit.item, hit.start, hit.end) for hit in fix.only}
    hits, checked = defaultdict(list), set()
    search = fix.search.model_copy(update={"scope": Scope.LABELLED})
    for item_id, start, end in find_hits(connection, project, search).places.tolist():
        if ticked is None or (item_id, start, end) in ticked:
            hits[item_id].append((start, end))
    for item in items_by_id(connection, hits).values():
        label = task.codec.read(item.label, item.tokens)
        units = task.codec.units(label)
        around = {unit_at(units, start, end, search.name) for start, end in hits[item.id]}
        chosen = sorted(unit for unit in around if unit and unit.name != fix.to)
        for unit in chosen:
            if unit.name not in checked:
                check_replaces(task, label, item.tokens, unit, fix.to)
                checked.add(unit.name)
        if chosen:
            yield item, chosen
