"""What a reviewer can do with an item short of labelling it."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, select, update

from skimcoat.app.services.corpus.items import Item, Status, get_item, trainable
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.ledger.writer import set_aside
from skimcoat.app.services.projects.members import Member
from skimcoat.app.services.projects.project import Project, load_project, request_round
from skimcoat.app.services.queue.remarks import (
    LONGEST_COMMENT,
    RemarkKind,
    add_remark,
    check_seen,
    close_remarks,
)
from skimcoat.app.services.queue.vacancies import LeaseState, recount_vacancies
from skimcoat.app.services.text import Text
from skimcoat.app.store.database import Database
from skimcoat.app.store.tables import leases


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    comment: Text = Field("", max_length=LONGEST_COMMENT)
    seen: int | None = Field(None, ge=0, description="As the queue or the item's history gave it.")


def dismiss(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """Closes the item's flags and skips, and changes nothing else."""
    with database.write() as connection:
        _begin(connection, reviewer, item_id, note)
        if close_remarks(connection, item_id):
            add_remark(connection, reviewer, item_id, RemarkKind.DISMISS, note.comment)


def set_item_aside(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """The item leaves the project's totals, and keeps its annotations."""
    with database.write() as connection:
        project, item = _begin(connection, reviewer, item_id, note)
        close_remarks(connection, item.id)
        if item.status != Status.ASIDE:
            _move(connection, project, item, aside=True)
            add_remark(connection, reviewer, item.id, RemarkKind.ASIDE, note.comment)


def return_item(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """Undoes setting aside, and lets those who skipped the item have it again."""
    with database.write() as connection:
        project, item = _begin(connection, reviewer, item_id, note)
        if item.merged_into is not None:
            raise Conflict(
                f"Item {item.id} has been merged into item {item.merged_into}. Split that one instead."
            )
        skips = update(leases).filter_by(item_id=item.id, state=LeaseState.SKIPPED)
        reopened = connection.execute(skips.values(state=LeaseState.EXPIRED)).rowcount
        if item.status == Status.ASIDE:
            _move(connection, project, item, aside=False)
        if close_remarks(connection, item.id) or reopened or item.status == Status.ASIDE:
            add_remark(connection, reviewer, item.id, RemarkKind.RETURN, note.comment)


def _begin(connection: Connection, reviewer: Member, item_id: int, note: Note) -> tuple[Project, Item]:
    project = load_project(connection, reviewer.project.id)
    item = get_item(connection, project, item_id)
    check_seen(connection, item.id, note.seen)
    return project, item


def _move(connection: Connection, project: Project, item: Item, *, aside: bool) -> None:
    set_aside(connection, project.id, item.id, aside)
    recount_vacancies(connection, project, [item.id])
    # The model has lost its last label, or has got it back.
    if project.last_round and bool(project.round) != connection.scalar(
        select(exists().where(trainable(project)))
    ):
        request_round(connection, project.id)
