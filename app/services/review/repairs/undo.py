"""Undoing a repair that nobody has built on. Its items get a further version, with their former tokens."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services.corpus.items import UPDATE_ITEM, ChosenBy, Item, Status, items_by_id
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.ledger.changes import Change, get_change
from skimcoat.app.services.ledger.entries import histories
from skimcoat.app.services.ledger.retraction import depended_on, retract
from skimcoat.app.services.ledger.writer import delete_items, set_aside
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.item_views import show_item
from skimcoat.app.services.queue.remarks import RemarkKind, count_events, has_open_remark
from skimcoat.app.services.queue.vacancies import LeaseState
from skimcoat.app.services.review.repairs.holders import SERVING, leases_by_item
from skimcoat.app.services.review.repairs.new_versions import (
    RepairResult,
    add_repair_remarks,
    begin_repair,
    index_repaired,
    next_versions,
)
from skimcoat.app.services.review.repairs.plans import Wording
from skimcoat.app.services.review.settling import settle_after_undo
from skimcoat.app.services.review.undo import undo_change
from skimcoat.app.store.database import Database, in_parts, rows_among
from skimcoat.app.store.tables import changes, copies, leases, queue, remarks, repairs
from skimcoat.models.structures import Json


class RepairUndo(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seen: int | None = Field(None, ge=0, description="For a reviewer, as with a ruling.")


class _Repair(NamedTuple):
    id: int
    change_id: int
    item_id: int
    other_id: int | None
    trace: dict[str, Json]


def undo_repair(database: Database, member: Member, repair_id: int, undo: RepairUndo) -> RepairResult:
    """A repair that was made everywhere is undone everywhere, or not at all."""
    with database.write() as connection:
        repair, parts, change = _find(connection, member.reloaded(connection), repair_id)
        member = begin_repair(connection, member, repair.item_id, undo.seen)
        project = member.project
        former = {was["id"]: was for part in parts for was in part.trace["items"]}
        involved = items_by_id(connection, {*former, *filter(None, (part.other_id for part in parts))})
        earlier_leases = [lease for part in parts for lease in part.trace["leases"]]
        _check_not_built_on(connection, member, change, involved, former, earlier_leases)
        split_off = involved.keys() - former
        removed = next((show_item(connection, member, each) for each in split_off), None)
        retract(connection, project, change, member.user.id, involved)
        delete_items(connection, project.id, split_off)
        _restore_items(connection, member, parts, involved)
        _restore_holders(connection, project, earlier_leases, repair.trace["names_version"], former)
        index_repaired(connection, project, former)
        summary = f"Undone: {change.summary}"
        for ids in in_parts(each for part in parts for each in part.trace["remarks"]):
            connection.execute(update(remarks).where(remarks.c.id.in_(ids)).values(open=False))
        add_repair_remarks(connection, member, dict.fromkeys(former, (summary, False)))
        settle_after_undo(connection, project, former)
        shown = items_by_id(connection, [was["id"] for was in repair.trace["items"]])
        return RepairResult(
            id=repair.id,
            summary=summary,
            changed=len(involved),
            items=[show_item(connection, member, item_id) for item_id in shown],
            removed=removed,
            seen=None if undo.seen is None else count_events(connection, repair.item_id),
        )


def undo_repair_or_change(database: Database, member: Member, change_id: int) -> Change:
    """Returns the undo."""
    with database.read() as connection:
        change = get_change(connection, member.project, change_id)
        repair_id = connection.scalar(select(repairs.c.id).filter_by(change_id=change.id).limit(1))
    if repair_id is None or change.undone:
        return undo_change(database, member, change.id)
    undo_repair(database, member, repair_id, RepairUndo())
    with database.read() as connection:
        undo_id = connection.execute(select(changes.c.id).filter_by(undoes=change.id)).scalar_one()
        return get_change(connection, member.project, undo_id)


def _find(connection: Connection, member: Member, repair_id: int) -> tuple[_Repair, list[_Repair], Change]:
    """The repair, all that its change made, and the change."""
    rows = select(*repairs.c[_Repair._fields])
    query = rows.join(changes).where(repairs.c.id == repair_id, changes.c.project_id == member.project.id)
    if not member.role.covers(Role.REVIEWER):
        query = query.where(changes.c.user_id == member.user.id)
    if not (row := connection.execute(query).first()):
        raise NotFound(f"You have made no repair {repair_id} in this project.")
    repair = _Repair._make(row)
    change = get_change(connection, member.project, repair.change_id)
    if change.undone:
        raise Conflict(f"Repair {repair_id} is already undone.")
    if not repair.trace:
        raise Conflict(
            f"Repair {repair_id} was made before the project was moved here, so it cannot be undone."
        )
    return repair, list(map(_Repair._make, connection.execute(rows.filter_by(change_id=change.id)))), change


def _check_not_built_on(
    connection: Connection,
    member: Member,
    change: Change,
    involved: Collection[int],
    restored: Collection[int],
    earlier_leases: Iterable[Json],
) -> None:
    holders = {lease["user_id"] for lease in earlier_leases if lease["state"] == LeaseState.LIVE}
    held = leases_by_item(connection, involved)
    imports = select(copies.c.item_id, copies.c.item_version, changes.c.id).join_from(
        copies, changes, copies.c.import_id == changes.c.import_id
    )
    imported = defaultdict(list)
    for item_id, item_version, change_id in rows_among(connection, imports, copies.c.item_id, involved):
        imported[item_id].append((item_version, change_id))
    for item, entries in histories(connection, involved):
        version = next(each.item_version for each in entries if each.change_id == change.id)
        uses = [*imported[item.id], *((each.item_version, each.change_id) for each in entries)]
        if later := [each for used, each in uses if used >= version and each != change.id]:
            advice = "Undo that first, or repair the tokens the other way."
            raise depended_on(connection, member.project, later[-1], advice)
        if item.status == Status.ASIDE and item.merged_into is None:
            raise Conflict(f"Item {item.id} has been set aside since, so the repair cannot be undone.")
        if any(
            lease.state == LeaseState.LIVE and lease.user_id not in (member.user.id, *holders)
            for lease in held[item.id]
        ):
            raise Conflict(f"Someone else has begun on item {item.id} since, so the repair cannot be undone.")
        if item.id not in restored and any(
            has_open_remark(connection, item.id, kind=kind) for kind in (RemarkKind.FLAG, RemarkKind.SKIP)
        ):
            raise Conflict(
                "The split-off sentence has been flagged or skipped since, so the repair cannot be undone."
            )


def _restore_items(
    connection: Connection, member: Member, parts: Sequence[_Repair], involved: Mapping[int, Item]
) -> None:
    """Only what the repair changed goes back. A file's `chosen_by` is the ledger's to restore."""
    states = [pair for part in parts for pair in zip(part.trace["items"], part.trace["placed"], strict=False)]
    wordings = {was["id"]: Wording(*(was[name] for name in Wording._fields)) for was, _ in states}
    next_versions(connection, member, wordings)
    for was, placed in states:
        item = involved[was["id"]]
        values = {name: was[name] for name in SERVING if was[name] != getattr(item, name) == placed[name]}
        if ChosenBy.TEST in (item.chosen_by, was["chosen_by"]):
            values.pop("chosen_by", None)
        if values or item.merged_into:
            connection.execute(UPDATE_ITEM, {"item": item.id, "merged_into": None, **values})
        if item.merged_into:
            set_aside(connection, member.project.id, [item.id], False)


def _restore_holders(
    connection: Connection,
    project: Project,
    earlier_leases: Iterable[Json],
    names_version: int,
    item_ids: Collection[int],
) -> None:
    for table, ids in product((leases, queue), in_parts(item_ids)):
        connection.execute(update(table).where(table.c.item_id.in_(ids)).values(suggestion=None, hints=None))
    held = chain(*leases_by_item(connection, item_ids).values())
    present = {(lease.item_id, lease.user_id): lease.id for lease in held}
    renamed = project.label_history.version != names_version
    for lease in earlier_leases:
        offer = {name: None if renamed else lease[name] for name in ("suggestion", "hints")}
        if lease_id := present.get((lease["item_id"], lease["user_id"])):
            connection.execute(update(leases).filter_by(id=lease_id).values(offer))
        else:
            connection.execute(insert(leases), lease | offer)
