"""Making a repair, in one transaction."""

from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, insert, select, update

from skimcoat.app.services import leases, projects, remarks
from skimcoat.app.services.errors import Conflict, Forbidden
from skimcoat.app.services.items import Status, get_item
from skimcoat.app.services.members import Member, Role
from skimcoat.app.services.projects import Project
from skimcoat.app.services.remarks import RemarkKind
from skimcoat.app.services.repair import places, versions
from skimcoat.app.services.repair.carrying import Carrier, carry_annotations
from skimcoat.app.services.repair.order import next_item
from skimcoat.app.services.repair.plans import Action, Plan, Repair, Wording, plan_repair
from skimcoat.app.services.repair.settling import settle, whole_items
from skimcoat.app.services.repair.showing import ShownItem, own_latest, show_item
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, repairs
from skimcoat.models.formats.checks import check_tokens
from skimcoat.models.structures import Json
from skimcoat.models.tasks.transfer import NotRepairableError


class Repaired(BaseModel):
    id: int = Field(description="The repair's, to undo it by.")
    summary: str
    items: list[ShownItem] = Field(description="As they are now, in import order.")
    removed: ShownItem | None = Field(None, description="An item that is no more, as it was.")
    seen: int | None = Field(None, description="The first item's, if the request had one.")


def repair_item(
    database: Database, member: Member, item_id: int, wanted: Repair, max_tokens: int
) -> Repaired:
    with database.write() as connection:
        project = begin(connection, member)
        task = project.task
        try:
            task.transfer.check()
        except NotRepairableError as error:
            raise Conflict(str(error)) from None
        sources = _sources(connection, member, project, item_id, wanted)
        plan = plan_repair(task, wanted, sources)
        for sentence in plan.sentences:
            check_tokens(sentence.tokens, task, max_tokens)
        removed = _taken_in(connection, member, sources[1], wanted) if sources[1:] else None
        repair_id, targets = _write(connection, member, project, plan, sources)
        return Repaired(
            id=repair_id,
            summary=plan.summary,
            items=[show_item(connection, member, target) for target in targets],
            removed=removed,
            seen=None if wanted.seen is None else remarks.count_events(connection, item_id),
        )


def begin(connection: Connection, member: Member) -> Project:
    project = projects.reload(connection, member.project.id)
    if project.importing:
        # It is taking positions, and matching its labels with the tokens as they are.
        raise Conflict("An import is under way. Try again when it has finished.")
    return project


def check_seen(connection: Connection, member: Member, item_id: int, seen: int | None) -> None:
    if seen is not None and not member.role.covers(Role.REVIEWER):
        raise Forbidden("Only a reviewer or a lead can send seen.")
    remarks.check_seen(connection, item_id, seen)


def _sources(
    connection: Connection, member: Member, project: Project, item_id: int, wanted: Repair
) -> list[AnyRow]:
    [item] = whole_items(connection, [get_item(connection, project, item_id).id])
    if not _may_repair(connection, member, item):
        raise Forbidden(f"You neither hold item {item.id} nor have labelled it, so you cannot repair it.")
    check_seen(connection, member, item.id, wanted.seen)
    if not versions.is_current(connection, item, wanted.version):
        raise versions.outdated(connection, member, item, wanted.version)
    if item.status == Status.ASIDE:
        raise Conflict(f"Item {item.id} is set aside, so it cannot be repaired.")
    if wanted.action is not Action.MERGE_SENTENCES:
        return [item]
    following = next_item(connection, item)
    if following is None or not _in_one_document(connection, item, following):
        raise Conflict("No sentence follows this one in its document.")
    if following.status != Status.UNLABELLED and not _may_repair(connection, member, following):
        raise Conflict(
            "The next sentence is not yours to repair. Flag this item, and a reviewer can merge them."
        )
    leases.expire_leases(connection, project)
    places.check_free(connection, member, item, following)
    return list(whole_items(connection, [item.id, following.id]))


def _may_repair(connection: Connection, member: Member, item: AnyRow) -> bool:
    lease = leases.find_lease(connection, item.id, member.user)
    holds = lease is not None and lease.state == leases.State.LIVE
    return holds or member.role.covers(Role.REVIEWER) or own_latest(connection, member, item.id) is not None


def _in_one_document(connection: Connection, item: AnyRow, following: AnyRow) -> bool:
    """Without documents, only the parts of a split sentence are known to belong together."""
    if item.document is not None:
        return bool(item.document == following.document)
    return connection.scalar(select(repairs.c.id).filter_by(other_id=following.id).limit(1)) is not None


def _taken_in(connection: Connection, member: Member, item: AnyRow, wanted: Repair) -> ShownItem:
    """A reviewer who is ruling goes on from the item's label."""
    shown = show_item(connection, member, item.id)
    return shown if wanted.seen is None else shown.model_copy(update={"label": item.label})


def _write(
    connection: Connection, member: Member, project: Project, plan: Plan, sources: Sequence[AnyRow]
) -> tuple[int, list[int]]:
    """Returns the ids of the repair and of the new sentences."""
    (item, *taken), (wording, *further) = sources, plan.sentences
    trace = _trace(connection, project, sources)
    versions.advance(connection, member, item, wording)
    targets = [item.id, *(places.split_off(connection, item, each) for each in further)]
    involved = [*targets, *(each.id for each in taken)]
    repair = {"item_id": item.id, "other_id": next(iter(involved[1:]), None), "summary": plan.summary}
    added = insert(repairs).values(**repair, user_id=member.user.id, trace=trace).returning(repairs.c.id)
    repair_id = connection.execute(added).scalar_one()
    carrier = Carrier(project, plan, sources)
    places.carry_holds(connection, carrier, targets)
    carry_annotations(connection, carrier, whole_items(connection, targets), repair_id)
    for other in taken:
        versions.advance(connection, member, other, Wording(other.tokens, other.tags, other.extra))
        places.take_in(connection, item, other)
    settle(connection, project, sources, involved)
    trace["remarks"], trace["placed"] = [], []
    for each in whole_items(connection, involved):
        for_review = each.status in (Status.LABELLED, Status.DISPUTED)
        trace["remarks"].append(
            remarks.record(connection, member, each.id, RemarkKind.REPAIR, plan.summary, for_review)
        )
        trace["placed"].append({name: getattr(each, name) for name in places.PLACING})
    connection.execute(update(repairs).filter_by(id=repair_id).values(trace=trace))
    return repair_id, targets


def _trace(connection: Connection, project: Project, sources: Sequence[AnyRow]) -> dict[str, Json]:
    ids = [source.id for source in sources]
    kept = ("id", *Wording._fields, *places.PLACING)
    last = select(func.max(annotations.c.id)).where(annotations.c.item_id.in_(ids))
    return {
        "items": [{name: getattr(source, name) for name in kept} for source in sources],
        "leases": [lease._asdict() for lease in places.rows_of(connection, tables.leases, ids)],
        "last_annotation": connection.scalar(last) or 0,
        "renames": project.renames,
    }
