"""Making a repair, in one transaction: the items get new versions, and the labels are carried over."""

import time
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, insert, select

from skimcoat.app.services.corpus.copies import fields_of
from skimcoat.app.services.corpus.expansions import Seen, remember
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
from skimcoat.app.services.corpus.outside import has_outside
from skimcoat.app.services.corpus.repaired_suggestions import carry_suggestions
from skimcoat.app.services.corpus.versions import live_repairs, repaired_among
from skimcoat.app.services.corpus.word_index import reindex_words
from skimcoat.app.services.errors import Conflict, Forbidden
from skimcoat.app.services.ledger.changes import ChangeKind, append_entries, record_change
from skimcoat.app.services.ledger.entries import CARRIED, Kind, entries_of, histories, new_entry
from skimcoat.app.services.ledger.writer import add_items, count_items, set_aside, settle_items
from skimcoat.app.services.projects.members import Member, Role
from skimcoat.app.services.projects.project import Project, request_update
from skimcoat.app.services.queue.checks.trials import trials_among
from skimcoat.app.services.queue.item_views import ShownItem, own_latest, show_item
from skimcoat.app.services.queue.leases import expire_leases, find_lease
from skimcoat.app.services.queue.outdated_labels import is_current, outdated
from skimcoat.app.services.queue.reach import may_have
from skimcoat.app.services.queue.remarks import RemarkKind, check_seen, count_events
from skimcoat.app.services.queue.suggestions import keep_shown
from skimcoat.app.services.queue.vacancies import TRIAL_STATES, LeaseState, recount_vacancies
from skimcoat.app.services.review.repairs.everywhere import repeat_in_pool
from skimcoat.app.services.review.repairs.holders import (
    SERVING,
    carry_holders,
    check_mergeable,
    check_one_side,
    leases_by_item,
    take_in,
)
from skimcoat.app.services.review.repairs.label_transfer import LabelTransfer
from skimcoat.app.services.review.repairs.plans import Action, Repair, Step, Wording, plan_repair
from skimcoat.app.services.review.repairs.remembering import readings_in
from skimcoat.app.store.database import Database, in_parts, rows_among
from skimcoat.app.store.tables import annotations, item_versions, items, queue, remarks, repairs, suspects
from skimcoat.models.formats.checks import check_tokens
from skimcoat.models.formats.conllu_arcs import TO_CHECK
from skimcoat.models.formats.kept import arcs_to_check
from skimcoat.models.structures import Json, Record
from skimcoat.models.tasks.transfer import NotRepairableError


class RepairResult(BaseModel):
    id: int = Field(description="The repair's, to undo it by.")
    summary: str
    changed: int = Field(description="Items. Of a repair made everywhere, only the first is in `items`.")
    items: list[ShownItem] = Field(description="As they are now, in import order.")
    removed: ShownItem | None = Field(None, description="An item that is no more, as it was.")
    seen: int | None = Field(None, description="The first item's, if the request had one.")


def repair_item(
    database: Database, member: Member, item_id: int, wanted: Repair, max_tokens: int
) -> RepairResult:
    with database.write() as connection:
        member = begin_repair(connection, member, item_id, wanted.seen)
        if wanted.everywhere and not member.role.covers(Role.REVIEWER):
            raise Forbidden("Only a reviewer or a lead can make a repair everywhere. Flag the item for one.")
        task = member.project.task
        try:
            task.transfer.check()
        except NotRepairableError as error:
            raise Conflict(str(error)) from None
        sources = sources_of(connection, member, item_id, wanted)
        keep_shown(connection, member, sources[0], wanted)
        wordings = [Wording(each.tokens, each.tags, extra_of(connection, each.id)) for each in sources]
        plan = plan_repair(task, wanted, sources, wordings)
        summary, steps = plan.summary, [Step(plan, sources, wordings)]
        if wanted.everywhere:
            summary, steps = repeat_in_pool(connection, member.project, wanted, steps[0], max_tokens)
        for sentence in steps[0].plan.sentences:
            check_tokens(sentence.tokens, task, max_tokens)
        # Last, so that only a repair which would otherwise be made, and be on record, shows up a check.
        if not member.role.covers(Role.REVIEWER) and trials_among(
            connection, member, (each.id for each in sources)
        ):
            raise Conflict("This repair cannot be made. Label the item as it is, or flag it.")
        removed = show_item(connection, member, sources[1].id) if sources[1:] else None
        if removed and wanted.seen is not None:
            # A reviewer who is ruling goes on from the item's label.
            removed.label = sources[1].label
        taught = list(readings_in(connection, member.project, steps, wanted.everywhere))
        repair_id, targets = write_repair(connection, member, summary, steps, taught)
        return RepairResult(
            id=repair_id,
            summary=summary,
            changed=len(steps) + len(targets) + len(sources) - 2,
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


def next_versions(connection: Connection, member: Member, wordings: Mapping[int, Wording]) -> None:
    """Keeps the present tokens of the items with these ids, and gives them new ones."""
    held, ended, begun = leases_by_item(connection, wordings), [], []
    for item, entries in histories(connection, wordings):
        people = {lease.user_id for lease in held[item.id]}
        people.update(each.user_id for each in entries if each.user_id and each.revision)
        shown_to, wording = sorted(people - {member.user.id}), wordings[item.id]
        ended.append(
            {"item_id": item.id, "version": item.version, "tokens": item.tokens, "shown_to": shown_to}
        )
        values = {
            "version": item.version + 1,
            "fingerprint": fingerprint(wording.tokens),
            **wording._asdict(),
        }
        # A round that is running then knows that its suggestion no longer fits.
        begun.append({"item": item.id, "label_revision": member.project.revision + 1, **values})
    connection.execute(insert(item_versions), ended)
    connection.execute(UPDATE_ITEM, begun)
    request_update(connection, member.project)


def index_repaired(connection: Connection, project: Project, item_ids: Collection[int]) -> dict[int, Item]:
    """Checks the items' sides, and brings search up to date with their tokens."""
    repaired = items_by_id(connection, item_ids)
    check_one_side(connection, project, repaired.values())
    for part in in_parts(item_ids):
        connection.execute(delete(suspects).where(suspects.c.item_id.in_(part)))
    words = {item.id: () if item.merged_into else item.tokens for item in repaired.values()}
    reindex_words(connection, project.id, words)
    return repaired


def sources_of(connection: Connection, member: Member, item_id: int, wanted: Repair) -> list[Item]:
    item = get_item(connection, member.project, item_id)
    if not _may_repair(connection, member, item):
        raise Forbidden(f"You have not leased or labelled item {item.id}, so you cannot repair it.")
    if not is_current(connection, item, wanted.version):
        raise outdated(connection, member, item, wanted.version)
    if item.status == Status.ASIDE:
        raise Conflict(f"Item {item.id} is set aside, so it cannot be repaired.")
    if wanted.action is not Action.MERGE_SENTENCES:
        return [item]
    following = next_item(connection, item)
    if following is None or not _in_one_document(connection, item, following):
        raise Conflict("No sentence follows this one in its document.")
    is_free = following.status == Status.UNLABELLED and may_have(connection, member, following)
    if not (is_free or _may_repair(connection, member, following)):
        raise Conflict(
            "The next sentence is not yours to repair. Flag this item, and a reviewer can merge them."
        )
    expire_leases(connection, member.project)
    check_mergeable(connection, member, item, following)
    return [get_item(connection, member.project, each.id) for each in (item, following)]


def _may_repair(connection: Connection, member: Member, item: Item) -> bool:
    lease = find_lease(connection, item.id, member.user)
    holds = lease is not None and lease.state in (LeaseState.LIVE, *TRIAL_STATES)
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


def write_repair(
    connection: Connection, member: Member, summary: str, steps: Sequence[Step], taught: Sequence[Seen] = ()
) -> tuple[int, list[int]]:
    """All steps as one change. Returns the ids of the first one's repair and of its new sentences."""
    project, user = member.project, member.user.id
    old_ids = [source.id for step in steps for source in step.sources]
    before = {item.id: entries for item, entries in histories(connection, old_ids)}
    held = leases_by_item(connection, old_ids)
    queued = {each for (each,) in rows_among(connection, select(queue.c.item_id), queue.c.item_id, old_ids)}
    _keep_own_fields(connection, steps)
    next_versions(
        connection,
        member,
        {
            source.id: new
            for plan, sources, wordings in steps
            for source, new in zip(sources, (plan.sentences[0], *wordings[1:]), strict=True)
        },
    )
    targets = [
        [sources[0].id, *(_split_off(connection, project, sources[0], each) for each in plan.sentences[1:])]
        for plan, sources, _ in steps
    ]
    involved = [
        [*new, *(each.id for each in step.sources[1:])] for step, new in zip(steps, targets, strict=True)
    ]
    now = items_by_id(connection, chain(*involved))
    change_id = record_change(connection, project, ChangeKind.REPAIR, user, summary, changed=len(now))
    remember(connection, project, change_id, taught)
    entries = [new_entry(project, each, Kind.REPAIR, user_id=user) for each in now.values()]
    for (plan, sources, _), new in zip(steps, targets, strict=True):
        transfer = LabelTransfer(project, plan, sources)
        if held[new[0]] or new[0] in queued:
            carry_holders(connection, transfer, new)
        if any(old := [before[each.id] for each in sources]):
            entries += transfer.entries(old, [now[each] for each in new], change_id)
    append_entries(connection, project, change_id, entries)
    merges = [step.sources for step in steps if step.sources[1:]]
    for item, other in merges:
        take_in(connection, item, other)
        set_aside(connection, project.id, [other.id], True)
    settle_items(connection, project.id, now)
    recount_vacancies(connection, project, [item.id for item, _ in merges])
    after = index_repaired(connection, project, now)
    remark_ids = _add_remarks(connection, member, steps, involved, after)
    rows = [
        {
            "item_id": ids[0],
            "version": sources[0].version + 1,
            "other_id": next(iter(ids[1:]), None),
            "change_id": change_id,
            "recuts": list(plan.recuts) or None,
            "trace": {
                "items": [
                    _serving(source) | {"id": source.id} | was._asdict()
                    for source, was in zip(sources, wordings, strict=True)
                ],
                "leases": [lease._asdict() for source in sources for lease in held[source.id]],
                "names_version": project.label_history.version,
                "placed": [_serving(after[each]) for each in ids],
                "remarks": [remark_ids[each] for each in ids],
            },
        }
        for (plan, sources, wordings), ids in zip(steps, involved, strict=True)
    ]
    connection.execute(insert(repairs), rows)
    if has_outside(connection, project):
        carry_suggestions(connection, project, live_repairs(connection, project, change_id))
    first = select(repairs.c.id).filter_by(change_id=change_id, item_id=targets[0][0])
    return connection.execute(first).scalar_one(), targets[0]


def _keep_own_fields(connection: Connection, steps: Sequence[Step]) -> None:
    """Those from before an item's first repair. An import updates them, and carries them over again."""
    repaired = repaired_among(connection, [item.id for step in steps for item in step.sources])
    rows = [
        {"item": item.id, "own_fields": fields_of(item.document, item.tags, wording.extra)}
        for step in steps
        for item, wording in zip(step.sources, step.wordings, strict=True)
        if item.id not in repaired
    ]
    if rows:
        connection.execute(UPDATE_ITEM.where(items.c.own_fields.is_(None)), rows)


def _add_remarks(
    connection: Connection,
    member: Member,
    steps: Sequence[Step],
    involved: Sequence[Sequence[int]],
    after: Mapping[int, Item],
) -> dict[int, int]:
    """An item goes to review if a label was carried over to it, or the repair touched its treebank's arcs."""
    in_use = (item.id for item in after.values() if item.status != Status.ASIDE)
    with_labels = select(annotations.c.item_id).where(CARRIED)
    carried = {item for (item,) in rows_among(connection, with_labels, annotations.c.item_id, in_use)}
    said, in_label = {}, member.project.task.transfer.carries_arcs
    for (plan, _, _), ids in zip(steps, involved, strict=True):
        for item_id, wording in zip_longest(ids, plan.sentences):
            words = (
                arcs_to_check(Record(tuple(wording.tokens), extra=wording.extra))
                if wording and not in_label
                else []
            )
            listed = ", ".join(f"“{word}”" for word in words)
            advice = f". Check the dependencies of {listed}, which CoNLL-U exports mark {TO_CHECK}"
            said[item_id] = (
                plan.summary + advice * bool(words),
                bool(words) or item_id in carried,
            )
    return add_repair_remarks(connection, member, said)


def add_repair_remarks(
    connection: Connection, member: Member, said: Mapping[int, tuple[str, bool]]
) -> dict[int, int]:
    """For each item, a comment and whether it waits for a reviewer. Returns the remarks' ids, by item."""
    shared = {"project_id": member.project.id, "user_id": member.user.id, "created_at": time.time()}
    rows = [
        shared | {"item_id": item_id, "kind": RemarkKind.REPAIR, "comment": comment, "open": for_review}
        for item_id, (comment, for_review) in said.items()
    ]
    added = connection.execute(insert(remarks).returning(remarks.c.item_id, remarks.c.id), rows)
    return {row.item_id: row.id for row in added}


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
    draw = connection.scalar(select(items.c.draw).filter_by(id=item.id))
    [part_id] = add_items(connection, project, [(part, ())], extra=[wording.extra], draw=[draw])
    count_items(connection, project.id, items.c.id == part_id)
    return part_id
