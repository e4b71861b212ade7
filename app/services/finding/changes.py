"""A change: further annotations for many items, written at once and listed with who made it."""

import time
from collections.abc import Iterable, Sequence
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, insert, select

from skimcoat.app.services import comparisons, projects
from skimcoat.app.services.errors import Conflict, NotFound
from skimcoat.app.services.finding.amendments import Amendment
from skimcoat.app.services.finding.lines import Line, items_by_id
from skimcoat.app.services.items import CHANGE_ITEM, Status
from skimcoat.app.services.members import Member
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow
from skimcoat.app.store.tables import annotations, changes, items, users
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label, Unit

EXAMPLES = 10
PAGE_SIZE = 100


class ChangeKind(StrEnum):
    FIX = "fix"
    RENAME = "rename"
    MERGE = "merge"
    UNDO = "undo"


class Change(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: ChangeKind
    summary: str
    by: str
    created_at: float
    changed: int = Field(description="Items.")
    skipped: list[int] = Field(description="The items that were left alone, having been changed meanwhile.")
    undoes: int | None
    undone: bool


class Example(Line):
    name: str


class Preview(BaseModel):
    items: int
    units: int
    evaluation_items: int
    examples: list[Example]
    as_of: int = Field(description="Send it with the change, so that later work is not overwritten.")


_UNDOING = changes.alias()
_CHANGES = select(
    changes,
    users.c.name.label("by"),
    select(_UNDOING.c.id).where(_UNDOING.c.undoes == changes.c.id).exists().label("undone"),
).join_from(changes, users)


def check_replaces(task: Task, label: Label, tokens: Sequence[str], unit: Unit, name: str) -> None:
    """Refuse a name of another sort than the unit's, such as a tag for a phrase."""
    try:
        result = task.codec.read(task.codec.write(task.codec.renamed(label, {unit: name})), tokens)
        fits = task.codec.units(result) == [
            unit.named(name) if each == unit else each for each in task.codec.units(label)
        ]
    except InputError:
        fits = False
    if not fits:
        raise InputError(
            f"{quoted(name)} cannot take the place of {quoted(unit.name)}. Choose a name of the same sort."
        )


def check_same_items(connection: Connection, planned_for: Project) -> None:
    now = projects.reload(connection, planned_for.id)
    if now.items + now.aside < planned_for.items + planned_for.aside:
        raise Conflict("An import was removed meanwhile, so nothing was changed. Try again.")


def record(
    connection: Connection, member: Member, amendments: Sequence[Amendment], **facts: object
) -> Change:
    """Write a change, and start a round."""
    project, now = projects.reload(connection, member.project.id), time.time()
    _check_same_tokens(connection, amendments)
    row = {"project_id": project.id, "user_id": member.user.id, "created_at": now, "skipped": [], **facts}
    statement = insert(changes).values(**row, changed=len(amendments)).returning(changes.c.id)
    change_id = connection.execute(statement).scalar_one()
    shared = {"project_id": project.id, "change_id": change_id, "created_at": now}
    if added := [past._asdict() | shared for amendment in amendments for past in amendment.added]:
        connection.execute(insert(annotations), added)
    if compared := [row for amendment in amendments for row in amendment.comparisons]:
        comparisons.store(connection, compared)
    _settle(connection, project, amendments)
    projects.request_round(connection, project.id)
    return Change.model_validate(change_row(connection, project, change_id))


def _check_same_tokens(connection: Connection, amendments: Sequence[Amendment]) -> None:
    planned = {amendment.item.id: amendment.item.version for amendment in amendments}
    now = items_by_id(connection, planned, select(items.c.id, items.c.version))
    if planned != {item.id: item.version for item in now.values()}:
        raise Conflict("An item was repaired meanwhile, so nothing was changed. Try again.")


def _settle(connection: Connection, project: Project, amendments: Iterable[Amendment]) -> None:
    """As `labelling.settle` does, but with one statement for all the items."""
    aside = set(connection.scalars(select(items.c.id).filter_by(project_id=project.id, status=Status.ASIDE)))
    revision, disputed, rows = project.revision, project.disputed, []
    for item, _, before, (status, label), _ in amendments:
        if (status, label) != before and item.id not in aside:
            revision += 1
            disputed += (status == Status.DISPUTED) - (before[0] == Status.DISPUTED)
            rows.append({"item": item.id, "status": status, "label": label, "label_revision": revision})
    if rows:
        connection.execute(CHANGE_ITEM, rows)
        projects.change(connection, project, revision=revision, disputed=disputed)


def change_row(connection: Connection, project: Project, change_id: int) -> AnyRow:
    query = _CHANGES.where(changes.c.project_id == project.id, changes.c.id == change_id)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"The project has no change {change_id}.")


def list_changes(connection: Connection, project: Project, before: int | None = None) -> list[Change]:
    """A page of them, the latest first."""
    query = _CHANGES.where(changes.c.project_id == project.id).order_by(changes.c.id.desc())
    if before is not None:
        query = query.where(changes.c.id < before)
    return list(map(Change.model_validate, connection.execute(query.limit(PAGE_SIZE))))
