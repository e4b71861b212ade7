"""Undoing a repair that nobody has built on. Its items get a further version, with their former tokens."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services.corpus.items import UPDATE_ITEM, ChosenBy, Item, Status, items_by_id
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.ledger.changes import Change, get_change
from skimcoat.app.services.ledger.entries import entries_of
from skimcoat.app.services.ledger.retraction import depended_on, retract
from skimcoat.app.services.ledger.writer import delete_items, set_aside
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.item_views import show_item
from skimcoat.app.services.queue.leases import leases_of
from skimcoat.app.services.queue.remarks import RemarkKind, add_remark, count_events, has_open_remark
from skimcoat.app.services.queue.vacancies import LeaseState
from skimcoat.app.services.review.repairs.holders import SERVING
from skimcoat.app.services.review.repairs.new_versions import (
    RepairResult,
    begin_repair,
    index_repaired,
    next_version,
)
from skimcoat.app.services.review.repairs.plans import Wording
from skimcoat.app.services.review.undo import settle_after_undo
from skimcoat.app.store.database import Database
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
    with database.write() as connection:
        repair, change = _find(connection, member.reloaded(connection), repair_id)
        member = begin_repair(connection, member, repair.item_id, undo.seen)
        project, restored = member.project, [was["id"] for was in repair.trace["items"]]
        involved = items_by_id(connection, [repair.item_id, repair.other_id or repair.item_id])
        _check_not_built_on(connection, member, repair, involved.values(), restored)
        split_off = involved.keys() - restored
        removed = next((show_item(connection, member, each) for each in split_off), None)
        retract(connection, project, change, member.user.id, involved)
        delete_items(connection, project.id, split_off)
        for was, placed in zip(repair.trace["items"], repair.trace["placed"], strict=False):
            _restore_item(connection, member, involved[was["id"]], was, placed)
        _restore_holders(connection, project, repair, restored)
        index_repaired(connection, project, restored)
        summary = f"Undone: {change.summary}"
        connection.execute(
            update(remarks).where(remarks.c.id.in_(repair.trace["remarks"])).values(open=False)
        )
        for item_id in restored:
            add_remark(connection, member, item_id, RemarkKind.REPAIR, summary)
        settle_after_undo(connection, project, restored)
        return RepairResult(
            id=repair.id,
            summary=summary,
            items=[show_item(connection, member, item_id) for item_id in items_by_id(connection, restored)],
            removed=removed,
            seen=None if undo.seen is None else count_events(connection, repair.item_id),
        )


def _find(connection: Connection, member: Member, repair_id: int) -> tuple[_Repair, Change]:
    query = (
        select(*repairs.c[_Repair._fields])
        .join(changes)
        .where(repairs.c.id == repair_id, changes.c.project_id == member.project.id)
    )
    if not member.role.covers(Role.REVIEWER):
        query = query.where(changes.c.user_id == member.user.id)
    if not (row := connection.execute(query).first()):
        raise NotFound(f"You have made no repair {repair_id} in this project.")
    repair = _Repair._make(row)
    change = get_change(connection, member.project, repair.change_id)
    if change.undone:
        raise Conflict(f"Repair {repair_id} is already undone.")
    if not repair.trace:
        raise Conflict(f"Repair {repair_id} was made before the project was moved here, so it stays.")
    return repair, change


def _check_not_built_on(
    connection: Connection,
    member: Member,
    repair: _Repair,
    involved: Iterable[Item],
    restored: Collection[int],
) -> None:
    earlier = {
        member.user.id,
        *(lease["user_id"] for lease in repair.trace["leases"] if lease["state"] == LeaseState.LIVE),
    }
    for item in involved:
        entries = entries_of(connection, item.id)
        version = next(each.item_version for each in entries if each.change_id == repair.change_id)
        later = [
            each.change_id
            for each in entries
            if each.item_version >= version and each.change_id != repair.change_id
        ]
        imported = (
            select(changes.c.id)
            .join(copies, copies.c.import_id == changes.c.import_id)
            .where(copies.c.item_id == item.id, copies.c.item_version >= version)
        )
        if later := later[-1:] or list(connection.scalars(imported)):
            raise depended_on(
                connection, member.project, later[-1], "Repair the tokens the other way instead."
            )
        if item.status == Status.ASIDE and item.merged_into is None:
            raise Conflict("The repaired sentence has been set aside since, so the repair stays.")
        if any(
            lease.state == LeaseState.LIVE and lease.user_id not in earlier
            for lease in leases_of(connection, item.id)
        ):
            raise Conflict("Someone else has begun on the repaired sentence, so the repair stays.")
        if item.id not in restored and any(
            has_open_remark(connection, item.id, kind=kind) for kind in (RemarkKind.FLAG, RemarkKind.SKIP)
        ):
            raise Conflict(
                "The sentence that was split off has been flagged or skipped since, so the repair stays."
            )


def _restore_item(connection: Connection, member: Member, item: Item, was: Json, placed: Json) -> None:
    """Only what the repair changed goes back. A file's `chosen_by` is the ledger's to restore."""
    next_version(connection, member, item, Wording(*(was[name] for name in Wording._fields)))
    values = {name: was[name] for name in SERVING if getattr(item, name) == placed[name]}
    if ChosenBy.TEST in (item.chosen_by, was["chosen_by"]):
        values.pop("chosen_by", None)
    connection.execute(UPDATE_ITEM, {"item": item.id, "merged_into": None, **values})
    if item.merged_into:
        set_aside(connection, member.project.id, item.id, False)


def _restore_holders(
    connection: Connection, project: Project, repair: _Repair, item_ids: Sequence[int]
) -> None:
    for table in (leases, queue):
        connection.execute(
            update(table).where(table.c.item_id.in_(item_ids)).values(suggestion=None, hints=None)
        )
    present = {
        (lease.item_id, lease.user_id): lease.id for item in item_ids for lease in leases_of(connection, item)
    }
    renamed = project.label_history.version != repair.trace["names_version"]
    for lease in repair.trace["leases"]:
        offer = {name: None if renamed else lease[name] for name in ("suggestion", "hints")}
        if lease_id := present.get((lease["item_id"], lease["user_id"])):
            connection.execute(update(leases).filter_by(id=lease_id).values(offer))
        else:
            connection.execute(insert(leases), lease | offer)
