"""Making a repair, in one transaction: the items get new versions, and the labels are carried over."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.services.corpus.items import (
    UPDATE_ITEM,
    Item,
    Status,
    extra_of,
    fingerprint,
    get_item,
    items_by_id,
)
from skimcoat.app.services.corpus.order import make_room, next_item
from skimcoat.app.services.corpus.word_index import reindex_words
from skimcoat.app.services.errors import Conflict, Forbidden
from skimcoat.app.services.ledger.changes import ChangeKind, append_entries, record_change
from skimcoat.app.services.ledger.entries import Kind, entries_of, new_entry
from skimcoat.app.services.ledger.writer import add_items, count_items, set_aside, settle_items
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.queue.item_views import ShownItem, own_latest, show_item
from skimcoat.app.services.queue.leases import expire_leases, find_lease, leases_of
from skimcoat.app.services.queue.outdated_labels import is_current, outdated
from skimcoat.app.services.queue.remarks import RemarkKind, add_remark, check_seen, count_events
from skimcoat.app.services.queue.vacancies import LeaseState, recount_vacancies
from skimcoat.app.services.review.repairs.holders import (
    SERVING,
    carry_holders,
    check_mergeable,
    check_one_side,
    take_in,
)
from skimcoat.app.services.review.repairs.label_transfer import LabelTransfer
from skimcoat.app.services.review.repairs.plans import Action, Plan, Repair, Wording, plan_repair
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import item_versions, items, repairs, suspects
from skimcoat.models.formats.checks import check_tokens
from skimcoat.models.structures import Json
from skimcoat.models.tasks.transfer import NotRepairableError


class RepairResult(BaseModel):
    id: int = Field(description="The repair's, to undo it by.")
    summary: str
    items: list[ShownItem] = Field(description="As they are now, in import order.")
    removed: ShownItem | None = Field(None, description="An item that is no more, as it was.")
    seen: int | None = Field(None, description="The first item's, if the request had one.")


def repair_item(
    database: Database, member: Member, item_id: int, wanted: Repair, max_tokens: int
) -> RepairResult:
    with database.write() as connection:
        member = begin_repair(connection, member, item_id, wanted.seen)
        task = member.project.task
        try:
            task.transfer.check()
        except NotRepairableError as error:
            raise Conflict(str(error)) from None
        sources = _sources(connection, member, item_id, wanted)
        wordings = [Wording(each.tokens, each.tags, extra_of(connection, each.id)) for each in sources]
        plan = plan_repair(task, wanted, sources, wordings)
        for sentence in plan.sentences:
            check_tokens(sentence.tokens, task, max_tokens)
        removed = show_item(connection, member, sources[1].id) if sources[1:] else None
        if removed and wanted.seen is not None:
            # A reviewer who is ruling goes on from the item's label.
            removed.label = sources[1].label
        repair_id, targets = _write(connection, member, plan, sources, wordings)
        return RepairResult(
            id=repair_id,
            summary=plan.summary,
            items=[show_item(connection, member, target) for target in targets],
            removed=removed,
            seen=None if wanted.seen is None else count_events(connection, item_id),
        )


def begin_repair(connection: Connection, member: Member, item_id: int, seen: int | None) -> Member:
    member = member.reloaded(connection)
    if member.project.importing:
        # It is taking positions, and matching its labels with the tokens as they are.
        raise Conflict("An import is under way. Try again when it has finished.")
    if seen is not None and not member.role.covers(Role.REVIEWER):
        raise Forbidden("Only a reviewer or a lead can send seen.")
    check_seen(connection, get_item(connection, member.project, item_id).id, seen)
    return member


def next_version(connection: Connection, member: Member, item: Item, wording: Wording) -> None:
    """Keeps the item's present tokens, and gives it these."""
    people = {lease.user_id for lease in leases_of(connection, item.id)}
    people.update(each.user_id for each in entries_of(connection, item.id) if each.user_id and each.revision)
    shown_to = sorted(people - {member.user.id})
    ended = {"item_id": item.id, "version": item.version, "tokens": item.tokens, "shown_to": shown_to}
    connection.execute(insert(item_versions), ended)
    values = {"version": item.version + 1, "fingerprint": fingerprint(wording.tokens), **wording._asdict()}
    # A round that is running then knows that its suggestion no longer fits.
    connection.execute(
        UPDATE_ITEM, {"item": item.id, "label_revision": member.project.revision + 1, **values}
    )


def index_repaired(connection: Connection, project: Project, item_ids: Iterable[int]) -> list[Item]:
    """Checks the items' sides, and brings search up to date with their tokens."""
    repaired = list(items_by_id(connection, item_ids).values())
    for item in repaired:
        check_one_side(connection, item)
        connection.execute(delete(suspects).filter_by(item_id=item.id))
    reindex_words(
        connection, project.id, {item.id: () if item.merged_into else item.tokens for item in repaired}
    )
    return repaired


def _sources(connection: Connection, member: Member, item_id: int, wanted: Repair) -> list[Item]:
    item = get_item(connection, member.project, item_id)
    if not _may_repair(connection, member, item):
        raise Forbidden(f"You neither hold item {item.id} nor have labelled it, so you cannot repair it.")
    if not is_current(connection, item, wanted.version):
        raise outdated(connection, member, item, wanted.version)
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
    expire_leases(connection, member.project)
    check_mergeable(connection, member, item, following)
    return [get_item(connection, member.project, each.id) for each in (item, following)]


def _may_repair(connection: Connection, member: Member, item: Item) -> bool:
    lease = find_lease(connection, item.id, member.user)
    holds = lease is not None and lease.state == LeaseState.LIVE
    return (
        holds
        or member.role.covers(Role.REVIEWER)
        or bool(own_latest(member, item.tokens, entries_of(connection, item.id)))
    )


def _in_one_document(connection: Connection, item: Item, following: Item) -> bool:
    """Without documents, only the parts of a split sentence are known to belong together."""
    if item.document is not None:
        return item.document == following.document
    return connection.scalar(select(repairs.c.id).filter_by(other_id=following.id).limit(1)) is not None


def _write(
    connection: Connection, member: Member, plan: Plan, sources: Sequence[Item], wordings: Sequence[Wording]
) -> tuple[int, list[int]]:
    """Returns the ids of the repair and of the new sentences."""
    project, user = member.project, member.user.id
    (item, *taken), (wording, *further) = sources, plan.sentences
    before = [entries_of(connection, source.id) for source in sources]
    trace: dict[str, Json] = {
        "items": [
            _serving(source) | {"id": source.id} | was._asdict()
            for source, was in zip(sources, wordings, strict=True)
        ],
        "leases": [lease._asdict() for source in sources for lease in leases_of(connection, source.id)],
        "names_version": project.label_history.version,
    }
    for source, new in zip(sources, (wording, *wordings[1:]), strict=True):
        next_version(connection, member, source, new)
    targets = [item.id, *(_split_off(connection, project, item, each) for each in further)]
    involved = [*targets, *(each.id for each in taken)]
    change_id = record_change(
        connection, project, ChangeKind.REPAIR, user, plan.summary, changed=len(involved)
    )
    transfer, now = LabelTransfer(project, plan, sources), items_by_id(connection, involved)
    carry_holders(connection, transfer, targets)
    marks = [new_entry(project, each, Kind.REPAIR, user_id=user) for each in now.values()]
    append_entries(
        connection,
        project,
        change_id,
        [*marks, *transfer.entries(before, [now[each] for each in targets], change_id)],
    )
    for other in taken:
        take_in(connection, item, other)
        set_aside(connection, project.id, other.id, True)
    settle_items(connection, project.id, involved)
    recount_vacancies(connection, project, [item.id] if taken else [])
    after = {each.id: each for each in index_repaired(connection, project, involved)}
    trace["placed"] = [_serving(after[each]) for each in involved]
    trace["remarks"] = [
        add_remark(
            connection, member, each.id, RemarkKind.REPAIR, plan.summary, for_review=each.status in _LABELLED
        )
        for each in after.values()
    ]
    row = {
        "item_id": item.id,
        "version": item.version + 1,
        "other_id": next(iter(involved[1:]), None),
        "trace": trace,
    }
    added = insert(repairs).values(**row, change_id=change_id).returning(repairs.c.id)
    return connection.execute(added).scalar_one(), targets


_LABELLED = (Status.LABELLED, Status.DISPUTED)


def _serving(item: Item) -> dict[str, Json]:
    return {name: getattr(item, name) for name in SERVING}


def _split_off(connection: Connection, project: Project, item: Item, wording: Wording) -> int:
    """A new item straight after this one, chosen as it was."""
    part = item._replace(
        position=make_room(connection, item),
        version=1,
        fingerprint=fingerprint(wording.tokens),
        status=Status.UNLABELLED,
        label=None,
        prediction=None,
        label_revision=project.revision + 1,
        tokens=wording.tokens,
        tags=wording.tags,
    )
    [part_id] = add_items(connection, project, [(part, ())], extra=[wording.extra])
    count_items(connection, project.id, items.c.id == part_id)
    return part_id
