"""Undoing a change, by a further one. Items that people have annotated since are left alone."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from skimcoat.app.services import projects
from skimcoat.app.services.errors import Conflict, Forbidden
from skimcoat.app.services.finding import changes, mistakes, renames
from skimcoat.app.services.finding.amendments import (
    Amendment,
    Past,
    amend,
    annotated_since,
    histories_of,
    last_annotation,
    outcome,
    restated,
    standing,
)
from skimcoat.app.services.finding.changes import Change, ChangeKind
from skimcoat.app.services.finding.lines import items_by_id
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.projects import Project
from skimcoat.app.services.resolution import Kind, Opinion
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations
from skimcoat.models.errors import quoted


def undo(database: Database, member: Member, change_id: int) -> Change:
    with database.read() as connection:
        planned = projects.reload(connection, member.project.id)
        as_of = last_annotation(connection, planned)
        change = _undoable(connection, member, planned, change_id)
        touched = connection.scalars(select(annotations.c.item_id).filter_by(change_id=change.id))
        histories = histories_of(connection, touched)
        undone = {
            item.id: amend(planned, item, histories[item.id], opinions)
            for item in items_by_id(connection, histories).values()
            if (opinions := _reversal(member, change, histories[item.id]))
        }
        _check_names_remain(planned, change, undone.values())
        others = _using_new_name(connection, planned, change, 0, undone)
    with database.write() as connection:
        changes.check_same_items(connection, planned)
        project = projects.reload(connection, planned.id)
        _undoable(connection, member, project, change_id)
        if project.renames != planned.renames:
            raise Conflict("A label was renamed meanwhile, so nothing was undone. Try again.")
        for item in connection.scalars(annotated_since(project, as_of)):
            undone.pop(item, None)
        if change.kind != ChangeKind.FIX:
            still_used = others or _using_new_name(connection, project, change, as_of, undone)
            _restore_name(connection, project, change, keep_new=change.kind == ChangeKind.MERGE or still_used)
        elif not undone:
            raise Conflict("Every item of this fix has been changed since, so there is nothing to undo.")
        mistakes.reopen_accepted(connection, project, change.id)
        return changes.record(
            connection,
            member,
            list(undone.values()),
            kind=ChangeKind.UNDO,
            summary=f"Undo of: {change.summary}",
            undoes=change.id,
            skipped=sorted(histories.keys() - undone.keys()),
        )


def _undoable(connection: Connection, member: Member, project: Project, change_id: int) -> AnyRow:
    change = changes.change_row(connection, project, change_id)
    if change.kind == ChangeKind.UNDO:
        raise Conflict("An undo cannot be undone. Make the change again.")
    if change.undone:
        raise Conflict(f"Change {change_id} is already undone.")
    if change.kind != ChangeKind.FIX:
        if not member.role.covers(Role.LEAD):
            raise Forbidden("Only a lead can undo a change to the label set.")
        if change.new not in project.labels and change.new in project.renames:
            raise Conflict(f"{quoted(change.new)} has itself been renamed since. Undo that first.")
    return change


def _reversal(member: Member, change: AnyRow, history: Sequence[Past]) -> list[Opinion] | None:
    """None for an item that has been changed since. A later change that was itself undone does not count."""
    own = [place for place, past in enumerate(history) if past.change_id == change.id]
    before, after, since = history[: own[0]], history[: own[-1] + 1], history[own[-1] + 1 :]
    if outcome(history) != outcome(after) or any(past.change_id is None for past in since):
        return None
    former = outcome(before)[1]
    if change.kind == ChangeKind.FIX:
        return [Opinion(member.user.id, Kind.RULING, former)]
    was, became = standing(before), standing(after)
    labels = {}
    for key, label in standing(history).items():
        # An undone fix leaves a ruling that repeats the item's label.
        earlier = was[key] if became.get(key) == label else former
        if earlier is None:
            return None
        if earlier != label:
            labels[key] = earlier
    return restated(history, labels)


def _check_names_remain(project: Project, change: AnyRow, amendments: Iterable[Amendment]) -> None:
    names = {
        name
        for amendment in amendments
        for past in amendment.added
        for name in project.task.codec.names(project.task.codec.read(past.label, amendment.item.tokens))
    }
    if gone := names.difference(project.labels, [change.old]):
        raise Conflict(
            f"This would bring back {quoted(min(gone))}, which has left the label set since. "
            "Undo that first, or add the label again."
        )


def _using_new_name(
    connection: Connection, project: Project, change: AnyRow, since: int, undone: Iterable[int]
) -> bool:
    """Whether the name that a rename brought stands in an item that the undo leaves as it is."""
    if change.kind != ChangeKind.RENAME:
        return False
    task = project.task
    left = set(connection.scalars(annotated_since(project, since))).difference(undone)
    histories = histories_of(connection, left)
    return any(
        change.new in task.codec.names(task.codec.read(label, item.tokens))
        for item in items_by_id(connection, histories).values()
        for label in standing(histories[item.id]).values()
    )


def _restore_name(connection: Connection, project: Project, change: AnyRow, keep_new: bool) -> None:
    labels = [name for name in project.labels if name != change.old and (keep_new or name != change.new)]
    labels.insert(change.place, change.old)
    if not keep_new:
        renames.retire_name(connection, project, change.new, change.old)
    else:
        projects.change(
            connection,
            project,
            renames={old: new for old, new in project.renames.items() if old != change.old},
        )
    renames.adopt_label_set(connection, project, labels)
