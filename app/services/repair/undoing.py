"""Undoing a repair that nobody has built on. Its items get a further version, with their former tokens."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, delete, insert, or_, select, update

from skimcoat.app.services import remarks
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.items import CHANGE_ITEM, Status
from skimcoat.app.services.leases import State
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.projects import Project
from skimcoat.app.services.remarks import RemarkKind
from skimcoat.app.services.repair import versions
from skimcoat.app.services.repair.making import Repaired, begin, check_seen
from skimcoat.app.services.repair.places import PLACING, rows_of
from skimcoat.app.services.repair.plans import Wording
from skimcoat.app.services.repair.settling import settle, whole_items
from skimcoat.app.services.repair.showing import ShownItem, show_item
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, items, leases, queue, repairs
from skimcoat.models.structures import Json


class Undo(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seen: int | None = Field(None, ge=0, description="For a reviewer, as with a ruling.")


def undo_repair(database: Database, member: Member, repair_id: int, undo: Undo) -> Repaired:
    with database.write() as connection:
        project = begin(connection, member)
        repair = _find(connection, member, repair_id)
        check_seen(connection, member, repair.item_id, undo.seen)
        involved = whole_items(connection, [repair.item_id, repair.other_id or repair.item_id])
        _check_not_built_on(connection, member, repair, involved)
        restored = [was["id"] for was in repair.trace["items"]]
        removed = None
        if split_off := [item.id for item in involved if item.id not in restored]:
            removed = _remove(connection, member, *split_off)
        # These were the repair's own work. People's labels for the old tokens are the latest again.
        connection.execute(delete(annotations).filter_by(repair_id=repair.id))
        for item, was, placed in zip(involved, repair.trace["items"], repair.trace["placed"], strict=False):
            _restore_item(connection, member, item, was, placed)
        _restore_holds(connection, project, repair, restored)
        settle(connection, project, involved, restored)
        summary = _record(connection, member, repair, restored)
        return Repaired(
            id=repair.id,
            summary=summary,
            items=[show_item(connection, member, item_id) for item_id in restored],
            removed=removed,
            seen=None if undo.seen is None else remarks.count_events(connection, repair.item_id),
        )


def _find(connection: Connection, member: Member, repair_id: int) -> AnyRow:
    query = (
        select(repairs).join(items).where(repairs.c.id == repair_id, items.c.project_id == member.project.id)
    )
    repair = connection.execute(query).first()
    if repair is None or not (repair.user_id == member.user.id or member.role.covers(Role.REVIEWER)):
        raise NotFound(f"You have made no repair {repair_id} in this project.")
    if repair.undone:
        raise Conflict(f"Repair {repair_id} is already undone.")
    if not repair.trace:
        raise Conflict(f"Repair {repair_id} was made before the project was moved here, so it stays.")
    return repair


def _check_not_built_on(
    connection: Connection, member: Member, repair: AnyRow, involved: Sequence[AnyRow]
) -> None:
    ids, trace = [item.id for item in involved], repair.trace
    touching = or_(repairs.c.item_id.in_(ids), repairs.c.other_id.in_(ids))
    if connection.scalar(
        select(repairs.c.id).where(touching, repairs.c.id > repair.id, ~repairs.c.undone).limit(1)
    ):
        raise Conflict("The sentence has been repaired again since. Undo that first.")
    history = rows_of(connection, annotations, ids)
    if any(row.id > trace["last_annotation"] and row.repair_id != repair.id for row in history):
        raise Conflict("A label has been saved for the repaired tokens. Repair them the other way instead.")
    if any(item.status == Status.ASIDE and item.merged_into is None for item in involved):
        raise Conflict("The repaired sentence has been set aside since, so the repair stays.")
    earlier = {lease["user_id"] for lease in trace["leases"] if lease["state"] == State.LIVE} | {
        member.user.id
    }
    if any(
        lease.state == State.LIVE and lease.user_id not in earlier
        for lease in rows_of(connection, leases, ids)
    ):
        raise Conflict("Someone else has begun on the repaired sentence, so the repair stays.")


def _remove(connection: Connection, member: Member, item_id: int) -> ShownItem:
    if any(
        each.open and each.kind != RemarkKind.REPAIR
        for each in rows_of(connection, tables.remarks, [item_id])
    ):
        raise Conflict(
            "The sentence that was split off has been flagged or skipped since, so the repair stays."
        )
    shown = show_item(connection, member, item_id)
    connection.execute(delete(items).filter_by(id=item_id))
    return shown


def _restore_item(connection: Connection, member: Member, item: AnyRow, was: Json, placed: Json) -> None:
    """Only what the repair changed goes back: a place that has come free since stays free."""
    versions.advance(connection, member, item, Wording(*(was[name] for name in Wording._fields)))
    placing = {name: was[name] for name in PLACING if getattr(item, name) == placed[name]}
    placing["vacancies"] = item.vacancies + was["vacancies"] - placed["vacancies"]
    connection.execute(CHANGE_ITEM, {"item": item.id, "merged_into": None, **placing})


def _restore_holds(connection: Connection, project: Project, repair: AnyRow, item_ids: Sequence[int]) -> None:
    for table in (leases, queue):
        connection.execute(
            update(table).where(table.c.item_id.in_(item_ids)).values(suggestion=None, hints=None)
        )
    present = {(lease.item_id, lease.user_id): lease.id for lease in rows_of(connection, leases, item_ids)}
    renamed = project.renames != repair.trace["renames"]
    for lease in repair.trace["leases"]:
        offer = {name: None if renamed else lease[name] for name in ("suggestion", "hints")}
        if lease_id := present.get((lease["item_id"], lease["user_id"])):
            connection.execute(update(leases).filter_by(id=lease_id).values(offer))
        else:
            connection.execute(insert(leases), lease | offer)


def _record(connection: Connection, member: Member, repair: AnyRow, item_ids: Sequence[int]) -> str:
    connection.execute(update(repairs).filter_by(id=repair.id).values(undone=True))
    own = tables.remarks.c.id.in_(repair.trace["remarks"])
    connection.execute(update(tables.remarks).where(own).values(open=False))
    summary = f"Undone: {repair.summary}"
    for item_id in item_ids:
        remarks.record(connection, member, item_id, RemarkKind.REPAIR, summary)
    return summary
