"""Changes: recording one, appending its entries, and listing those that were made to many items."""

import time
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import repeat
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, exists, func, insert, select, union, update

from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.ledger.entries import Entry
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store import prepared
from skimcoat.app.store.database import insert_columns
from skimcoat.app.store.tables import annotations, changes, repairs, users

PAGE_SIZE = 100
IMPORT_OF = "Import of "
"""What the summary of an import has before the names of its files."""


class ChangeKind(StrEnum):
    ANSWER = "answer"
    RULING = "ruling"
    IMPORT = "import"
    REPAIR = "repair"
    FIX = "fix"
    RENAME = "rename"
    MERGE = "merge"
    UNDO = "undo"


_LISTED = (ChangeKind.FIX, ChangeKind.RENAME, ChangeKind.MERGE, ChangeKind.UNDO)


class Change(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: ChangeKind
    summary: str
    by: str | None = Field(description="Null for an import.")
    created_at: float
    changed: int = Field(description="Items.")
    skipped: list[int] = Field(
        description="The items that a fix left alone, as they had been annotated meanwhile."
    )
    undoes: int | None
    undone: bool
    step: int | None = Field(exclude=True)

    def __str__(self) -> str:
        return f"change {self.id} ({self.summary}{f', by {self.by}' if self.by else ''})"


_UNDOS = changes.alias()
_CHANGES = select(
    changes, users.c.name.label("by"), exists().where(_UNDOS.c.undoes == changes.c.id).label("undone")
).outerjoin_from(changes, users)
_RECORD = insert(changes).returning(changes.c.id)
_APPEND = insert(annotations)


def record_change(
    connection: Connection,
    project: Project,
    kind: ChangeKind,
    user_id: int | None,
    summary: str,
    **facts: object,
) -> int:
    row = {
        "project_id": project.id,
        "user_id": user_id,
        "kind": kind,
        "summary": summary,
        "created_at": time.time(),
    }
    return int(prepared.first(connection, _RECORD, row | facts).id)


def append_entry(connection: Connection, project: Project, entry: Entry, **effort: object) -> None:
    row = entry._asdict() | {"project_id": project.id, "created_at": time.time(), **effort}
    del row["id"]
    prepared.run(connection, _APPEND, row)


def append_entries(
    connection: Connection, project: Project, change_id: int, entries: Sequence[Entry]
) -> None:
    if entries:
        columns: dict[str, Iterable[Any]] = dict(zip(Entry._fields, zip(*entries, strict=True), strict=True))
        del columns["id"]
        shared = {"project_id": project.id, "change_id": change_id, "created_at": time.time()}
        insert_columns(
            connection, annotations, columns | {name: repeat(value) for name, value in shared.items()}
        )


def set_live(connection: Connection, change_id: int, live: bool) -> None:
    connection.execute(update(changes).filter_by(id=change_id).values(live=live))


def items_of_change(connection: Connection, change_id: int) -> set[int]:
    """Those with an entry of the change, or with a copy of one."""
    own, copied = (
        select(annotations.c.item_id).where(key == change_id)
        for key in annotations.c["change_id", "source_change_id"]
    )
    return set(connection.scalars(union(own, copied)))


def get_change(connection: Connection, project: Project, change_id: int) -> Change:
    if row := connection.execute(
        _CHANGES.where(changes.c.project_id == project.id, changes.c.id == change_id)
    ).first():
        return Change.model_validate(row)
    raise NotFound(f"The project has no change {change_id}.")


def change_of_step(connection: Connection, project: Project, step: int) -> Change:
    """The rename or merge that added this step to the label history."""
    query = _CHANGES.where(
        changes.c.project_id == project.id, changes.c.kind.in_(_LISTED), changes.c.step == step
    )
    return Change.model_validate(connection.execute(query).one())


def list_changes(connection: Connection, project: Project, before: int | None = None) -> list[Change]:
    """A page of the fixes, renames, merges, repairs of several items and undos, the latest first."""
    everywhere = select(repairs.c.change_id).group_by(repairs.c.change_id).having(func.count() > 1)
    query = _CHANGES.where(
        changes.c.project_id == project.id, changes.c.kind.in_(_LISTED) | changes.c.id.in_(everywhere)
    )
    listed_elsewhere = (
        _UNDOS.c.id == changes.c.undoes,
        _UNDOS.c.kind.in_((ChangeKind.IMPORT, ChangeKind.REPAIR)),
        _UNDOS.c.id.not_in(everywhere),
    )
    query = query.where(~exists().where(*listed_elsewhere))
    if before is not None:
        query = query.where(changes.c.id < before)
    return list(
        map(Change.model_validate, connection.execute(query.order_by(changes.c.id.desc()).limit(PAGE_SIZE)))
    )
