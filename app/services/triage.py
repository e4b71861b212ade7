"""What a reviewer can do with an item short of labelling it."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, select, update

from skimcoat.app.services import labelling, leases, projects, remarks
from skimcoat.app.services.errors import Conflict
from skimcoat.app.services.items import CHANGE_ITEM, ChosenBy, Side, Status, get_item, visible
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.services.remarks import LONGEST_COMMENT, RemarkKind
from skimcoat.app.services.resolution import Kind, opinions_of, resolve
from skimcoat.app.services.text import Text
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database


class Note(BaseModel):
    model_config = ConfigDict(extra="forbid")

    comment: Text = Field("", max_length=LONGEST_COMMENT)
    seen: int | None = Field(None, ge=0, description="As the queue or the item's history gave it.")


def dismiss(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """Closes the item's flags and skips, and changes nothing else."""
    with database.write() as connection:
        _, item = _begin(connection, reviewer, item_id, note)
        if remarks.close(connection, item.id):
            remarks.record(connection, reviewer, item.id, RemarkKind.DISMISS, note.comment)


def set_aside(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """The item leaves the project's totals, and keeps its annotations."""
    with database.write() as connection:
        project, item = _begin(connection, reviewer, item_id, note)
        remarks.close(connection, item.id)
        if item.status == Status.ASIDE:
            return
        leases.close_places(connection, item.id)
        aside = {"status": Status.ASIDE, "label": None, "chosen_by": item.chosen_by or ChosenBy.DIRECT}
        connection.execute(CHANGE_ITEM, {"item": item.id, **aside, "label_revision": project.revision + 1})
        _count(connection, project, Status(item.status), -1)
        remarks.record(connection, reviewer, item.id, RemarkKind.ASIDE, note.comment)


def return_item(database: Database, reviewer: Member, item_id: int, note: Note) -> None:
    """Undoes setting aside, and lets those who skipped the item have it again."""
    with database.write() as connection:
        project, item = _begin(connection, reviewer, item_id, note)
        skips = update(tables.leases).filter_by(item_id=item.id, state=leases.State.SKIPPED)
        reopened = connection.execute(skips.values(state=leases.State.EXPIRED)).rowcount
        if item.status == Status.ASIDE:
            _restore(connection, project, item)
        if remarks.close(connection, item.id) or reopened or item.status == Status.ASIDE:
            remarks.record(connection, reviewer, item.id, RemarkKind.RETURN, note.comment)


def _begin(connection: Connection, reviewer: Member, item_id: int, note: Note) -> tuple[Project, AnyRow]:
    project = projects.reload(connection, reviewer.project.id)
    item = get_item(connection, project, item_id)
    remarks.check_seen(connection, item.id, note.seen)
    return project, item


def _restore(connection: Connection, project: Project, item: AnyRow) -> None:
    if item.merged_into is not None:
        raise Conflict(
            f"Item {item.id} has been merged into item {item.merged_into}. Split that one instead."
        )
    history = connection.execute(labelling.HISTORY, {"item": item.id}).all()
    status, label = resolve(opinions_of(history))
    answers = len({row.user_id for row in history if row.kind == Kind.ANSWER})
    finished = any(row.kind == Kind.RULING for row in history) or (bool(history) and not item.overlap)
    values = {"status": status, "label": label, "vacancies": 0 if finished else item.overlap - answers}
    if not history and not item.overlap:
        values["chosen_by"] = None
    connection.execute(CHANGE_ITEM, {"item": item.id, **values, "label_revision": project.revision + 1})
    _count(connection, project, status, 1)


def _count(connection: Connection, project: Project, status: Status, step: int) -> None:
    """Takes an item of this status into the project's totals, or out of them."""
    labelled = status is not Status.UNLABELLED
    totals = {
        "items": project.items + step,
        "aside": project.aside - step,
        "labelled": project.labelled + step * labelled,
        "disputed": project.disputed + step * (status is Status.DISPUTED),
        "revision": project.revision + labelled,
    }
    projects.change(connection, project, **totals)
    trainable = exists().where(
        visible(project), tables.items.c.status == Status.LABELLED, tables.items.c.role == Side.TRAINING
    )
    # The batch will never fill, or the model has lost its last label.
    if totals["labelled"] == totals["items"] or (project.round and not connection.scalar(select(trainable))):
        projects.request_round(connection, project.id)
