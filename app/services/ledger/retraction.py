"""Retracting a change, so that the project is as if it had never been made."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sqlalchemy import Connection, select

from skimcoat.app.services.corpus.copies import still_imported
from skimcoat.app.services.corpus.items import Item, Status
from skimcoat.app.services.corpus.versions import Repaired, tokens_by_version
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.changes import Change, ChangeKind, get_change, record_change, set_live
from skimcoat.app.services.ledger.entries import Entry, Kind, histories
from skimcoat.app.services.ledger.resolution import Standing, between_repairs, resolve
from skimcoat.app.services.ledger.writer import delete_items
from skimcoat.app.services.projects.label_history import LabelHistory
from skimcoat.app.services.projects.project import Project, update_project
from skimcoat.app.store.database import rows_among
from skimcoat.app.store.tables import LIVE, annotations
from skimcoat.models.errors import quoted
from skimcoat.models.protocols import Task


def retract(
    connection: Connection, project: Project, change: Change, user_id: int | None, item_ids: Collection[int]
) -> int:
    """Returns the id of the undo. The caller checks for dependents before, and settles the items after."""
    set_live(connection, change.id, False)
    if change.step is not None:
        update_project(connection, project, label_history=project.label_history.without(change.step).steps)
    summary = f"Undo of: {change.summary}"
    return record_change(
        connection, project, ChangeKind.UNDO, user_id, summary, undoes=change.id, changed=len(item_ids)
    )


def depended_on(
    connection: Connection, project: Project, later: int, advice: str = "Undo that first."
) -> Conflict:
    """The refusal of an undo, which names the later change that is in its way."""
    change = get_change(connection, project, later)
    return Conflict(f"Nothing was undone, because {change} depends on it. {advice}", blocked_by=change.id)


def check_independent(
    connection: Connection, project: Project, change: Change, item_ids: Iterable[int]
) -> None:
    """Refuses the undo if a later change rests on this one, or if it would bring back a removed label."""
    task, names, allowed = project.task, project.label_history, set(project.labels)
    if change.step is not None:
        names = names.without(change.step)
        allowed.add(names.steps[change.step].old)
    deriving = select(annotations.c.change_id).where(
        annotations.c.source_change_id == annotations.c.change_id, LIVE
    )
    without = _Without(
        project, change.id, names, set(connection.scalars(deriving.filter_by(project_id=project.id)))
    )
    for item, entries in histories(connection, item_ids):
        if later := max(without.dependents(item, tokens_by_version(connection, item), entries), default=None):
            raise depended_on(connection, project, later)
        if (unknown := names_in_use(task, names, item, without.others(entries)) - allowed) and (
            gone := unknown - names_in_use(task, project.label_history, item, entries)
        ):
            raise Conflict(
                f"This would bring back {quoted(min(gone))}, which has left the label set since. "
                "Add the label again, and then undo."
            )


def names_in_use(task: Task, names: LabelHistory, item: Item, entries: Sequence[Entry]) -> set[str]:
    """In the item's label, or in any side of its dispute."""
    labels = (
        task.codec.read(each.label, item.tokens) for each in resolve(task, names, item, entries).parties
    )
    return {name for label in labels for name in task.codec.names(label)}


def first_uses(
    connection: Connection, project: Project, names: set[str], item_ids: Iterable[int]
) -> dict[str, int]:
    """Those of these names that these items use, each with one that does."""
    found: dict[str, int] = {}
    for item, entries in histories(connection, item_ids if names else ()):
        if item.status != Status.ASIDE:
            found = (
                dict.fromkeys(
                    names & names_in_use(project.task, project.label_history, item, entries), item.id
                )
                | found
            )
    return found


@dataclass(frozen=True)
class _Without:
    """An item's history, as it would have gone without one change."""

    project: Project
    change_id: int
    names: LabelHistory
    deriving: set[int]
    """The changes that worked out some label from several entries."""

    def others(self, entries: Iterable[Entry]) -> list[Entry]:
        return [each for each in entries if self.change_id not in (each.change_id, each.source_change_id)]

    def dependents(
        self, item: Item, tokens: Mapping[int, Sequence[str]], entries: Sequence[Entry]
    ) -> Iterator[int]:
        repairs = sorted(
            (each for each in entries if each.kind == Kind.REPAIR), key=lambda each: each.item_version
        )
        for whole_run, repair in zip_longest(between_repairs(entries), repairs):
            run = [each for each in whole_run if not repair or each.id < repair.id]
            others = self.others(run)
            yield from _built_on(
                next((each for each in run if each.change_id == self.change_id), None), others
            )
            if run and (repair or any(each.kind == Kind.FIX for each in others)):
                facts = tokens[run[0].item_version], item.role
                now = Standing(self.project.task, self.project.label_history, *facts, run)
                instead = Standing(self.project.task, self.names, *facts, others)
                yield from (each.given_by for each in others if each.id in now.fitted - instead.fitted)
                if repair and self._would_carry_others(repair, now, instead):
                    yield repair.change_id

    def _would_carry_others(self, repair: Entry, now: Standing, instead: Standing) -> bool:
        """A repair's plain copies of the change's entries are no obstacle: they go with the change."""
        carried, others = (
            [*each.labels.values(), *(fix._replace(label=None) for fix in each.fixes)]
            for each in (now, instead)
        )
        if repair.change_id in self.deriving:
            return carried != others
        return any(each not in carried for each in others)


def _built_on(own: Entry | None, others: Iterable[Entry]) -> Iterator[int]:
    """The changes that corrected this entry, copied this copy, or worked out a label from it."""
    for later in others:
        if own and later.id > own.id:
            same_author = own.user_id == later.user_id and Kind.FIX not in (own.kind, later.kind)
            follows = bool(own.source_change_id) == bool(later.source_change_id) and own.kind == later.kind
            if later.is_derived or (same_author and follows and (own.revision or own.source_change_id)):
                yield later.change_id


def delete_abandoned(connection: Connection, project: Project, item_ids: Iterable[int]) -> None:
    """An item lives while a live import brings it or a person has labelled it.

    Items that a repair cut from each other, or joined, stay or go together.
    """
    repaired = Repaired(connection, project)
    candidates = {member for item in item_ids for member in repaired.family(item)}
    by_people = select(annotations.c.item_id).where(
        annotations.c.user_id.is_not(None), annotations.c.label.is_not(None), LIVE
    )
    candidates -= {
        member for item in still_imported(connection, candidates) for member in repaired.family(item)
    }
    labelled = {item for (item,) in rows_among(connection, by_people, annotations.c.item_id, candidates)}
    delete_items(connection, project.id, candidates.difference(*map(repaired.family, labelled)))
