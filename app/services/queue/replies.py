"""Reviewers' replies to flags, and a person's own flags with those replies."""

from collections import defaultdict

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, select, update

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import load_project
from skimcoat.app.services.queue.item_views import ShownItem, show_item
from skimcoat.app.services.queue.outdated_labels import has_had
from skimcoat.app.services.queue.remarks import LONGEST_COMMENT, OPEN_REMARK, RemarkKind, add_remark
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import remarks, users
from skimcoat.models.errors import InputError

PAGE_SIZE = 50

_REPLIES = remarks.alias("replies")
_HAS_UNREAD = exists().where(
    _REPLIES.c.item_id == remarks.c.item_id, _REPLIES.c.replies_to == remarks.c.id, _REPLIES.c.unread
)


class NewReply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    comment: Text = Field(max_length=LONGEST_COMMENT)


class Reply(BaseModel):
    id: int
    by: str
    comment: str
    unread: bool
    created_at: float


class OwnFlag(BaseModel):
    id: int
    item_id: int
    item: ShownItem | None = Field(description="Null if the caller has neither held nor labelled it.")
    comment: str
    open: bool = Field(description="Whether it waits for a reviewer.")
    created_at: float
    replies: list[Reply] = Field(description="Oldest first.")


def reply_to_flag(database: Database, reviewer: Member, flag_id: int, reply: NewReply) -> int:
    """Closes the flag, and returns its item's id. One that is closed already can still be replied to."""
    comment = reply.comment.strip()
    if not comment:
        raise InputError("The reply is empty. Write one, or dismiss the flag.")
    with database.write() as connection:
        project = load_project(connection, reviewer.project.id)
        flagged = select(remarks.c.item_id).filter_by(id=flag_id, project_id=project.id, kind=RemarkKind.FLAG)
        if (item_id := connection.scalar(flagged)) is None:
            raise NotFound(f"The project has no flag {flag_id}.")
        earlier = select(remarks.c.user_id, remarks.c.comment).filter_by(item_id=item_id, replies_to=flag_id)
        # A retry leaves no second copy.
        if connection.execute(earlier.order_by(remarks.c.id.desc())).first() != (reviewer.user.id, comment):
            add_remark(connection, reviewer, item_id, RemarkKind.REPLY, comment, replies_to=flag_id)
            connection.execute(update(remarks).filter_by(id=flag_id).values(open=False))
    return int(item_id)


def own_flags(
    connection: Connection, member: Member, *, unread: bool = False, before: int | None = None
) -> list[OwnFlag]:
    """A page of them, the latest first. With `unread`, only those with a reply that is."""
    query = select(*remarks.c["id", "item_id", "comment", "created_at"], OPEN_REMARK.label("open")).filter_by(
        project_id=member.project.id, user_id=member.user.id, kind=RemarkKind.FLAG
    )
    if unread:
        query = query.where(_HAS_UNREAD)
    if before is not None:
        query = query.where(remarks.c.id < before)
    flags = connection.execute(query.order_by(remarks.c.id.desc()).limit(PAGE_SIZE)).all()
    on_their_items = (
        select(remarks, users.c.name.label("by"))
        .join_from(remarks, users)
        .where(remarks.c.item_id.in_([flag.item_id for flag in flags]), remarks.c.kind == RemarkKind.REPLY)
    )
    replies = defaultdict(list)
    for row in connection.execute(on_their_items.order_by(remarks.c.id)).mappings():
        replies[row["replies_to"]].append(Reply(**row))
    return [
        OwnFlag(**flag._asdict(), item=_own_item(connection, member, flag.item_id), replies=replies[flag.id])
        for flag in flags
    ]


def _own_item(connection: Connection, member: Member, item_id: int) -> ShownItem | None:
    return show_item(connection, member, item_id) if has_had(connection, member, item_id) else None


def mark_read(database: Database, member: Member, reply_id: int) -> None:
    own = select(remarks.c.id).filter_by(project_id=member.project.id, user_id=member.user.id)
    with database.write() as connection:
        load_project(connection, member.project.id)
        to_them = update(remarks).where(remarks.c.id == reply_id, remarks.c.replies_to.in_(own))
        if not connection.execute(to_them.values(unread=False)).rowcount:
            raise NotFound(f"None of your flags has a reply {reply_id}.")
