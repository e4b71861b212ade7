"""Renaming a label, or merging it into another. Everyone's latest annotation gets a further revision."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, bindparam, or_, select, update

from skimcoat.app.services import projects
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.finding import changes, mistakes
from skimcoat.app.services.finding.amendments import (
    Amendment,
    amend,
    annotated_since,
    histories_of,
    last_annotation,
    restated,
    standing,
)
from skimcoat.app.services.finding.changes import (
    EXAMPLES,
    Change,
    ChangeKind,
    Example,
    Preview,
)
from skimcoat.app.services.finding.lines import items_by_id, line_of
from skimcoat.app.services.items import Side, Status
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, items, leases, queue
from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.structures import Unit


class Rename(BaseModel):
    model_config = ConfigDict(extra="forbid")

    old: Text
    new: Text = Field(description="A name that the label set already has makes this a merge.")
    as_of: int | None = Field(
        None, ge=0, lt=2**63, description="From the preview. 409 if an item has been corrected since then."
    )


class RenamePreview(Preview):
    merges: bool
    settled: int = Field(description="Disputes that were only about the two names.")


class _Use(NamedTuple):
    """An item in whose annotations the old name stands."""

    item: AnyRow
    units: list[Unit]
    amendment: Amendment


def preview_rename(database: Database, project: Project, rename: Rename) -> RenamePreview:
    with database.read() as connection:
        project, as_of = projects.reload(connection, project.id), last_annotation(connection, project)
        _label_set(project, rename)
        uses = list(_uses(connection, project, rename, 0).values())
    examples = (
        Example(**line_of(use.item, unit.start, unit.end), name=unit.name)
        for use in uses
        for unit in use.units[:1]
    )
    disputes = (use.amendment for use in uses if use.item.status == Status.DISPUTED)
    return RenamePreview(
        items=len(uses),
        units=sum(len(use.units) for use in uses),
        evaluation_items=sum(use.item.role == Side.EVALUATION for use in uses),
        examples=list(islice(examples, EXAMPLES)),
        as_of=as_of,
        merges=rename.new in project.labels,
        settled=sum(amendment.after[0] == Status.LABELLED for amendment in disputes),
    )


def apply_rename(database: Database, member: Member, rename: Rename) -> Change:
    """All is worked out before the lock is taken, and again under it for what was annotated meanwhile."""
    with database.read() as connection:
        planned = projects.reload(connection, member.project.id)
        as_of = last_annotation(connection, planned)
        _label_set(planned, rename)
        uses = _uses(connection, planned, rename, 0)
    with database.write() as connection:
        changes.check_same_items(connection, planned)
        project = projects.reload(connection, planned.id)
        labels, merges = _label_set(project, rename), rename.new in project.labels
        for item_id in connection.scalars(annotated_since(project, as_of)):
            uses.pop(item_id, None)
        uses |= _uses(connection, project, rename, as_of)
        if rename.as_of is not None:
            _check_uncorrected(connection, project, uses, rename.as_of)
        change = changes.record(
            connection,
            member,
            [use.amendment for use in uses.values()],
            kind=ChangeKind.MERGE if merges else ChangeKind.RENAME,
            summary=f"{rename.old} {'merged into' if merges else 'renamed to'} {rename.new}",
            old=rename.old,
            new=rename.new,
            place=project.labels.index(rename.old),
        )
        retire_name(connection, project, rename.old, rename.new)
        adopt_label_set(connection, project, labels)
        return change


def retire_name(connection: Connection, project: Project, old: str, new: str) -> None:
    """From now on `old` is read as `new`, in waiting suggestions too. Hints go, since they hold names."""
    renames = {was: name for was, name in project.renames.items() if was != new}
    projects.change(connection, project, renames=renames | {old: new})
    task = project.task
    for table, key in ((queue, queue.c.item_id), (leases, leases.c.id)):
        waiting = (
            select(key, table.c.suggestion, items.c.tokens)
            .join_from(table, items)
            .where(table.c.project_id == project.id, table.c.suggestion.is_not(None))
        )
        rows = [
            {
                "key": number,
                "suggestion": task.codec.write(
                    task.codec.with_names(task.codec.read(label, tokens), {old: new})
                ),
                "hints": None,
            }
            for number, label, tokens in connection.execute(waiting)
        ]
        if rows:
            connection.execute(update(table).where(key == bindparam("key")), rows)


def adopt_label_set(connection: Connection, project: Project, labels: Sequence[str]) -> None:
    """Earlier models are misread once a retired name is back, unless its successor has just become it."""
    back = (project.renames.keys() & labels) - set(project.labels)
    renames = projects.reload(connection, project.id).renames
    if any(renames.get(project.renames[name]) != name for name in back):
        projects.restart_curve(connection, project.id)
    projects.change(connection, project, labels=labels)
    mistakes.look_again(connection, project)


def _label_set(project: Project, rename: Rename) -> list[str]:
    old, new = rename.old, rename.new
    if old not in project.labels:
        raise unknown("label", old, project.labels)
    if new == old:
        raise InputError(f"{quoted(old)} already has that name. Give another.")
    merges = new in project.labels
    labels = [new if name == old else name for name in project.labels if name != old or not merges]
    if set(project.task.codec.read_label_set(labels)) != set(labels):
        raise InputError(
            f"In a project for {project.task.public_name}, {quoted(old)} cannot become {quoted(new)}."
        )
    return labels


def _uses(connection: Connection, project: Project, rename: Rename, since: int) -> dict[int, _Use]:
    task, uses, checked = project.task, dict[int, _Use](), False
    histories = histories_of(connection, connection.scalars(annotated_since(project, since)))
    for item in items_by_id(connection, histories).values():
        labels, found = {}, set[Unit]()
        for key, written in standing(histories[item.id]).items():
            label = task.codec.read(written, item.tokens)
            if (renamed := task.codec.with_names(label, {rename.old: rename.new})) != label:
                units = [unit for unit in task.codec.units(label) if unit.name == rename.old]
                labels[key] = task.codec.write(renamed)
                if not units:
                    task.codec.read(labels[key], item.tokens)  # refuses a name of another sort
                elif not checked:
                    changes.check_replaces(task, label, item.tokens, units[0], rename.new)
                    checked = True
                found.update(units)
        if labels:
            history = histories[item.id]
            uses[item.id] = _Use(
                item, sorted(found), amend(project, item, history, restated(history, labels))
            )
    return uses


def _check_uncorrected(connection: Connection, project: Project, item_ids: Iterable[int], as_of: int) -> None:
    """First answers come along: a rename could otherwise never go through while people are labelling."""
    corrections = annotated_since(project, as_of).where(
        or_(annotations.c.revision > 1, annotations.c.kind == Kind.RULING)
    )
    if corrected := set(connection.scalars(corrections)).intersection(item_ids):
        raise Conflict(
            f"Item {min(corrected)} has been corrected since the preview, so nothing was renamed. "
            "Preview again."
        )
