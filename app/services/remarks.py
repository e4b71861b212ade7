"""Skips and flags: what annotators say of an item in place of a label, or beside one."""

import time
from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import Connection, func, insert, select, update

from skimcoat.app.services import leases, projects
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.items import Status, get_item
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import annotations, items, remarks, users

LONGEST_COMMENT = 2000


class RemarkKind(StrEnum):
    SKIP = "skip"
    FLAG = "flag"
    REPAIR = "repair"
    DISMISS = "dismiss"
    ASIDE = "aside"
    RETURN = "return"


_FOR_REVIEW = (RemarkKind.SKIP, RemarkKind.FLAG)
"""The other kinds record what was done."""


def skip(database: Database, member: Member, item_id: int, reason: str) -> None:
    """The item goes to other people, and never again to this one."""
    with database.write() as connection:
        item = get_item(connection, projects.reload(connection, member.project.id), item_id)
        lease = leases.find_lease(connection, item.id, member.user)
        if lease is None:
            raise Conflict(f"You hold no lease on item {item_id}, so there is nothing to skip.")
        if lease.state == leases.State.SKIPPED:
            return
        if lease.state == leases.State.LIVE:
            leases.end_lease(connection, lease, leases.State.SKIPPED)
        else:
            connection.execute(
                update(tables.leases).where(tables.leases.c.id == lease.id).values(state=leases.State.SKIPPED)
            )
        if item.status != Status.ASIDE:
            record(connection, member, item.id, RemarkKind.SKIP, reason)


def flag(database: Database, member: Member, item_id: int, comment: str) -> None:
    with database.write() as connection:
        item = get_item(connection, projects.reload(connection, member.project.id), item_id)
        same = {"item_id": item.id, "user_id": member.user.id, "kind": RemarkKind.FLAG, "comment": comment}
        # A retry leaves no second copy.
        if not connection.scalar(select(remarks.c.id).filter_by(open=True, **same)):
            record(connection, member, item.id, RemarkKind.FLAG, comment)


def latest_remarks(connection: Connection, project: Project, count: int) -> Sequence[AnyRow]:
    query = (
        select(remarks, users.c.name, items.c.tokens)
        .join_from(remarks, users)
        .join_from(remarks, items)
        .where(remarks.c.project_id == project.id, remarks.c.open)
    )
    return connection.execute(query.order_by(remarks.c.id.desc()).limit(count)).all()


def record(
    connection: Connection,
    member: Member,
    item_id: int,
    kind: RemarkKind,
    comment: str,
    for_review: bool = False,
) -> int:
    added = insert(remarks).values(
        project_id=member.project.id,
        item_id=item_id,
        user_id=member.user.id,
        kind=kind,
        open=for_review or kind in _FOR_REVIEW,
        comment=comment,
        created_at=time.time(),
    )
    return int(connection.execute(added.returning(remarks.c.id)).scalar_one())


def any_open(connection: Connection, item_id: int) -> bool:
    return connection.scalar(select(remarks.c.id).filter_by(item_id=item_id, open=True).limit(1)) is not None


def close(connection: Connection, item_id: int) -> bool:
    """Whether the item had any open flag or skip."""
    closing = update(remarks).filter_by(item_id=item_id, open=True).values(open=False)
    return connection.execute(closing).rowcount > 0


def count_events(connection: Connection, item_id: int) -> int:
    """An item's `seen`. What an undone repair carried over is gone again, so that never counts."""
    given = select(func.count()).where(annotations.c.item_id == item_id, annotations.c.repair_id.is_(None))
    remarked = select(func.count()).where(remarks.c.item_id == item_id)
    return sum(connection.execute(count).scalar_one() for count in (given, remarked))


def check_seen(connection: Connection, item_id: int, seen: int | None) -> None:
    """Refuses a reviewer's decision if the item has gained annotations or remarks since they looked."""
    if seen is None:
        return
    events = count_events(connection, item_id)
    if seen != events:
        raise Conflict(
            f"Someone has labelled, reviewed or remarked on item {item_id} since you opened it. "
            "Look at it again before you decide.",
            seen=events,
        )
