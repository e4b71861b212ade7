"""Skips and flags: what annotators say of an item in place of a label, or beside one."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, update

from skimcoat.app.services import leases, projects
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.items import get_item
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import items, remarks, users


def skip(database: Database, member: Member, item_id: int, reason: str) -> None:
    """The item goes to other people, and never again to this one."""
    with database.write() as connection:
        item = get_item(connection, projects.reload(connection, member.project.id), item_id)
        lease = leases.find_lease(connection, item.id, member.user)
        if lease is None:
            raise Conflict(f"You hold no lease on item {item_id}, so there is nothing to skip.")
        if lease.state == leases.State.LIVE:
            leases.end_lease(connection, lease, leases.State.SKIPPED)
        else:
            connection.execute(
                update(tables.leases).where(tables.leases.c.id == lease.id).values(state=leases.State.SKIPPED)
            )
        _remark(connection, member, item.id, "skip", reason)


def flag(database: Database, member: Member, item_id: int, comment: str) -> None:
    with database.write() as connection:
        _remark(connection, member, get_item(connection, member.project, item_id).id, "flag", comment)


def latest_remarks(connection: Connection, project: Project, count: int) -> Sequence[AnyRow]:
    query = (
        select(remarks, users.c.name, items.c.tokens)
        .join_from(remarks, users)
        .join_from(remarks, items)
        .where(remarks.c.project_id == project.id)
    )
    return connection.execute(query.order_by(remarks.c.id.desc()).limit(count)).all()


def _remark(connection: Connection, member: Member, item_id: int, kind: str, comment: str) -> None:
    """A retry leaves no second copy."""
    remark = {"item_id": item_id, "user_id": member.user.id, "kind": kind, "comment": comment}
    if not connection.scalar(select(remarks.c.id).filter_by(**remark)):
        connection.execute(
            insert(remarks).values(project_id=member.project.id, created_at=time.time(), **remark)
        )
