"""Writing a project's labels to a file."""

from collections.abc import Iterator
from enum import StrEnum
from typing import BinaryIO

from sqlalchemy import Connection, func, select

from skimcoat.app.services.items import Side, Status, visible
from skimcoat.app.services.projects import Project
from skimcoat.app.store.database import AnyRow, AnySelect, Database
from skimcoat.app.store.tables import annotations, items, users
from skimcoat.models.errors import InputError
from skimcoat.models.protocols import Format
from skimcoat.models.structures import Json, Record


class View(StrEnum):
    RESOLVED = "resolved"
    """Each labelled item once. Disputed items are left out."""
    ANNOTATORS = "annotators"
    """Each person's latest annotation of each item."""


def write_export(
    database: Database, project: Project, writer: Format, view: View, role: Side | None, file: BinaryIO
) -> None:
    ours = writer.name in ("jsonl", "csv", "tsv")
    if view is View.ANNOTATORS and not ours:
        raise InputError(
            f"{writer.name} cannot say who gave a label. Export each annotator's labels as jsonl."
        )
    query = _by_annotator(project) if view is View.ANNOTATORS else _resolved(project)
    if role:
        query = query.where(items.c.role == role)
    with database.read() as connection:
        for text in writer.write(_records(connection, project, query, ours), project.task):
            file.write(text.encode())


def all_records(connection: Connection, project: Project) -> Iterator[Record]:
    """Labelled or not."""
    query = select(items).where(visible(project), items.c.status != Status.ASIDE)
    return _records(connection, project, query.order_by(items.c.position), ours=False)


def _resolved(project: Project) -> AnySelect:
    query = select(items).where(visible(project), items.c.label.is_not(None))
    return query.order_by(items.c.position)


def _by_annotator(project: Project) -> AnySelect:
    latest = (
        select(func.max(annotations.c.id))
        .where(annotations.c.project_id == project.id)
        .group_by(annotations.c.item_id, annotations.c.user_id)
    )
    columns = [column for column in items.c if column is not items.c.label]
    return (
        select(*columns, annotations.c.label, users.c.name.label("annotator"))
        .join_from(annotations, items)
        .outerjoin_from(annotations, users)
        .where(annotations.c.id.in_(latest), items.c.status != Status.ASIDE)
        .order_by(items.c.position, annotations.c.id)
    )


def _records(connection: Connection, project: Project, query: AnySelect, ours: bool) -> Iterator[Record]:
    """JSONL and tables give an item's id and the file's; formats with room for one give the file's."""
    for row in connection.execute(query.execution_options(yield_per=1000)):
        label = None if row.label is None else project.task.read_label(row.label, row.tokens)
        extra = {key: value for key, value in (("document", row.document), ("tags", row.tags)) if value}
        extra = (_history(row) if ours else {}) | extra | row.extra
        yield Record(tuple(row.tokens), label, row.id if ours else row.source_id, extra)


def _history(row: AnyRow) -> dict[str, Json]:
    keys = ("source_id", "role", "chosen_by", "annotator")
    return {key: getattr(row, key) for key in keys if key in row._fields}
