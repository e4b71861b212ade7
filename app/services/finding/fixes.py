"""Giving the hits of a search another name. Each item gets a ruling."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from skimcoat.app.services import projects
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding import changes
from skimcoat.app.services.finding.amendments import (
    amend,
    annotated_since,
    histories_of,
    last_annotation,
)
from skimcoat.app.services.finding.changes import EXAMPLES, Change, ChangeKind, Example, Preview
from skimcoat.app.services.finding.concordance import Scope, Search, find, unit_at
from skimcoat.app.services.finding.lines import items_by_id, line_of
from skimcoat.app.services.items import Side
from skimcoat.app.services.label_sets import check_is_category, check_names
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind, Opinion
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.models.errors import quoted
from skimcoat.models.structures import Label, Unit
from skimcoat.selection.reasons import counted


class Place(BaseModel):
    model_config = ConfigDict(frozen=True)

    item: int
    start: int
    end: int


class Fix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    search: Search
    to: Text = Field(description="A member of the label set.")
    only: list[Place] | None = Field(None, description="Some of the search's hits. Left out, all of them.")
    as_of: int | None = Field(
        None, ge=0, lt=2**63, description="From the preview. Items annotated since then are left alone."
    )


class _Target(NamedTuple):
    item: AnyRow
    label: Label
    units: list[Unit]


def preview_fix(database: Database, project: Project, fix: Fix) -> Preview:
    with database.read() as connection:
        targets = _targets(connection, projects.reload(connection, project.id), fix)
        as_of = last_annotation(connection, project)
    examples = (
        Example(**line_of(item, unit.start, unit.end), name=unit.name)
        for item, _, units in targets
        for unit in units
    )
    return Preview(
        items=len(targets),
        units=sum(len(target.units) for target in targets),
        evaluation_items=sum(target.item.role == Side.EVALUATION for target in targets),
        examples=list(islice(examples, EXAMPLES)),
        as_of=as_of,
    )


def apply_fix(database: Database, member: Member, fix: Fix) -> Change:
    """All is worked out before the lock is taken. Whatever was annotated meanwhile is left alone."""
    with database.read() as connection:
        project = projects.reload(connection, member.project.id)
        now = last_annotation(connection, project)
        targets = {target.item.id: target for target in _targets(connection, project, fix)}
        histories = histories_of(connection, targets)
    if not targets:
        raise Conflict(f"No hit has a name other than {quoted(fix.to)}, so there is nothing to change.")
    task, amendments = project.task, {}
    for item_id, (item, label, units) in targets.items():
        fixed = task.codec.write(task.codec.renamed(label, dict.fromkeys(units, fix.to)))
        amendments[item_id] = amend(
            project, item, histories[item_id], [Opinion(member.user.id, Kind.RULING, fixed)]
        )
    with database.write() as connection:
        changes.check_same_items(connection, project)
        check_names([fix.to], projects.reload(connection, project.id).labels)
        since = annotated_since(project, now if fix.as_of is None else min(fix.as_of, now))
        skipped = amendments.keys() & set(connection.scalars(since))
        kept = [item_id for item_id in amendments if item_id not in skipped]
        if not kept:
            raise Conflict("Every hit has been changed since the preview. Search again.")
        return changes.record(
            connection,
            member,
            [amendments[item_id] for item_id in kept],
            kind=ChangeKind.FIX,
            summary=_summary(fix, [unit for item_id in kept for unit in targets[item_id].units]),
            skipped=sorted(skipped),
        )


def _targets(connection: Connection, project: Project, fix: Fix) -> list[_Target]:
    task = project.task
    check_is_category(project.task, fix.to, project.labels)
    check_names([fix.to], project.labels)
    ticked = None if fix.only is None else {(place.item, place.start, place.end) for place in fix.only}
    hits = defaultdict(list)
    search = fix.search.model_copy(update={"scope": Scope.LABELLED})
    for item_id, start, end in find(connection, project, search).places.tolist():
        if ticked is None or (item_id, start, end) in ticked:
            hits[item_id].append((start, end))
    targets, checked = [], set()
    for item_id, item in sorted(items_by_id(connection, hits).items()):
        label = task.codec.read(item.label, item.tokens)
        units = task.codec.units(label)
        around = {unit_at(units, start, end, search.name) for start, end in hits[item_id]}
        if chosen := sorted(unit for unit in around if unit and unit.name != fix.to):
            targets.append(_Target(item, label, chosen))
        for unit in chosen:
            if unit.name not in checked:
                changes.check_replaces(task, label, item.tokens, unit, fix.to)
                checked.add(unit.name)
    return targets


def _summary(fix: Fix, units: Iterable[Unit]) -> str:
    names = [unit.name for unit in units]
    words = f" of {quoted(fix.search.words.strip())}" if fix.search.words.strip() else ""
    return f"{counted(len(names), 'hit')}{words} changed from {', '.join(sorted(set(names)))} to {fix.to}"
